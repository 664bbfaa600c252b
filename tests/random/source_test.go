package random

import (
	"fmt"
	"slices"
	"strings"
)

// String returns the machine's .fsm file.
func (s *spec) String() string {
	var out strings.Builder
	out.WriteString("import \"time\"\n\n")
	s.write(&out, s.root)
	return out.String()
}

func (s *spec) write(out *strings.Builder, st *state) {
	line := func(format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }
	line("//%s", st.doc)
	if st == s.root {
		line("%smachine %s {", when(st.parallel, "parallel "), st.name)
		for _, e := range s.events {
			params := join(e.params, ", ", func(p param) string { return p.name + " " + p.goType })
			line("%sevent %s(%s) //%s", when(e.internal, "internal "), e.name, params, e.doc)
		}
	} else {
		line("%s%sstate %s as %q {", when(st.final, "final "), when(st.parallel, "parallel "), st.name, st.stored)
	}
	for _, at := range moments {
		for _, c := range st.calls[at] {
			line("%s %s", at, c)
		}
	}
	for _, t := range st.timeouts {
		if t.ask != nil {
			line("after %s fire %s", t.ask, t.event.name)
		} else {
			line("after %s fire %s", t.text, t.event.name)
		}
	}
	for _, j := range st.jobs {
		line("run %s fire %s", j.call, j.event.name)
	}
	for _, r := range st.rules {
		line("%s //%s", r, st.doc)
	}
	if st.otherwise != nil {
		line("otherwise %s%s", st.otherwise.verb, st.otherwise.reasonText())
	}
	for _, child := range st.children {
		s.write(out, child)
	}
	if st.initial.state != nil {
		line("initial %s", st.initial)
	}
	for _, other := range s.states {
		for _, r := range other.rules {
			if st == s.root && r.group != "" {
				line("group %s = %s", r.group, r.eventList())
			}
		}
	}
	line("}")
}

func (r *rule) eventList() string {
	return join(r.events, ",\n", func(e *event) string { return e.name })
}

func (r *rule) reasonText() string { return when(r.reason != "", fmt.Sprintf(" %q", r.reason)) }

func (r *rule) String() string {
	text := r.verb + " " + r.eventList()
	switch {
	case r.events[0] == always:
		text = "always"
	case r.group != "":
		text = r.verb + " " + r.group
	}
	text += when(r.conditions != nil, " if ") + join(r.conditions, ", ", condition.String) + r.reasonText()
	if r.verb != "on" {
		return text
	}
	if r.call == nil {
		return text + " -> " + r.targets[0].String()
	}
	text += " do " + r.call.String()
	if r.call.outcomes == nil {
		implied := r.targets[0].keyword == "stay" && r.reversed && r.events[0] != always
		return text + when(!implied, " -> "+r.targets[0].String())
	}
	var outcomes []string
	for i, outcome := range r.call.outcomes {
		outcomes = append(outcomes, outcome+" -> "+r.targets[i].String())
	}
	if r.reversed {
		slices.Reverse(outcomes)
	}
	return text + " { " + strings.Join(outcomes, "; ") + " }"
}

func (c *call) String() string {
	return c.name + when(!c.bare, "("+join(c.args, ", ", func(p param) string { return p.name })+")")
}

func (c condition) String() string {
	if c.in != nil {
		return when(c.not, "not ") + "in " + c.in.name
	}
	return when(c.not, "not ") + c.guard.String()
}

func (t target) String() string {
	return strings.TrimSpace(t.keyword + " " + join(t.places, " + ", place.String))
}

func (p place) String() string {
	text := strings.TrimSpace(p.history + " " + p.state.name)
	if p.fallback != nil {
		text += " else " + p.fallback.name
	}
	return text
}

// when returns the text if it is wanted, and otherwise "".
func when(wanted bool, text string) string {
	if wanted {
		return text
	}
	return ""
}

func join[T any](list []T, separator string, spell func(T) string) string {
	var texts []string
	for _, item := range list {
		texts = append(texts, spell(item))
	}
	return strings.Join(texts, separator)
}
