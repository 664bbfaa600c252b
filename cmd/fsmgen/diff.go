package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen/diff"
)

type diffCommand struct {
	Format string `help:"text, or json for an object a line." enum:"text,json" default:"text"`
	Old    string `arg:"" help:"The .fsm file as it was, or a folder that holds one."`
	New    string `arg:"" help:"The .fsm file as it is now."`
}

func (*diffCommand) Help() string {
	return `It exits 1 if a stored name is no longer read, an event that a state accepted is now rejected, or
parameters are reordered or renamed in a way that the compiler does not report.

Examples:

    fsmgen diff old/order.fsm order.fsm
    git show main:order.fsm | fsmgen diff /dev/stdin order.fsm`
}

func (c *diffCommand) Run() error {
	reader := cli.Reader{JSON: c.Format == "json", HideWarnings: true}
	old, oldErr := reader.ReadOne(c.Old)
	updated, err := reader.ReadOne(c.New)
	for _, trouble := range []error{oldErr, err} {
		if trouble != nil && !errors.Is(trouble, cli.ErrFindings) {
			return trouble
		}
	}
	if oldErr != nil || err != nil {
		return cli.ErrFindings
	}
	// A bufio.Writer keeps its first error for Flush.
	out, changes := bufio.NewWriter(os.Stdout), diff.Compare(old.Machine, updated.Machine)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for _, change := range changes {
		switch {
		case reader.JSON:
			_ = lines.Encode(change)
		case change.Breaking:
			_, _ = fmt.Fprintln(out, "breaking:", change.Message)
		default:
			_, _ = fmt.Fprintln(out, change.Message)
		}
	}
	if err := out.Flush(); err != nil || len(changes) == 0 || !changes[0].Breaking {
		return err
	}
	return cli.ErrFindings
}
