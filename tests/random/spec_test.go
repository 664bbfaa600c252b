// Package random holds generated code against a plain interpreter of the rules, on random machines.
package random

import (
	"fmt"
	"slices"
	"strings"
)

// spec is a machine as written. It shares nothing with package dsl.
type spec struct {
	root   *state
	states []*state
	events []*event
	hooks  []*hook
}

type state struct {
	name, stored, doc string
	final             bool
	parent, initial   *state
	children          []*state
	enter, exit       []*hook
	timeouts          []timeout
	rules             []*rule
	// otherwise is "", "ignore" or "reject".
	otherwise string
}

type event struct {
	name, doc string
	params    []param
}

type param struct{ name, goType string }

type hook struct {
	name string
	// role is "arc", "state" or "duration".
	role     string
	types    []string
	outcomes []string
}

type timeout struct {
	seconds int
	hook    *hook
	event   *event
}

type rule struct {
	// verb is "on", "ignore" or "reject".
	verb   string
	events []*event
	// group, if set, names the events.
	group string
	hook  *hook
	// args is nil to pass all parameters.
	args []string
	// targets has a state's name or a keyword for each outcome, or one for a single arc.
	targets []string
	// reversed lists the outcomes backwards.
	reversed bool
}

func (s *spec) String() string {
	var out strings.Builder
	out.WriteString("import \"time\"\n\n")
	s.write(&out, s.root)
	return out.String()
}

func (s *spec) write(out *strings.Builder, st *state) {
	line := func(format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }
	line("//%s", st.doc)
	switch {
	case st == s.root:
		line("machine %s {", st.name)
		for _, e := range s.events {
			var params []string
			for _, p := range e.params {
				params = append(params, p.name+" "+p.goType)
			}
			line("event %s(%s) //%s", e.name, strings.Join(params, ", "), e.doc)
		}
	case st.final:
		line("final state %s as %q {", st.name, st.stored)
	default:
		line("state %s as %q {", st.name, st.stored)
	}
	for _, h := range st.enter {
		line("enter %s", h.name)
	}
	for _, h := range st.exit {
		line("exit %s", h.name)
	}
	for _, t := range st.timeouts {
		if t.hook != nil {
			line("after %s fire %s", t.hook.name, t.event.name)
		} else {
			line("after %ds fire %s", t.seconds, t.event.name)
		}
	}
	for _, r := range st.rules {
		line("%s //%s", r, st.doc)
	}
	if st.otherwise != "" {
		line("otherwise %s", st.otherwise)
	}
	for _, child := range st.children {
		s.write(out, child)
	}
	if st.initial != nil {
		line("initial %s", st.initial.name)
	}
	for _, other := range append([]*state{s.root}, s.states...) {
		for _, r := range other.rules {
			if st == s.root && r.group != "" {
				line("group %s = %s", r.group, r.eventList())
			}
		}
	}
	line("}")
}

func (r *rule) eventList() string {
	var names []string
	for _, e := range r.events {
		names = append(names, e.name)
	}
	return strings.Join(names, ",\n")
}

func (r *rule) String() string {
	text := r.verb + " " + r.group
	if r.group == "" {
		text += r.eventList()
	}
	if r.hook != nil {
		text += " do " + r.hook.name
		if r.args != nil {
			text += "(" + strings.Join(r.args, ", ") + ")"
		}
	}
	if r.hook == nil || r.hook.outcomes == nil {
		if r.targets == nil || r.hook != nil && r.targets[0] == "stay" && r.reversed {
			return text
		}
		return text + " -> " + r.targets[0]
	}
	var outcomes []string
	for i, outcome := range r.hook.outcomes {
		outcomes = append(outcomes, outcome+" -> "+r.targets[i])
	}
	if r.reversed {
		slices.Reverse(outcomes)
	}
	return text + " { " + strings.Join(outcomes, "; ") + " }"
}

// lineage returns the states that hold s, outermost first, and s.
func (s *state) lineage() []*state {
	if s == nil {
		return nil
	}
	return append(s.parent.lineage(), s)
}

// inherited returns the states whose rules and time-outs apply in leaf s, outermost first.
func (s *state) inherited() []*state {
	if s.final {
		return []*state{s}
	}
	return s.lineage()
}

// ruleFor returns the innermost rule that names e, and the state that holds it.
func (s *state) ruleFor(e *event) (*rule, *state) {
	for _, holder := range slices.Backward(s.inherited()) {
		for _, r := range holder.rules {
			if slices.Contains(r.events, e) {
				return r, holder
			}
		}
	}
	return &rule{verb: s.otherwise}, s
}

func (s *state) firstLeaf() *state {
	if s.initial == nil {
		return s
	}
	return s.initial.firstLeaf()
}
