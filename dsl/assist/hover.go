package assist

import (
	"fmt"
	"slices"
	"strconv"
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
		lines = r.describeMachine()
	case State:
		if s := r.state(m.name); s != nil {
			lines = r.describeState(s)
		}
	case Event:
		if e := r.event(m.name); e != nil {
			lines = r.describeEvent(e)
		} else if g := r.group(m.name); g != nil {
			lines = append(comment(g.Doc), "group "+g.Name+" = "+list(machine.Names(g.Events)))
		}
	case Hook:
		if h := r.hook(m.name); h != nil {
			lines = append(comment(h.Doc), r.describeHook(h))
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

func (r *model) describeMachine() []string {
	root := r.draft.Root
	head := when(root.Parallel, parallel) + "machine " + r.draft.Name
	counts := fmt.Sprintf(" // %d states, %d events", len(r.draft.Leaves), len(r.draft.Events))
	if !root.Parallel {
		return append(comment(r.draft.Doc), head+counts)
	}
	return slices.Concat(comment(r.draft.Doc), []string{head + " {" + counts}, r.body(root), []string{"}"})
}

func (r *model) describeState(s *machine.State) []string {
	head := when(s.Final, final) + when(s.Parallel, parallel) + "state " + s.Name + storedAs(s.Name, s.Stored) + " {"
	if s.Parent.Parallel {
		head += " // a region of " + s.Parent.Name
	}
	return slices.Concat(comment(s.Doc), []string{head}, r.body(s), []string{"}"})
}

// body returns the indented lines between the braces of a state.
func (r *model) body(s *machine.State) []string {
	lines := visitLines(s)
	if s.IsSource() {
		lines = append(lines, r.decisionLines(s)...)
	}
	if !s.IsLeaf() {
		lines = append(lines, "// holds "+when(s.Parallel, "the regions ")+list(machine.Names(s.Children)))
	}
	for i := range lines {
		lines[i] = "\t" + lines[i]
	}
	return lines
}

// visitLines spells a state's own hooks, and the time-outs and jobs that run in it.
func visitLines(s *machine.State) (lines []string) {
	for _, list := range s.HookLists() {
		for _, use := range list.Uses {
			lines = append(lines, list.Keyword+" "+use.String())
		}
	}
	for _, t := range s.RunningTimeouts() {
		if t.Event != nil {
			lines = append(lines, t.String())
		}
	}
	for _, owner := range slices.Backward(s.InheritsFrom()) {
		for _, job := range owner.Jobs {
			lines = append(lines, job.String()+when(owner != s, " // from "+owner.Name))
		}
	}
	return lines
}

// decisionLines spells a source's rules. The guarded ones come first, as they do when an event is decided.
func (r *model) decisionLines(source *machine.State) []string {
	var guarded, rest []string
	for _, decision := range r.draft.Decisions(source) {
		rule := decision.Rule
		line := r.spell(rule, list(machine.Names(decision.Events)))
		if rule != nil && rule.Holder != source {
			line += " // from " + rule.Holder.Name
		} else if rule != nil && rule.Otherwise {
			line += " // otherwise"
		}
		if rule != nil && rule.If != nil && !rule.Always {
			guarded = append(guarded, line)
		} else {
			rest = append(rest, line)
		}
	}
	// Without regions, the undecided events are among the decisions.
	if r.missing[source.Span] != nil && r.draft.HasRegions() {
		missing := slices.DeleteFunc(slices.Clone(r.draft.Events), func(e *machine.Event) bool { return !r.isUndecided(source, e) })
		rest = append(rest, r.spell(nil, list(machine.Names(missing))))
	}
	return append(guarded, rest...)
}

func (r *model) describeEvent(e *machine.Event) []string {
	lines := append(comment(e.Doc), when(e.Internal, internal)+"event "+e.Name+parameters(e.Params)+storedAs(e.Name, e.Stored), "")
	var rules []string
	states := map[string][]string{}
	for _, source := range r.draft.Sources {
		chain := source.Chain(e)
		if r.isUndecided(source, e) {
			chain = append(slices.Clip(chain), nil)
		}
		for _, rule := range chain {
			text := r.spell(rule, e.Name)
			if states[text] == nil {
				rules = append(rules, text)
			}
			states[text] = append(states[text], source.Name)
		}
	}
	for _, rule := range rules {
		lines = append(lines, rule+" // in "+list(states[rule]))
	}
	return lines
}

func (r *model) describeHook(h *machine.Hook) string {
	call := h.Name + parameters(h.Params)
	switch {
	case h.Kind == machine.ChoiceHook:
		return "do " + call + " // chooses " + diag.Join(machine.Names(h.Outcomes), "or")
	case h.Kind == machine.StateHook:
		return call + " // runs on entering or leaving a state"
	case h.Kind == machine.DurationHook:
		return call + " // says how long a time-out is"
	case h.Kind == machine.GuardHook:
		return "if " + call + " // says whether a rule applies"
	case h.Kind == machine.JobHook:
		return "run " + call + " // a job that returns " + parameters(h.Results)
	case r.isBeforeHook(h):
		return call + " // runs before a step, and can refuse it"
	}
	return "do " + call
}

// isBeforeHook reports whether some `before` statement calls the hook.
func (r *model) isBeforeHook(h *machine.Hook) bool {
	return slices.ContainsFunc(r.draft.Scopes(), func(s *machine.State) bool {
		uses := slices.Concat(s.BeforeEnter, s.BeforeExit, s.BeforeEach)
		return slices.ContainsFunc(uses, func(use *machine.HookUse) bool { return use.Hook == h })
	})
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

// spell writes a rule as the language does. It takes the conditions, hook and targets from the text, since a draft's rule may lack them.
func (r *model) spell(rule *machine.Rule, events string) string {
	if rule == nil {
		return "// undecided: " + events
	}
	reason := when(rule.Reason != "", " "+strconv.Quote(rule.Reason))
	switch stmt := r.rules[rule.Span].(type) {
	case *syntax.On:
		return "on " + events + spellArc(&stmt.Arc, stmt.Body())
	case *syntax.Always:
		return "always" + spellArc(&stmt.Arc, stmt.Body())
	case *syntax.Decline:
		return stmt.Verb + " " + events + spellConditions(stmt.If) + reason
	}
	return rule.Kind.String() + " " + events + reason
}

func spellConditions(conditions []*syntax.Condition) string {
	texts := make([]string, len(conditions))
	for i, c := range conditions {
		texts[i] = c.String()
	}
	return when(len(texts) > 0, " if "+list(texts))
}

func spellArc(arc *syntax.Arc, block []syntax.Stmt) string {
	text := spellConditions(arc.If)
	if arc.Hook != nil {
		text += " do " + arc.Hook.String()
	}
	var targets, outcomes []string
	for _, target := range arc.Targets {
		targets = append(targets, target.String())
	}
	for _, stmt := range block {
		if o, ok := stmt.(*syntax.Outcome); ok {
			outcomes = append(outcomes, o.Name.Text+" -> "+o.Target.String())
		}
	}
	text += when(targets != nil, " -> "+strings.Join(targets, " | "))
	return text + when(outcomes != nil, " { "+strings.Join(outcomes, "; ")+" }")
}
