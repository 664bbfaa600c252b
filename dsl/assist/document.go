// Package assist answers an editor's questions about a .fsm file, which may be half typed.
// Places are offsets into the document's Source. It knows no protocol.
package assist

import (
	"slices"
	"sync"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/check"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Document is one version of a file's text. It is safe on any goroutine.
type Document struct {
	// Source is the text without a byte-order mark, and with \n for line ends.
	Source string
	// Findings are those of `fsmgen check`.
	Findings diag.List

	compiled *dsl.Result
	reading  func() *reading
}

// reading is what can be made out of a document. Without a machine, draft is empty and tree is nil.
type reading struct {
	tree  *syntax.Machine
	draft *machine.Machine
	// mentions are in the order of the file.
	mentions []mention
	arcs     map[diag.Span]*syntax.On
}

// Open checks a text. What only questions need is worked out at the first.
func Open(content []byte, options dsl.Options) *Document {
	r := dsl.Compile(content, options)
	return &Document{Source: r.Syntax.Source, Findings: r.Findings, compiled: r, reading: sync.OnceValue(func() *reading {
		file, draft := r.Syntax, r.Draft
		if draft == nil {
			file, draft = guess(content)
		}
		read := &reading{tree: file.Machine, draft: draft, arcs: map[diag.Span]*syntax.On{}}
		if read.tree != nil {
			read.index(file.Source)
		}
		return read
	})}
}

func guess(content []byte) (*syntax.File, *machine.Machine) {
	file := syntax.Guess(content)
	if file.Machine == nil {
		return file, &machine.Machine{Root: &machine.State{}}
	}
	// The error keeps the checker from judging a guess as if it were whole.
	return file, check.File(file, false, &diag.List{{Severity: diag.Error}})
}

func (r *reading) state(name string) *machine.State {
	return find(r.draft.States, func(s *machine.State) bool { return s.Name == name })
}

func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func (r *reading) event(name string) *machine.Event {
	return find(r.draft.Events, func(e *machine.Event) bool { return e.Name == name })
}

func (r *reading) hook(name string) *machine.Hook {
	return find(r.draft.Hooks, func(h *machine.Hook) bool { return h.Name == name })
}

// whole is a statement with its block.
func whole(stmt syntax.Stmt) diag.Span {
	node := stmt.Info()
	if node.Block != nil && node.Block.Close.End.Offset > node.Span.End.Offset {
		return diag.Span{Start: node.Span.Start, End: node.Block.Close.End}
	}
	return node.Span
}
