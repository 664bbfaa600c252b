package main

import (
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
	var all []cli.Output
	for _, p := range plans {
		files, err := gen.Generate(p.job)
		if err != nil {
			return err
		}
		all = append(all, p.outputs(files)...)
	}
	if c.Check {
		return reportStale(c.reader(), all)
	}
	return cli.Write(all)
}
