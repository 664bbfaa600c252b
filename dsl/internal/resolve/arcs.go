package resolve

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// arcStatement is an on or always statement.
type arcStatement struct {
	*syntax.Node
	*syntax.Arc
	// head is the start of the statement, as a message should suggest it: "on Event" or "always".
	head string
}

func (r *ruleReader) readOn(in *scope, stmt *syntax.On) {
	rule := r.addRule(in, &stmt.Node, machine.Single, stmt.Events, stmt.If)
	r.readArc(rule, arcStatement{&stmt.Node, &stmt.Arc, "on " + stmt.Events[0].Text})
}

func (r *ruleReader) readAlways(in *scope, stmt *syntax.Always) {
	rule := &machine.Rule{Kind: machine.Single, Span: stmt.Span, Doc: stmt.Doc, Holder: in.state, Always: true}
	r.readConditions(rule, stmt.If)
	r.readArc(rule, arcStatement{&stmt.Node, &stmt.Arc, "always"})
	for _, target := range rule.Targets {
		if target.Kind == machine.Refuse {
			r.report.Add(diag.InvalidArc, target.Span, "an always rule has no event to reject").
				Suggest("decide with a guard instead: `always if Guard -> State`")
		}
	}
	if rule.If == nil && in.always != nil {
		r.report.limitFindings(stmt.Span)
		if !r.report.isFull() {
			r.report.Add(diag.DuplicatePair, stmt.Span, "%s has a second `always` without a guard", in.state.Describe()).
				See(in.always.Span, "the first").Suggest("remove one, or give it a guard: `always if Guard -> State`")
		}
		return
	}
	if rule.If == nil {
		in.always = rule
	}
	// Like a rule for one event, it costs each leaf that inherits it.
	r.report.countRuleEvents(stmt.Span, 1)
	if !r.report.overLimit {
		in.state.OwnRules = append(in.state.OwnRules, rule)
	}
}

// readArc sets a rule's targets, and then its hook.
func (r *ruleReader) readArc(rule *machine.Rule, stmt arcStatement) {
	malformed := r.reportMalformed(stmt)
	if malformed != nil {
		return
	}
	sig := signature{kind: machine.ArcHook}
	outcomes := outcomesOf(stmt)
	switch {
	case outcomes != nil || stmt.Block != nil:
		rule.Kind = machine.Multiple
		sig = r.readOutcomes(stmt, outcomes, rule)
	case len(stmt.Targets) == 1:
		rule.Targets = []machine.Target{r.states.target(stmt.Targets[0])}
	default:
		rule.Targets = []machine.Target{{Kind: machine.Stay}}
	}
	if stmt.Hook == nil {
		return
	}
	var hook *knownHook
	rule.Call, hook = r.calls.bind(stmt.Hook, rule, sig)
	if hook != nil && rule.Kind == machine.Multiple {
		rule.Targets = hook.inOrder(sig.outcomes, rule.Targets)
	}
}

// reportMalformed reports a combination of parts that parses but means nothing. It returns the finding, or nil.
func (r *ruleReader) reportMalformed(stmt arcStatement) *diag.Diagnostic {
	targets := stmt.Targets
	event, isOn := strings.CutPrefix(stmt.head, "on ")
	switch {
	case stmt.Block != nil && len(targets) > 0:
		return r.report.Add(diag.InvalidArc, stmt.Block.Open, "this arc has both -> and a block of outcomes").
			Suggest("keep one: `do Hook -> A | B` or `do Hook { outcome -> A }`")
	case stmt.Hook == nil && (stmt.Block != nil || len(targets) > 1):
		return r.report.Add(diag.InvalidArc, stmt.Span, "this arc has outcomes but no hook to choose between them").
			Suggest("name one: `%s do Hook`", stmt.head)
	case stmt.Block != nil && len(stmt.Block.Stmts) == 0:
		return r.report.Add(diag.InvalidArc, stmt.Block.Open, "this arc lists no outcomes").
			Suggest("add lines such as `done -> State`, or remove the braces to run the hook and stay")
	case !isOn && stmt.Block == nil && len(targets) == 0:
		return r.report.Add(diag.InvalidArc, stmt.Span, "this always rule has no target").
			Suggest("end it with `-> State`; `-> stay` repeats a hook for as long as its guard holds")
	case stmt.Hook == nil && len(targets) == 0:
		return r.report.Add(diag.InvalidArc, stmt.Span, "this arc has no hook and no target").
			Suggest("write `on %s -> State`, `on %[1]s do Hook` or `ignore %[1]s`", event)
	case isOn && len(targets) == 1 && targets[0].IsName() && targets[0].Name().Text == syntax.Reject:
		d := r.report.Add(diag.InvalidArc, targets[0].Span(), "`reject` can be one outcome of several, but not an arc's only target")
		if stmt.If != nil {
			return d.Suggest("write `reject %s if %s`", event, stmt.If[0])
		}
		return d.Suggest("write `reject %s`, or let a hook choose: `on %[1]s do Hook -> State | reject`", event)
	}
	return nil
}

// outcomesOf returns the outcomes of a block, or those that `-> A | B` stands for.
func outcomesOf(stmt arcStatement) (outcomes []*syntax.Outcome) {
	for _, inner := range stmt.Body() {
		if outcome, ok := inner.(*syntax.Outcome); ok {
			outcomes = append(outcomes, outcome)
		}
	}
	if len(stmt.Targets) > 1 {
		for _, target := range stmt.Targets {
			outcomes = append(outcomes, &syntax.Outcome{Name: target.Name(), Target: target})
		}
	}
	return outcomes
}

// readOutcomes sets the rule's targets, and returns the signature of a hook that chooses between them.
func (r *ruleReader) readOutcomes(stmt arcStatement, outcomes []*syntax.Outcome, rule *machine.Rule) signature {
	sig := signature{kind: machine.ChoiceHook}
	names := make([]syntax.Name, len(outcomes))
	for i, outcome := range outcomes {
		target := r.states.target(outcome.Target)
		names[i] = outcome.Name
		rule.Targets = append(rule.Targets, target)
		sig.outcomes = append(sig.outcomes, machine.Decl{Name: outcome.Name.Text, Span: outcome.Name.Span, Doc: outcome.Doc})
		// In `-> A | B` a target names its outcome, so a misspelt one must not also count as a wrong outcome.
		if stmt.Block == nil && target.Kind == machine.ToState && target.Places == nil {
			sig.hasErrors = true
		}
	}
	before := len(*r.report.List)
	unique := r.report.withoutRepeats("outcome", names)
	for _, d := range (*r.report.List)[before:] {
		if stmt.Block == nil && d.Code == diag.DuplicateName {
			d.Suggest("remove one, or name the outcomes in a block: `{ first -> State; second -> State }`")
		}
	}
	if len(unique) < len(names) || len(outcomes) < len(stmt.Body()) {
		sig.hasErrors = true
	}
	return sig
}
