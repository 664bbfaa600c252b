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
	Uses                machine.Features

	// States and Events are what the driver of a plain machine prints when it suggests a missing test row.
	States, Events []Snippet

	// Rows are what the driver of a statechart suggests. It cannot make them up from Arcs, which says too little about other regions.
	Rows []Case
	// Parallels lists the parallel states.
	Parallels []Parallel
}

// Parallel is a parallel state, which is a source of arcs that State.Leaves does not list.
type Parallel struct {
	Stored string
	// In is the method of State that says whether it is active. It is "" for the machine itself.
	In string
}

// Snippet pairs a State or Kind constant with the Go code that a test row needs for it.
type Snippet struct{ Constant, Code string }

// NewDriver plans the test driver in package pkg, for a machine in package home.
func NewDriver(m *machine.Machine, home, pkg *goname.Package, source string, content []byte) *Driver {
	n := newNamer(m, home, pkg)
	// Snippets are only strings in the driver, so the packages that they name must not be imported.
	scratch := newNamer(m, home, pkg)
	p := &Driver{Source: source, Fingerprint: fingerprint(content), Uses: m.Features()}
	if p.Uses.IsPlain() {
		for _, s := range m.Leaves {
			state := n.qualify(n.State(s))
			p.States = append(p.States, Snippet{state, state})
		}
		for _, e := range m.Events {
			p.Events = append(p.Events, Snippet{n.qualify(n.Kind(e)), blankEvent(e, scratch)})
		}
	} else {
		p.Rows = testRows(m, scratch)
		p.Parallels = parallels(m, n)
	}
	p.File = n.file(marker.Line(source))
	return p
}

func parallels(m *machine.Machine, n *namer) []Parallel {
	var all []Parallel
	for _, s := range m.Sources {
		switch {
		case s == m.Root:
			all = append(all, Parallel{Stored: s.As})
		case s.Parallel:
			all = append(all, Parallel{Stored: s.As, In: n.In(s)})
		}
	}
	return all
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
	// Store is nil unless the hooks run in a database's transaction.
	Store *Store
}

// NewCases plans a test table in package pkg, for a machine in package home.
func NewCases(m *machine.Machine, home, pkg *goname.Package, handler string) *Cases {
	n := newNamer(m, home, pkg)
	p := &Cases{Handler: handler, Rows: testRows(m, n)}
	p.File = n.file()
	return p
}
