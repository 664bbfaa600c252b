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

// Document is one version of a file's text. It is safe to use on any goroutine.
type Document struct {
	// Source is the text without a byte-order mark, and with \n for line ends.
	Source string
	// Findings are those of `fsmgen check`.
	Findings diag.List

	file *syntax.File
	// model builds the model at its first call.
	model func() *model
}

// model is what can be made out of a document. Without a machine, draft is empty and tree is nil.
type model struct {
	tree  *syntax.Machine
	draft *machine.Machine
	// mentions are in the order of the file.
	mentions []mention
	outline  []Heading
	// rules has each `on`, `always`, `ignore`, `reject` and `defer` statement by its span, which is also that of its rule.
	rules map[diag.Span]syntax.Stmt
	// missing has the names of the events that a source is reported to leave undecided, by the source's span.
	missing map[diag.Span]map[string]bool
}

// Open checks a text. What only questions need is worked out at the first of them.
func Open(content []byte, options dsl.Options) *Document {
	compiled := dsl.Compile(content, options)
	return &Document{
		Source:   compiled.Syntax.Source,
		Findings: compiled.Findings,
		file:     compiled.Syntax,
		model:    sync.OnceValue(func() *model { return newModel(content, compiled) }),
	}
}

func newModel(content []byte, compiled *dsl.Result) *model {
	file := compiled.Syntax
	draft := compiled.Draft
	findings := compiled.Findings
	if draft == nil {
		file, draft, findings = guess(content)
	}
	r := &model{tree: file.Machine, draft: draft, rules: map[diag.Span]syntax.Stmt{}, missing: missingPairs(findings)}
	if r.tree != nil {
		r.index(file.Source)
	}
	return r
}

// guess makes a tree and a draft out of a file whose structure did not parse.
func guess(content []byte) (*syntax.File, *machine.Machine, diag.List) {
	file := syntax.Guess(content)
	if file.Machine == nil {
		return file, &machine.Machine{Root: &machine.State{}}, nil
	}
	// The error keeps the checker from looking for warnings, which needs a machine without holes.
	findings := diag.List{{Severity: diag.Error}}
	draft := check.File(file, false, &findings)
	return file, draft, findings
}

func missingPairs(findings diag.List) map[diag.Span]map[string]bool {
	missing := map[diag.Span]map[string]bool{}
	for _, found := range findings {
		if found.Code != diag.MissingPair {
			continue
		}
		missing[found.Span] = map[string]bool{}
		for _, event := range found.Events {
			missing[found.Span][event] = true
		}
	}
	return missing
}

// isUndecided reports whether a source lacks a rule that it needs for an event. With regions,
// an empty entry in the table may be another source's to decide, so only the checker can tell.
func (r *model) isUndecided(source *machine.State, e *machine.Event) bool {
	if r.draft.HasRegions() {
		return r.missing[source.Span][e.Name]
	}
	return source.Rules[e.Index] == nil
}

func (r *model) state(name string) *machine.State {
	return find(r.draft.States, func(s *machine.State) bool { return s.Name == name })
}

func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func (r *model) event(name string) *machine.Event {
	return find(r.draft.Events, func(e *machine.Event) bool { return e.Name == name })
}

func (r *model) group(name string) *machine.Group {
	return find(r.draft.Groups, func(g *machine.Group) bool { return g.Name == name })
}

func (r *model) hook(name string) *machine.Hook {
	return find(r.draft.Hooks, func(h *machine.Hook) bool { return h.Name == name })
}
