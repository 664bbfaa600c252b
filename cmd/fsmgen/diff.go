package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/gen/diff"
)

type diffCommand struct {
	Format string `help:"text, or json for an object a line." enum:"text,json" default:"text"`
	Old    string `arg:"" help:"The .fsm file as it was, or a folder that holds one."`
	New    string `arg:"" help:"The .fsm file as it is now."`
}

func (*diffCommand) Help() string {
	return `It exits 1 if a stored name, state or snapshot is no longer read, an event that a state accepted is now
rejected, or parameters are reordered or renamed in a way that the compiler does not report.

Examples:

    fsmgen diff old/order.fsm order.fsm
    git show main:order.fsm | fsmgen diff /dev/stdin order.fsm`
}

func (c *diffCommand) Run() error {
	reader := cli.Reader{JSON: c.Format == "json", HideWarnings: true}
	// Read both files before giving up, so that the findings of both are printed.
	old, oldErr := reader.ReadOne(c.Old)
	updated, newErr := reader.ReadOne(c.New)
	for _, err := range []error{oldErr, newErr} {
		if err != nil && !errors.Is(err, cli.ErrFindings) {
			return err
		}
	}
	if oldErr != nil || newErr != nil {
		return cli.ErrFindings
	}
	changes := diff.Compare(old.Machine, updated.Machine)
	if err := printChanges(changes, reader.JSON); err != nil {
		return err
	}
	if slices.ContainsFunc(changes, func(change diff.Change) bool { return change.Breaking }) {
		return cli.ErrFindings
	}
	return nil
}

func printChanges(changes []diff.Change, asJSON bool) error {
	out := bufio.NewWriter(os.Stdout) // It keeps its first error for Flush.
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, change := range changes {
		switch {
		case asJSON:
			_ = encoder.Encode(change)
		case change.Breaking:
			_, _ = fmt.Fprintln(out, "breaking:", change.Message)
		default:
			_, _ = fmt.Fprintln(out, change.Message)
		}
	}
	return out.Flush()
}
