package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen"
)

type scaffoldCommand struct {
	outputFlags
	SQL bool `name:"sql" help:"Write a table whose hooks can call sqlstore.Tx. Each row runs in a transaction that is rolled back."`
	inputFlags
}

func (*scaffoldCommand) Help() string {
	return `For NAME.fsm it writes NAME_hooks.go and NAME_hooks_test.go. They are yours: it never writes over them. Give it the flags that you give gen.

Examples:

    fsmgen scaffold order.fsm
    fsmgen scaffold --sql order.fsm
    fsmgen scaffold --out order --tests shop order.fsm`
}

func (c *scaffoldCommand) Run() error {
	plans, err := c.plan(c.inputFlags)
	if err != nil {
		return err
	}
	if err := refuseConflicts(plans...); err != nil {
		return err
	}
	var missing []cli.Output
	var notes, paths []string
	for _, p := range plans {
		p.job.Stored = c.SQL
		outputs, planNotes, err := p.scaffold()
		if err != nil {
			return err
		}
		missing = append(missing, outputs...)
		notes = append(notes, planNotes...)
		paths = append(paths, filepath.Join(p.tests.dir, gen.Stem(p.job.Source)+gen.HooksSuffix))
	}
	cli.RemoveTempFiles(paths)
	if err := cli.Write(missing); err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, note)
	}
	return nil
}

// scaffold returns the starter files that the user does not have yet, and notes to print about all of them.
func (p *plan) scaffold() (missing []cli.Output, notes []string, err error) {
	stem := filepath.Join(p.tests.dir, gen.Stem(p.job.Source))
	names := goname.In(p.tests.Name, p.job.Machine.Name)
	handler := names.Fixed("Handler")
	test := names.Fixed("TestArcs")
	// If scaffold has not run here before, an existing declaration of this name is unrelated, so choose another name.
	for p.tests.Declared[handler] != "" && p.tests.Declared[test] == "" && !exists(stem+gen.HooksSuffix) {
		handler = "Hook" + handler
	}
	files, err := gen.Scaffold(p.job, handler)
	declares := []string{handler, test} // The main declaration of each file.
	for i, o := range p.outputs(files) {
		name := declares[i]
		switch {
		case exists(o.Path):
			notes = append(notes, "kept "+o.Path+": it already exists")
		case p.tests.Declared[name] != "":
			notes = append(notes, "left out "+o.Path+": "+p.tests.Declared[name]+" already declares "+name)
		default:
			missing = append(missing, o)
			notes = append(notes, "wrote "+o.Path)
			if name == test && p.job.Stored {
				notes = append(notes, "it imports fsmgen's runtime and a SQLite driver: run go mod tidy")
			}
		}
	}
	if !exists(stem + gen.DriverSuffix) {
		notes = append(notes, "these need "+stem+gen.DriverSuffix+": run fsmgen gen with the same flags")
	}
	return missing, notes, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
