package resolve

import (
	"fmt"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// ruleReader reads what stands in the machine and in its states, once all names are declared.
type ruleReader struct {
	report *reporter
	states *stateTable
	events *eventTable
	hooks  *hookTable
	gaps   *Gaps
	// paramTypes has the types of an event's parameters by name, once an arc has needed them.
	paramTypes map[*machine.Event]map[string]*machine.Type
}

// scope is the state, or the machine's root, whose statements are being read.
type scope struct {
	state *machine.State
	// decidedBy has the name in a rule of this scope that decides each event.
	decidedBy map[*machine.Event]*syntax.Name
	otherwise *machine.Rule
}

// readRules fills in m.Hooks, and the OwnRules, hooks and time-outs of each state.
// It goes through the file from the top, so that a hook's first use sets its signature.
func readRules(tree *syntax.Machine, m *machine.Machine, states *stateTable, events *eventTable, gaps *Gaps, report *reporter) {
	r := &ruleReader{
		report: report, states: states, events: events, gaps: gaps,
		hooks:      &hookTable{report: report, m: m, states: states, byName: map[string]*knownHook{}},
		paramTypes: map[*machine.Event]map[string]*machine.Type{},
	}
	r.readBody(m.Root, tree.Body())
}

func (r *ruleReader) readBody(state *machine.State, body []syntax.Stmt) {
	in := &scope{state: state, decidedBy: make(map[*machine.Event]*syntax.Name, len(body))}
	for _, stmt := range body {
		r.readStatement(in, stmt)
	}
}

// readStatement has a case for each statement that can stand in a machine or a state.
func (r *ruleReader) readStatement(in *scope, stmt syntax.Stmt) {
	switch stmt := stmt.(type) {
	case *syntax.State:
		r.readBody(r.states.of(stmt), stmt.Body())
	case *syntax.On:
		r.readArc(in, stmt)
	case *syntax.Decline:
		r.addRule(in, &stmt.Node, declineKind(stmt.Reject), stmt.Events)
	case *syntax.Otherwise:
		r.readOtherwise(in, stmt)
	case *syntax.StateHook:
		r.readStateHook(in, stmt)
	case *syntax.After:
		r.readTimeout(in, stmt)
	case *syntax.Events, *syntax.Group, *syntax.Initial, *syntax.Bad:
		// The tables of events and states have dealt with these.
	default:
		panic(fmt.Sprintf("%T has no check: add a case to readStatement in dsl/internal/resolve/rules.go", stmt))
	}
}

func declineKind(reject bool) machine.RuleKind {
	if reject {
		return machine.Reject
	}
	return machine.Ignore
}

// addRule makes a rule for those of the named events that the scope has not decided yet.
func (r *ruleReader) addRule(in *scope, node *syntax.Node, kind machine.RuleKind, names []syntax.Name) *machine.Rule {
	rule := &machine.Rule{Kind: kind, Span: node.Span, Doc: node.Doc, Holder: in.state}
	for i := range names {
		r.decide(in, rule, &names[i])
	}
	// A faulty file can hold millions of rules that decide nothing, and every leaf would go through them.
	if len(rule.Events) > 0 {
		in.state.OwnRules = append(in.state.OwnRules, rule)
	}
	return rule
}

// decide gives the events that one name stands for to the rule.
func (r *ruleReader) decide(in *scope, rule *machine.Rule, name *syntax.Name) {
	set := r.events.find(name.Text)
	if set == nil {
		r.unknownEventInRule(in, *name)
		return
	}
	r.report.countRuleEvents(name.Span, len(set.events))
	if r.report.overLimit {
		return
	}
	if set.hasErrors {
		r.gaps.markErrors(in.state)
	}
	var twice []*machine.Event
	for _, e := range set.events {
		if in.decidedBy[e] != nil {
			twice = append(twice, e)
			continue
		}
		in.decidedBy[e] = name
		rule.Events = append(rule.Events, e)
	}
	if len(twice) > 0 {
		r.reportTwice(in, name, twice)
	}
}

// unknownEventInRule reports the name, and notes which events the rule may have been meant to decide.
func (r *ruleReader) unknownEventInRule(in *scope, name syntax.Name) {
	meant := r.events.reportUnknown(name, r.states.has(name.Text))
	if r.report.inBadStatement(name.Text) {
		r.gaps.markErrors(in.state)
	}
	if meant == nil {
		return
	}
	r.report.countRuleEvents(name.Span, len(meant.events))
	if !r.report.overLimit {
		r.gaps.markMisspelt(in.state, meant.events)
	}
}

func (r *ruleReader) reportTwice(in *scope, name *syntax.Name, events []*machine.Event) {
	r.report.limitFindings(name.Span)
	if r.report.isFull() {
		return
	}
	first := in.decidedBy[events[0]]
	d := r.report.Add(diag.DuplicatePair, name.Span, "%s decides %s twice: here and on line %d",
		in.state.Describe(), diag.Join(machine.Names(events), "and"), first.Span.Start.Line).
		See(first.Span, "first here").
		Suggest("remove one; to choose between targets, write `on %s do Hook -> A | B`", events[0].Name)
	for _, via := range []*syntax.Name{first, name} {
		if via.Text != events[0].Name {
			d.Suggest("remove one; group %.128s includes %s", via.Text, events[0].Name)
		}
	}
}

func (r *ruleReader) readOtherwise(in *scope, stmt *syntax.Otherwise) {
	switch {
	case !in.state.IsLeaf():
		r.gaps.markErrors(in.state)
		r.report.Add(diag.Misplaced, stmt.Span, "`otherwise` cannot stand in %s, which has states inside", in.state.Describe()).
			Suggest("put it in each state inside that needs it, or name the events: `reject A, B`")
	case in.otherwise != nil:
		r.report.Add(diag.DuplicatePair, stmt.Span, "%s has a second `otherwise`", in.state.Describe()).
			See(in.otherwise.Span, "the first").Suggest("remove one")
	default:
		in.otherwise = &machine.Rule{Kind: declineKind(stmt.Reject), Span: stmt.Span, Doc: stmt.Doc, Holder: in.state, Otherwise: true}
		in.state.OwnRules = append(in.state.OwnRules, in.otherwise)
	}
}

func (r *ruleReader) readStateHook(in *scope, stmt *syntax.StateHook) {
	uses := &in.state.Enter
	if stmt.Exit {
		uses = &in.state.Exit
	}
	hook := r.hooks.use(stmt.Hook, signature{kind: machine.StateHook}).Hook
	for _, use := range *uses {
		if use.Hook == hook {
			r.report.duplicate("hook", stmt.Hook, use.Span).Suggest("remove one")
			return
		}
	}
	*uses = append(*uses, machine.HookUse{Hook: hook, Span: stmt.Span, Doc: stmt.Doc})
}

func (r *ruleReader) readTimeout(in *scope, stmt *syntax.After) {
	t := &machine.Timeout{Span: stmt.Span, Doc: stmt.Doc}
	if stmt.Hook != nil {
		t.Hook = r.hooks.use(*stmt.Hook, signature{kind: machine.DurationHook}).Hook
	} else {
		t.Duration = r.duration(stmt.Duration)
	}
	set := r.events.find(stmt.Event.Text)
	switch {
	case set == nil:
		r.events.reportUnknown(stmt.Event, r.states.has(stmt.Event.Text))
	case set.group != nil:
		r.report.Add(diag.UnknownName, stmt.Event.Span, "a time-out fires one event, and %s is a group", stmt.Event.Text).
			Suggest("name one of its events")
	case len(set.events[0].Params) > 0:
		r.report.Add(diag.TimeoutPayload, stmt.Event.Span, "a time-out cannot fire %s, which needs a payload", stmt.Event.Text).
			See(set.span, "declared here").Suggest("declare an event without parameters for the time-out")
	default:
		t.Event = set.events[0]
		in.state.Timeouts = append(in.state.Timeouts, t)
	}
}

func (r *ruleReader) duration(number *syntax.Number) time.Duration {
	d, err := time.ParseDuration(number.Text)
	switch {
	case err != nil && strings.Trim(number.Text, "0123456789.") == "":
		r.report.Add(diag.InvalidDuration, number.Span, "%s has no unit", number.Text).Suggest("write %ss for seconds, or use ms, m or h", number.Text)
	case err != nil:
		r.report.Add(diag.InvalidDuration, number.Span, "%s is not a duration that Go can hold", number.Text).
			Suggest("use the units ms, s, m and h, as in 500ms or 1h30m; a day is 24h")
	case d <= 0:
		r.report.Add(diag.InvalidDuration, number.Span, "a time-out must be longer than zero").
			Suggest("to go on at once, raise the event from an enter hook")
	}
	return d
}
