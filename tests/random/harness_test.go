package random

import (
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// harness returns Go that puts a generated machine into a world, through its public API alone.
func harness(s *spec, pkg string) string {
	names := goname.In(pkg, s.root.name)
	var out strings.Builder
	for _, h := range s.hooks {
		out.WriteString(hookMethod(h, names))
	}
	out.WriteString("func makeEvent(ev world.Event) $Event {\nswitch ev.Kind {\n")
	for i, e := range s.events {
		var args []string
		for j, p := range e.params {
			args = append(args, fmt.Sprintf(payloadValues[p.goType], fmt.Sprint("ev.Seed+", j)))
		}
		fmt.Fprintf(&out, "case %d:\nreturn %s(%s)\n", i, names.Event(&machine.Event{Decl: machine.Decl{Name: e.name}}), strings.Join(args, ", "))
	}
	out.WriteString("}\npanic(ev)\n}\n")
	text := "package " + pkg + harnessFrame + out.String()
	for _, name := range strings.Fields("Event Restore ParseState Step RaisedError ErrRejected ErrBadOutcome") {
		text = strings.ReplaceAll(text, "$"+name, names.Fixed(name))
	}
	return text
}

func hookMethod(h *hook, names goname.Names) string {
	declared := &machine.Hook{Decl: machine.Decl{Name: h.name}}
	head := "func (h harness) " + names.Hook(declared) + "(_ context.Context"
	call := fmt.Sprintf("h.Hook(%q, %d", h.name, len(h.outcomes))
	for i, goType := range h.types {
		head = fmt.Sprintf("%s, a%d %s", head, i, goType)
		call = fmt.Sprintf("%s, a%d", call, i)
	}
	switch {
	case h.role == "state":
		return fmt.Sprintf("%s) { h.World.Visit(%q) }\n", head, h.name)
	case h.role == "duration":
		return fmt.Sprintf("%s) time.Duration { return h.World.Ask(%q) }\n", head, h.name)
	case h.outcomes == nil:
		return fmt.Sprintf("%s) error { _, err := %s); return err }\n", head, call)
	}
	choices := "0"
	for _, outcome := range h.outcomes {
		choices += ", " + names.Outcome(declared, machine.Decl{Name: outcome})
	}
	return fmt.Sprintf("%s) (%s, error) { n, err := %s); return []%[2]s{%[4]s, 99}[n], err }\n", head, names.OutcomeType(declared), call, choices)
}

const harnessFrame = `

import (
	"context"
	"errors"
	"fmt"
	"time"

	"random/world"
)

type harness struct{ *world.World }

func (h harness) Start(name string, after time.Duration, ev $Event) { h.World.Start(name, after, ev.String()) }

func Play(w *world.World, start string, observed bool, names []string) {
	state, _ := $ParseState(start)
	m, _ := $Restore(harness{w}, state)
	w.Subject = world.Subject{
		Fire:  func(ev world.Event) string { return describe(m.Fire(context.Background(), makeEvent(ev))) },
		Raise: func(ev world.Event) { _ = m.Raise(makeEvent(ev)) },
		State: func() string { return fmt.Sprintf("%q", m.State()) },
	}
	if observed {
		m.ObserveNames(func(from string, ev $Event, outcome, _ string) {
			for _, name := range names {
				stays, known := m.StaysIn(from, ev.String(), outcome, name)
				w.Note("stays in %q: %t, known: %t", name, stays, known)
			}
		})
		m.Observe(func(s $Step) { w.Visit(fmt.Sprintf("%q %v %s %q", s.From, s.Event, s.Outcome, s.To)) })
	}
	_ = m.RunTimers(context.Background(), harness{w})
}

func describe(err error) string {
	var raised *$RaisedError
	switch {
	case err == nil:
		return "ok"
	case errors.As(err, &raised):
		text := "raised"
		for _, failure := range raised.Failures {
			text += " " + describe(failure)
		}
		return text
	case errors.Is(err, $ErrRejected):
		return "rejected"
	case errors.Is(err, $ErrBadOutcome):
		return "outcome"
	case errors.Is(err, world.ErrHook):
		return "hook"
	}
	return err.Error()
}
`
