package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen"
)

type genCommand struct {
	placeFlags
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
	if err := c.refuseConflicts(plans); err != nil {
		return err
	}
	var all []cli.Output
	var superseded []string
	for _, p := range plans {
		files, err := gen.Generate(p.job)
		if err != nil {
			return err
		}
		all = append(all, p.outputs(files)...)
		superseded = append(superseded, p.superseded...)
	}
	if c.Check {
		return reportStale(c.reader(), all, leftOverFiles(plans))
	}
	if err := cli.Write(all); err != nil {
		return err
	}
	for _, path := range superseded {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// refuseConflicts fails if any plan would replace another machine's output. Under --check, that is a finding.
func (c *genCommand) refuseConflicts(plans []*plan) error {
	var refusals error
	for _, p := range plans {
		found := p.findConflict()
		switch {
		case found == nil:
		case c.Check:
			refusals = errors.Join(refusals, reportFile(c.reader(), found.path, "this file is not this machine's: "+found.cause, found.fix))
		default:
			refusals = errors.Join(refusals, found)
		}
	}
	return refusals
}
