package dsl

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/check"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Options tunes Compile.
type Options struct {
	// Strict makes warnings errors and forbids `otherwise`.
	Strict bool
}

// Result is all that is known about one file.
type Result struct {
	// Syntax is never nil. Its Source is the text that positions refer to.
	Syntax *syntax.File
	// Machine is nil if any finding is an error.
	Machine *machine.Machine
	// Draft is as much of the machine as could be made out, for an editor. It may have holes, or be nil.
	Draft *machine.Machine
	// Findings are in the order of the file.
	Findings diag.List
}

// Compile parses and checks the content of one file.
func Compile(content []byte, opts Options) *Result {
	r := &Result{}
	r.Syntax, r.Findings = syntax.Parse(content)
	if r.Syntax.Machine != nil {
		r.Draft = check.File(r.Syntax, opts.Strict, &r.Findings)
	}
	if !r.Findings.HasErrors() {
		r.Machine = r.Draft
	}
	r.Findings.Sort()
	return r
}
