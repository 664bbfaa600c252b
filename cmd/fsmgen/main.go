// Command fsmgen turns .fsm files into type-safe Go state machines, with
// diagrams and tests. See docs/commands.md, or run it with --help.
//
// Each subcommand is a struct in the file of its name. kong fills in the struct's fields from the flags, and
// calls its Run method. The dsl and gen packages do the real work in memory, so this package only deals with files.
//
// gen and scaffold first make a plan for each machine (plan.go), which says which Go packages its files join
// (folder.go). They then read the headers of existing output to see where it came from (origin.go), so that one
// machine never overwrites the output of another. gen --check compares the plans with the disk (stale.go).
package main

import (
	"github.com/alecthomas/kong"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
)

const description = `Turn .fsm files into type-safe Go state machines, with diagrams and tests.

Examples:

    fsmgen check order.fsm       find undecided pairs and other mistakes
    fsmgen gen order.fsm         write order_fsm.go, order_fsm_test.go and order.dot
    fsmgen scaffold order.fsm    start your hooks and your test table
    fsmgen table order.fsm       show what each state does with each event
    fsmgen fmt -w .              lay every machine out alike
    fsmgen fix order.fsm         write undecided pairs in as reject lines
    fsmgen diff OLD NEW          see whether a change breaks stored states
    fsmgen import state.go       bring in a machine from Go, SCXML, XState or a diagram

Exit codes: 0 fine, 1 findings, 2 bad usage or I/O.`

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Gen      genCommand      `cmd:"" help:"Write each machine's Go code, test driver and diagram."`
	Check    checkCommand    `cmd:"" help:"Report mistakes, and write nothing."`
	Scaffold scaffoldCommand `cmd:"" help:"Write hook stubs and a test table for you to edit."`
	Table    tableCommand    `cmd:"" help:"Print the decision for every (state, event) pair."`
	Fmt      fmtCommand      `cmd:"" help:"Lay machines out in the canonical way."`
	Fix      fixCommand      `cmd:"" help:"Write undecided pairs in as reject lines, and replace ambiguous self-targets."`
	Diff     diffCommand     `cmd:"" help:"List the changes in meaning between two versions of a machine."`
	Import   importCommand   `cmd:"" help:"Write .fsm files for machines in Go code, SCXML, XState or diagrams."`
	LSP      lspCommand      `cmd:"" name:"lsp" help:"Serve an editor, by the Language Server Protocol on standard input and output."`
}

func main() { cli.Main("fsmgen", description, &commands{}) }

// inputFlags are the flags shared by the commands that read many machines.
type inputFlags struct {
	Strict bool     `help:"Make warnings errors, and forbid \"otherwise\"."`
	Format string   `help:"Print findings as text on standard error, or as json on standard output." enum:"text,json" default:"text"`
	Paths  []string `arg:"" name:"file" help:".fsm files, or folders to search."`
}

func (f inputFlags) reader() cli.Reader {
	return cli.Reader{Strict: f.Strict, JSON: f.Format == "json"}
}
