package assist

import (
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Hover describes the name at an offset, in lines that read as the language does. They are nil if there is nothing to say.
func (d *Document) Hover(offset int) (lines []string, name diag.Span) {
	r := d.reading()
	m, _ := r.at(offset)
	switch m.kind {
	case Machine:
		lines = append(comment(r.draft.Doc), fmt.Sprintf("machine %s // %d states, %d events", m.name, len(r.draft.Leaves), len(r.draft.Events)))
	case State:
		if s := r.state(m.name); s != nil {
			lines = r.describeState(s)
		}
	case Event:
		if e := r.event(m.name); e != nil {
			lines = r.describeEvent(e)
		} else if g := find(r.draft.Groups, func(g *machine.Group) bool { return g.Name == m.name }); g != nil {
			lines = append(comment(g.Doc), "group "+g.Name+" = "+list(machine.Names(g.Events)))
		}
	case Hook:
		if h := r.hook(m.name); h != nil {
			lines = append(comment(h.Doc), describeHook(h))
		}
	default:
	}
	return lines, m.span
}

func comment(doc string) (lines []string) {
	for line := range strings.Lines(doc) {
		lines = append(lines, strings.TrimSpace("// "+line))
	}
	return lines
}

func list(names []string) string { return strings.Join(names, ", ") }

func storedAs(name string, stored machine.Stored) string {
	if stored.As == name {
		return ""
	}
	return fmt.Sprintf(" as %q", stored.As)
}

func (r *reading) describeState(s *machine.State) []string {
	head := "state " + s.Name + storedAs(s.Name, s.Stored) + " {"
	if s.Final {
		head = "final " + head
	}
	lines := append(comment(s.Doc), head)
	for _, use := range s.Enter {
		lines = append(lines, "\tenter "+use.Hook.Name)
	}
	for _, use := range s.Exit {
		lines = append(lines, "\texit "+use.Hook.Name)
	}
	for _, t := range s.RunningTimeouts() {
		if t.Event != nil {
			lines = append(lines, "\t"+t.String())
		}
	}
	if !s.IsLeaf() {
		return append(lines, "\t// holds "+list(machine.Names(s.Children)), "}")
	}
	for _, decision := range r.draft.Decisions(s) {
		line := "\t" + r.spell(decision.Rule, list(machine.Names(decision.Events)))
		if rule := decision.Rule; rule != nil && rule.Holder != s {
			line += " // from " + rule.Holder.Name
		} else if rule != nil && rule.Otherwise {
			line += " // otherwise"
		}
		lines = append(lines, line)
	}
	return append(lines, "}")
}

func (r *reading) describeEvent(e *machine.Event) []string {
	lines := append(comment(e.Doc), "event "+e.Name+parameters(e.Params)+storedAs(e.Name, e.Stored), "")
	var rules []string
	states := map[string][]string{}
	for _, leaf := range r.draft.Leaves {
		rule := r.spell(leaf.Rules[e.Index], e.Name)
		if states[rule] = append(states[rule], leaf.Name); len(states[rule]) == 1 {
			rules = append(rules, rule)
		}
	}
	for _, rule := range rules {
		lines = append(lines, rule+" // in "+list(states[rule]))
	}
	return lines
}

func describeHook(h *machine.Hook) string {
	text := "do " + h.Name + parameters(h.Params)
	switch h.Kind {
	case machine.ChoiceHook:
		outcomes := make([]string, len(h.Outcomes))
		for i, o := range h.Outcomes {
			outcomes[i] = o.Name
		}
		return text + " // chooses " + diag.Join(outcomes, "or")
	case machine.StateHook:
		return h.Name + " // runs on entering or leaving a state"
	case machine.DurationHook:
		return h.Name + " // says how long a time-out is"
	default:
		return text
	}
}

func parameters(params []machine.Param) string {
	if len(params) == 0 {
		return ""
	}
	texts := make([]string, len(params))
	for i, p := range params {
		if texts[i] = p.Name; p.Type != nil {
			texts[i] += " " + p.Type.String()
		}
	}
	return "(" + list(texts) + ")"
}

// spell takes an arc's hook and targets from the text, since a draft's rule may lack them.
func (r *reading) spell(rule *machine.Rule, events string) string {
	if rule == nil {
		return "// undecided: " + events
	}
	arc := r.arcs[rule.Span]
	if arc == nil {
		return rule.Kind.String() + " " + events
	}
	text, arrow := "on "+events, " -> "
	if arc.Hook != nil {
		text += " do " + arc.Hook.Text
	}
	for _, target := range arc.Targets {
		text, arrow = text+arrow+target.Text, " | "
	}
	var outcomes []string
	for _, stmt := range arc.Body() {
		if o, ok := stmt.(*syntax.Outcome); ok {
			outcomes = append(outcomes, o.Name.Text+" -> "+o.Target.Text)
		}
	}
	if outcomes != nil {
		text += " { " + strings.Join(outcomes, "; ") + " }"
	}
	return text
}
