package main

import (
	"fmt"
	"os"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen"
)

type scaffoldCommand struct {
	placeFlags
	inputFlags
}

func (*scaffoldCommand) Help() string {
	return `For NAME.fsm it writes NAME_hooks.go and NAME_hooks_test.go. They are yours: it never writes over them. Give it the flags that you give gen.

Examples:

    fsmgen scaffold order.fsm
    fsmgen scaffold --out order --tests shop order.fsm`
}

func (c *scaffoldCommand) Run() error {
	plans, err := c.plan(c.inputFlags)
	if err != nil {
		return err
	}
	var due []cli.Output
	for _, p := range plans {
		files, err := gen.Scaffold(p.job)
		if err != nil {
			return err
		}
		names := goname.In(p.job.Tests.Name, p.job.Machine.Name)
		declares := []string{names.Fixed("Handler"), names.Fixed("TestArcs")}
		for i, o := range p.outputs(files) {
			if _, err := os.Lstat(o.Path); err == nil {
				fmt.Fprintf(os.Stderr, "kept %s: it already exists\n", o.Path)
			} else if file := p.tests.declared[declares[i]]; file != "" {
				fmt.Fprintf(os.Stderr, "left out %s: %s already declares %s\n", o.Path, file, declares[i])
			} else {
				due = append(due, o)
			}
		}
	}
	if err := cli.Write(due); err != nil {
		return err
	}
	for _, o := range due {
		fmt.Fprintf(os.Stderr, "wrote %s\n", o.Path)
	}
	return nil
}
