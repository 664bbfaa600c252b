package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

type fmtCommand struct {
	Write  bool     `short:"w" help:"Write the result to the file, and not to standard output."`
	List   bool     `short:"l" help:"List the files whose layout differs, and not their text."`
	Format string   `help:"Print findings as text on standard error, or as json on standard output." enum:"text,json" default:"text"`
	Paths  []string `arg:"" optional:"" name:"file" help:".fsm files, or folders to search. The default is standard input."`
}

func (*fmtCommand) Help() string {
	return `If any file has a syntax error, no file is written.

Examples:

    fsmgen fmt -w .
    test -z "$(fsmgen fmt -l .)"
    fsmgen fmt < order.fsm`
}

func (c *fmtCommand) Run() error {
	var due []cli.Output
	var paths []string
	visit := func(path string, content []byte) error {
		paths = append(paths, path)
		formatted, file, found := format.Source(content)
		if err := (cli.Reader{JSON: c.Format == "json"}).Report(path, file.Source, found); err != nil {
			return err
		}
		var err error
		if !bytes.Equal(content, formatted) {
			if due = append(due, cli.Output{Path: path, Content: formatted}); c.List {
				_, err = fmt.Println(path)
			}
		}
		if !c.List && !c.Write {
			_, err = os.Stdout.Write(formatted)
		}
		return err
	}
	if c.Paths != nil && !slices.Equal(c.Paths, []string{"-"}) {
		if err := cli.EachFile(c.Paths, visit); err != nil || !c.Write {
			return err
		}
		cli.RemoveLeftovers(paths)
		return cli.Rewrite(due)
	}
	if c.Write {
		return errors.New("-w needs files to write, and cannot be used with standard input")
	}
	content, err := io.ReadAll(io.LimitReader(os.Stdin, syntax.MaxFileSize+1))
	if err != nil {
		return err
	}
	return visit("<standard input>", content)
}
