package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/cmd/internal/lsp"
	"github.com/fsmgen/fsmgen/dsl"
)

type lspCommand struct {
	Strict bool `help:"Make warnings errors, and forbid \"otherwise\"."`
	// Stdio has no effect. It is accepted because some editors always pass it.
	Stdio bool `hidden:""`
}

func (*lspCommand) Help() string {
	return "Your editor starts this. See docs/editors.md for the set-up."
}

func (c *lspCommand) Run() error {
	stream := struct {
		io.ReadCloser
		io.Writer
	}{os.Stdin, os.Stdout}
	err := lsp.Serve(context.Background(), stream, dsl.Options{Strict: c.Strict})
	if errors.Is(err, lsp.ErrNoShutdown) {
		fmt.Fprintln(os.Stderr, "fsmgen:", err)
		return cli.ErrFindings // The protocol asks for exit code 1.
	}
	return err
}
