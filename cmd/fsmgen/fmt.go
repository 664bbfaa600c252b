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
	if c.Paths == nil || slices.Equal(c.Paths, []string{"-"}) {
		return c.formatStdin()
	}
	var changed []cli.Output
	var paths []string
	err := cli.EachFile(c.Paths, func(path string, content []byte) error {
		paths = append(paths, path)
		formatted, err := c.formatFile(path, content)
		if err == nil && !bytes.Equal(content, formatted) {
			changed = append(changed, cli.Output{Path: path, Content: formatted})
		}
		return err
	})
	if err != nil || !c.Write {
		return err
	}
	cli.RemoveTempFiles(paths)
	return cli.Rewrite(changed)
}

func (c *fmtCommand) formatStdin() error {
	if c.Write {
		return errors.New("-w needs files to write, and cannot be used with standard input")
	}
	content, err := io.ReadAll(io.LimitReader(os.Stdin, syntax.MaxFileSize+1))
	if err != nil {
		return err
	}
	_, err = c.formatFile("<standard input>", content)
	return err
}

// formatFile returns the formatted text, and prints whatever the flags ask for. It does not write the file.
func (c *fmtCommand) formatFile(path string, content []byte) ([]byte, error) {
	formatted, file, found := format.Source(content)
	err := cli.Reader{JSON: c.Format == "json"}.Report(path, file.Source, found)
	if err != nil {
		return nil, err
	}
	switch {
	case c.List && !bytes.Equal(content, formatted):
		_, err = fmt.Println(path)
	case !c.List && !c.Write:
		_, err = os.Stdout.Write(formatted)
	}
	return formatted, err
}
