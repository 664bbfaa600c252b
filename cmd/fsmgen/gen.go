package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen"
)

type genCommand struct {
	outputFlags
	Check bool `help:"Write nothing, and exit 1 if any output is stale, missing or left over."`
	inputFlags
}

func (*genCommand) Help() string {
	return `For NAME.fsm it writes NAME_fsm.go, NAME_fsm_test.go and NAME.dot. A failed run writes nothing.

Examples:

    //go:generate fsmgen gen order.fsm
    fsmgen gen --strict --out internal/order order.fsm
    fsmgen gen --out order --tests shop order.fsm
    fsmgen gen --check --out internal/order order.fsm`
}

func (c *genCommand) Run() error {
	plans, err := c.plan(c.inputFlags)
	if err != nil {
		return err
	}
	if c.Check {
		return checkOutputs(c.reader(), plans)
	}
	if err := refuseConflicts(plans...); err != nil {
		return err
	}
	outputs, err := generate(plans)
	if err != nil {
		return err
	}
	if err := cli.Write(outputs); err != nil {
		return err
	}
	for _, path := range misplacedDrivers(plans) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// generate returns the output of all plans, in memory.
func generate(plans []*plan) ([]cli.Output, error) {
	var outputs []cli.Output
	for _, p := range plans {
		files, err := gen.Generate(p.job)
		if err != nil {
			return nil, err
		}
		for _, o := range p.outputs(files) {
			// Another run may write the same file while this one works.
			o.MayReplace = func() error { return refuseConflicts(p) }
			outputs = append(outputs, o)
		}
	}
	return outputs, nil
}
