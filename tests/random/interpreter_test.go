package random

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/tests/random/world"
)

// interpreter runs a spec straight from docs/language.md and docs/api.md, with no table.
type interpreter struct {
	*spec
	w        *world.World
	leaf     *state
	observed bool
	raised   []world.Event
}

func (in *interpreter) run(start *state) {
	in.leaf = start
	in.w.Subject = world.Subject{
		Fire:  in.fire,
		Raise: func(ev world.Event) { in.raised = append(in.raised, ev) },
		State: func() string { return fmt.Sprintf("%q", in.leaf.stored) },
	}
	in.startTimers(in.leaf.inherited())
}

func (in *interpreter) fire(ev world.Event) string {
	in.raised = nil
	result := in.step(ev)
	if result != "ok" {
		return result
	}
	var failures []string
	for i := 0; i < len(in.raised); i++ {
		queued := len(in.raised)
		result := in.step(in.raised[i])
		if result != "ok" {
			failures = append(failures, result)
			in.raised = in.raised[:queued]
		}
	}
	if failures != nil {
		return "raised " + strings.Join(failures, " ")
	}
	return "ok"
}

func (in *interpreter) step(ev world.Event) string {
	from := in.leaf
	e := in.events[ev.Kind]
	r, holder := from.ruleFor(e)
	switch r.verb {
	case "reject":
		return "rejected"
	case "ignore":
		return "ok"
	}
	target := r.targets[0]
	outcome := ""
	if r.hook != nil {
		choice, err := in.w.Hook(r.hook.name, len(r.hook.outcomes), arguments(r, e, ev.Seed)...)
		switch {
		case err != nil:
			return "hook"
		case r.hook.outcomes == nil:
		case choice < 1 || choice > len(r.hook.outcomes):
			return "outcome"
		default:
			target = r.targets[choice-1]
			outcome = r.hook.outcomes[choice-1]
		}
	}
	kept := from.lineage()
	switch target {
	case "reject":
		return "rejected"
	case "stay":
	case "reenter":
		kept = holder.parent.lineage()
		in.move(holder.firstLeaf(), kept)
	default:
		to := in.states[slices.IndexFunc(in.states, func(s *state) bool { return s.name == target })].firstLeaf()
		if to != from {
			kept = slices.DeleteFunc(kept, func(s *state) bool { return !slices.Contains(to.lineage(), s) })
			in.move(to, kept)
		}
	}
	if in.observed {
		in.noteVisits(from, kept)
		in.w.Visit(fmt.Sprintf("%q %s %s %q", from.stored, e.name, outcome, in.leaf.stored))
	}
	return "ok"
}

// visitNames returns the names to ask StaysIn about: the machine's, an unknown one, and each state's.
func (s *spec) visitNames() []string {
	names := []string{s.root.name, "no such state"}
	for _, st := range s.states {
		names = append(names, st.stored)
	}
	return names
}

// noteVisits logs which visits went on through the arc that has just led away from a leaf.
func (in *interpreter) noteVisits(from *state, kept []*state) {
	leftNothing := slices.Contains(kept, from)
	for _, name := range in.visitNames() {
		hasName := func(s *state) bool { return name == s.stored || s == in.root && name == s.name }
		touchesFinal := from.final || in.leaf.final
		stays := leftNothing || slices.ContainsFunc(kept, hasName) && !touchesFinal
		known := leftNothing || touchesFinal || slices.ContainsFunc(from.lineage(), hasName)
		in.w.Note("stays in %q: %t, known: %t", name, stays, known)
	}
}

func arguments(r *rule, e *event, seed int) (args []any) {
	for i := range e.params {
		if r.args == nil {
			args = append(args, seed+i)
		}
	}
	for _, name := range r.args {
		args = append(args, seed+slices.IndexFunc(e.params, func(p param) bool { return p.name == name }))
	}
	return args
}

// move goes to a leaf without leaving the kept states.
func (in *interpreter) move(to *state, kept []*state) {
	from := in.leaf
	runsOn := func(s *state) bool {
		return slices.Contains(kept, s) && slices.Contains(from.inherited(), s) && slices.Contains(to.inherited(), s)
	}
	defer func() {
		in.leaf = to
		for _, s := range slices.DeleteFunc(from.inherited(), runsOn) {
			for i := range s.timeouts {
				in.w.Stop(fmt.Sprintf("%p %d", s, i))
			}
		}
		in.startTimers(slices.DeleteFunc(to.inherited(), runsOn))
	}()
	for _, s := range slices.Backward(from.lineage()[len(kept):]) {
		for _, h := range s.exit {
			in.w.Visit(h.name)
		}
	}
	in.leaf = to
	for _, s := range to.lineage()[len(kept):] {
		for _, h := range s.enter {
			in.w.Visit(h.name)
		}
	}
}

func (in *interpreter) startTimers(states []*state) {
	for _, s := range states {
		for i, t := range s.timeouts {
			after := time.Duration(t.seconds) * time.Second
			if t.hook != nil {
				after = in.w.Ask(t.hook.name)
			}
			in.w.Start(fmt.Sprintf("%p %d", s, i), after, t.event.name)
		}
	}
}
