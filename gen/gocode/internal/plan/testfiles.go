package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// Driver is the plan of NAME_fsm_test.go.
type Driver struct {
	File
	// Source is the path of the .fsm file, and Fingerprint a hash of its content.
	Source, Fingerprint string
	// States and Events are what the driver prints when it suggests a missing test row.
	States, Events []Snippet
}

// Snippet pairs a State or Kind constant with the Go code that a test row needs for it.
type Snippet struct{ Constant, Code string }

// NewDriver plans the test driver in package pkg, for a machine in package home.
func NewDriver(m *machine.Machine, home, pkg *goname.Package, source string, content []byte) *Driver {
	n := newNamer(m, home, pkg)
	// Snippets are only strings in the driver, so the packages that they name must not be imported.
	scratch := newNamer(m, home, pkg)
	p := &Driver{Source: source, Fingerprint: fingerprint(content)}
	for _, s := range m.Leaves {
		if m.HasRegions() {
			break
		}
		state := n.qualify(n.State(s))
		p.States = append(p.States, Snippet{state, state})
	}
	for _, e := range m.Events {
		p.Events = append(p.Events, Snippet{n.qualify(n.Kind(e)), blankEvent(e, scratch)})
	}
	p.File = n.file(marker.Line(source))
	return p
}

// fingerprint must agree with the test in templates/driver.go.tmpl, which cannot import it.
func fingerprint(content []byte) string {
	content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\uFEFF")))
	hash := sha256.New()
	for line := range bytes.SplitSeq(content, []byte("\n")) {
		hash.Write(bytes.TrimSpace(line))
		hash.Write([]byte("\n"))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// blankEvent returns an expression that makes e with a payload of zero values.
func blankEvent(e *machine.Event, n *namer) string {
	return n.qualify(n.Event(e)) + "(" + strings.Join(zeroValues(e.Params, n), ", ") + ")"
}

// zeroValues returns an expression for the zero value of each parameter.
func zeroValues(params []machine.Param, n *namer) []string {
	values := make([]string, len(params))
	for i, p := range params {
		values[i] = p.Type.Zero
		if values[i] == "" {
			values[i] = "*new(" + n.goType(p.Type) + ")"
		}
	}
	return values
}

// Stubs is the plan of the first version of the user's hooks.
type Stubs struct {
	File
	// Handler is the type that has the methods.
	Handler string
	Methods []Stub
}

// Stub is a hook that does nothing and succeeds.
type Stub struct {
	Hook
	// Returns has a value for each result.
	Returns []string
}

// NewStubs plans hooks in package pkg, for a machine in package home.
func NewStubs(m *machine.Machine, home, pkg *goname.Package, handler string) *Stubs {
	n := newNamer(m, home, pkg)
	p := &Stubs{Handler: handler}
	for i, hook := range hooks(m, n) {
		p.Methods = append(p.Methods, Stub{hook, stubReturns(m.Hooks[i], n)})
	}
	p.File = n.file()
	return p
}

func stubReturns(h *machine.Hook, n *namer) []string {
	switch h.Kind {
	case machine.ArcHook:
		return []string{"nil"}
	case machine.ChoiceHook:
		return []string{n.qualify(n.Outcome(h, h.Outcomes[0])), "nil"}
	case machine.GuardHook:
		return []string{"false", "nil"}
	case machine.JobHook:
		return zeroValues(h.Results, n)
	case machine.DurationHook:
		return []string{n.imported("time", "Minute")}
	default:
		return nil
	}
}

// Cases is the plan of the first version of the user's test table.
type Cases struct {
	File
	// Handler is the type of the hooks that the table runs with.
	Handler string
	Rows    []Case
}

// Case is the test row for one arc and outcome.
type Case struct {
	// Event is an expression. Outcome is a name from the .fsm file, or "".
	From, Event, Outcome string
	// Want is "" if the outcome rejects the event.
	Want string
	// Skip says why the row cannot pass with the stubs, or is "".
	Skip string
}

// NewCases plans a test table in package pkg, for a machine in package home.
func NewCases(m *machine.Machine, home, pkg *goname.Package, handler string) *Cases {
	n := newNamer(m, home, pkg)
	states := make([]string, len(m.Leaves))
	for i, leaf := range m.Leaves {
		states[i] = n.qualify(n.State(leaf))
	}
	// An event is spelled only once a row has it, or its packages would be imported for nothing.
	events := make([]string, len(m.Events))
	p := &Cases{Handler: handler}
	for _, leaf := range m.Leaves {
		for _, e := range m.Events {
			rule := leaf.Rules[e.Index]
			for i, arc := range rule.Arcs(leaf) {
				if events[e.Index] == "" {
					events[e.Index] = blankEvent(e, n)
				}
				row := Case{From: states[leaf.Index], Event: events[e.Index], Outcome: arc.Outcome}
				if arc.To != nil {
					row.Want = states[arc.To.Index]
				}
				if i > 0 {
					row.Skip = "make " + n.Hook(rule.Hook) + " return " + n.Outcome(rule.Hook, rule.Hook.Outcomes[i])
				}
				p.Rows = append(p.Rows, row)
			}
		}
	}
	p.File = n.file()
	return p
}
