package main

import (
	"os"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/table"
)

type tableCommand struct {
	Format string `help:"text, markdown or tsv." enum:"text,markdown,tsv" default:"text"`
	Path   string `arg:"" name:"file" help:"A .fsm file, or a folder that holds one."`
}

func (*tableCommand) Help() string {
	return `Examples:

    fsmgen table order.fsm
    fsmgen table --format markdown order.fsm > order.md
    fsmgen table --format tsv order.fsm`
}

var tableFormats = map[string]func(*machine.Machine) []byte{"text": table.Text, "markdown": table.Markdown, "tsv": table.TSV}

func (c *tableCommand) Run() error {
	source, err := cli.Reader{}.ReadOne(c.Path)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(tableFormats[c.Format](source.Machine))
	return err
}
