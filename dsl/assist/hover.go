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
	r := d.model()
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

func (r *model) describeState(s *machine.State) []string {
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
		rule := decision.Rule
		if rule != nil && rule.Holder != s {
			line += " // from " + rule.Holder.Name
		} else if rule != nil && rule.Otherwise {
			line += " // otherwise"
		}
		lines = append(lines, line)
	}
	return append(lines, "}")
}

func (r *model) describeEvent(e *machine.Event) []string {
	lines := append(comment(e.Doc), "event "+e.Name+parameters(e.Params)+storedAs(e.Name, e.Stored), "")
	var rules []string
	states := map[string][]string{}
	for _, leaf := range r.draft.Leaves {
		rule := r.spell(leaf.Rules[e.Index], e.Name)
		states[rule] = append(states[rule], leaf.Name)
		if len(states[rule]) == 1 {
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
		return text + " // chooses " + diag.Join(machine.Names(h.Outcomes), "or")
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
		texts[i] = p.Name
		if p.Type != nil {
			texts[i] += " " + p.Type.String()
		}
	}
	return "(" + list(texts) + ")"
}

// spell writes a rule as the language does. It takes an arc's hook and targets from the text, since a draft's rule may lack them.
func (r *model) spell(rule *machine.Rule, events string) string {
	if rule == nil {
		return "// undecided: " + events
	}
	arc := r.arcs[rule.Span]
	if arc == nil {
		return rule.Kind.String() + " " + events
	}
	text := "on " + events
	if arc.Hook != nil {
		text += " do " + arc.Hook.Name.Text
	}
	separator := " -> "
	for _, target := range arc.Targets {
		text += separator + target.String()
		separator = " | "
	}
	var outcomes []string
	for _, stmt := range arc.Body() {
		if o, ok := stmt.(*syntax.Outcome); ok {
			outcomes = append(outcomes, o.Name.Text+" -> "+o.Target.String())
		}
	}
	if outcomes != nil {
		text += " { " + strings.Join(outcomes, "; ") + " }"
	}
	return text
}
