package resolve

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// ruleReader reads what stands in the machine and in its states, once all names are declared.
type ruleReader struct {
	report  *reporter
	states  *stateTable
	events  *eventTable
	hooks   *hookTable
	gaps    *Gaps
	calls   *callBinder
	pending *PendingHooks
}

// scope is the state, or the machine's root, whose statements are being read.
type scope struct {
	state *machine.State
	// decidedBy has the name in a rule of this scope that decides each event.
	decidedBy map[*machine.Event]*syntax.Name
	// otherwise and always are the scope's one such rule without a guard, or nil.
	otherwise, always *machine.Rule
	// hookUses has where each call of a state hook first stands.
	hookUses map[hookUseKey]diag.Span
}

// readRules fills in m.Hooks, and the OwnRules, hooks, jobs and time-outs of each state.
// It goes through the file from the top, so that a hook's first use sets its signature.
func readRules(tree *syntax.Machine, m *machine.Machine, states *stateTable, events *eventTable, gaps *Gaps, report *reporter) *PendingHooks {
	hooks := &hookTable{report: report, m: m, states: states, byName: map[string]*knownHook{}}
	r := &ruleReader{
		report: report, states: states, events: events, gaps: gaps, hooks: hooks,
		calls:   &callBinder{report: report, hooks: hooks, paramTypes: map[*machine.Event]map[string]*machine.Type{}},
		pending: &PendingHooks{m: m, report: report, hooks: hooks, gaps: gaps},
	}
	r.readBody(m.Root, tree.Body())
	return r.pending
}

func (r *ruleReader) readBody(state *machine.State, body []syntax.Stmt) {
	in := &scope{state: state, decidedBy: make(map[*machine.Event]*syntax.Name, len(body))}
	for _, stmt := range body {
		r.readStatement(in, stmt)
	}
	checkSelfTargets(state, r.report)
}

// readStatement has a case for each statement that can stand in a machine or a state.
func (r *ruleReader) readStatement(in *scope, stmt syntax.Stmt) {
	switch stmt := stmt.(type) {
	case *syntax.State:
		r.readBody(r.states.of(stmt), stmt.Body())
	case *syntax.On:
		r.readOn(in, stmt)
	case *syntax.Always:
		r.readAlways(in, stmt)
	case *syntax.Decline:
		r.readDecline(in, stmt)
	case *syntax.Otherwise:
		r.readOtherwise(in, stmt)
	case *syntax.StateHook:
		r.readStateHook(in, stmt)
	case *syntax.BeforeEach:
		r.addHookUse(in, &in.state.BeforeEach, &stmt.Node, &stmt.Hook, onEachArc, machine.ArcHook)
	case *syntax.Run:
		r.readJob(in, stmt)
	case *syntax.After:
		r.readTimeout(in, stmt)
	case *syntax.Events, *syntax.Group, *syntax.Initial, *syntax.Bad:
		// The tables of events and states have dealt with these.
	default:
		panic(fmt.Sprintf("%T has no check: add a case to readStatement in dsl/internal/resolve/rules.go", stmt))
	}
}

// declineKinds gives the meaning of each keyword that starts a rule without an arc.
var declineKinds = map[string]machine.RuleKind{syntax.Ignore: machine.Ignore, syntax.Reject: machine.Reject, syntax.Defer: machine.Defer}

func (r *ruleReader) readDecline(in *scope, stmt *syntax.Decline) {
	rule := r.addRule(in, &stmt.Node, declineKinds[stmt.Verb], stmt.Events, stmt.If)
	r.readReason(rule, stmt.Reason)
	if rule.Kind == machine.Defer && in.state.Final {
		r.report.Add(diag.Misplaced, stmt.Span, "final state %s cannot defer: the machine may end there, and the event would be lost", in.state.Name).
			Suggest("write `reject` or `ignore` in place of `defer`")
	}
}

func (r *ruleReader) readReason(rule *machine.Rule, reason *syntax.Text) {
	switch {
	case reason == nil:
	case rule.Kind != machine.Reject:
		r.report.Add(diag.Misplaced, reason.Span, "only `reject` takes a reason, since `%s` gives the sender no error", rule.Kind).
			Suggest("make the text a comment, with //")
	case len(reason.Value) > limit.ReasonLength:
		r.report.Add(diag.Limit, reason.Span, "this reason is too long: the limit is 1,024 bytes").Suggest("shorten it")
	default:
		rule.Reason = reason.Value
	}
}

// addRule makes a rule for the named events. An unguarded one gets only those that the scope has not decided yet.
func (r *ruleReader) addRule(in *scope, node *syntax.Node, kind machine.RuleKind, names []syntax.Name, conditions []*syntax.Condition) *machine.Rule {
	rule := &machine.Rule{Kind: kind, Span: node.Span, Doc: node.Doc, Holder: in.state}
	deciding := in
	if conditions != nil {
		// Any number of guarded rules may name an event, so each is checked only against itself.
		deciding = &scope{state: in.state, decidedBy: map[*machine.Event]*syntax.Name{}}
	}
	for i := range names {
		r.decide(deciding, rule, &names[i])
	}
	r.readConditions(rule, conditions)
	// A faulty file can hold millions of rules that decide nothing, and every leaf would go through them.
	if len(rule.Events) > 0 {
		in.state.OwnRules = append(in.state.OwnRules, rule)
	}
	return rule
}

// readConditions sets rule.If. After a mistake the rule is still guarded, though it may have no conditions.
func (r *ruleReader) readConditions(rule *machine.Rule, conditions []*syntax.Condition) {
	if conditions == nil {
		return
	}
	rule.If = machine.Conditions{}
	if len(conditions) > limit.Conditions {
		r.report.Add(diag.Limit, rule.Span, "this rule has too many conditions: the limit is %d", limit.Conditions).
			Suggest("let one guard do the work of several")
		return
	}
	for _, c := range conditions {
		condition := machine.Condition{Not: c.Not}
		if c.In != nil {
			condition.In = r.states.lookUp(*c.In)
		} else {
			condition.Call, _ = r.calls.bind(c.Guard, rule, signature{kind: machine.GuardHook})
		}
		if condition.In != nil || condition.Hook != nil {
			rule.If = append(rule.If, condition)
		}
	}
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
		Suggest("remove one; to choose between targets, write `on %s if Guard -> A` or `on %[1]s do Hook -> A | B`", events[0].Name)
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
		in.otherwise = &machine.Rule{Kind: machine.Ignore, Span: stmt.Span, Doc: stmt.Doc, Holder: in.state, Otherwise: true}
		if stmt.Reject {
			in.otherwise.Kind = machine.Reject
		}
		r.readReason(in.otherwise, stmt.Reason)
		in.state.OwnRules = append(in.state.OwnRules, in.otherwise)
	}
}
