package resolve

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// readArc reads an `on` statement: its events, its targets, and then its hook.
func (r *ruleReader) readArc(in *scope, stmt *syntax.On) {
	rule := r.addRule(in, &stmt.Node, machine.Single, stmt.Events)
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
	if stmt.Hook != nil {
		r.readArcHook(stmt, rule, sig)
	}
}

// readArcHook sets the rule's hook, and checks that each of the rule's events passes it the same types.
func (r *ruleReader) readArcHook(stmt *syntax.On, rule *machine.Rule, sig signature) {
	if stmt.HasArgs {
		rule.Args = []string{}
		for _, arg := range r.report.withoutRepeats("argument", stmt.Args) {
			rule.Args = append(rule.Args, arg.Text)
		}
		sig.hasErrors = sig.hasErrors || len(rule.Args) < len(stmt.Args)
	}
	var hook *knownHook
	for _, e := range rule.Events {
		if hook != nil && r.passesTypes(rule, e, sig.params) {
			continue
		}
		params, ok := r.passedParams(rule, stmt, e)
		if !ok || sig.hasErrors {
			return
		}
		sig.params = params
		sig.event = e
		hook = r.hooks.use(*stmt.Hook, sig)
		rule.Hook = hook.Hook
		if hook.hasConflict {
			return
		}
	}
	// There is no hook if all of the rule's events have been reported.
	if hook != nil && rule.Kind == machine.Multiple {
		rule.Targets = hook.inOrder(sig.outcomes, rule.Targets)
	}
}

// reportMalformed reports a combination of parts that parses but means nothing. It returns the finding, or nil.
func (r *ruleReader) reportMalformed(stmt *syntax.On) *diag.Diagnostic {
	event := stmt.Events[0].Text
	targets := stmt.Targets
	switch {
	case stmt.Block != nil && len(targets) > 0:
		return r.report.Add(diag.InvalidArc, stmt.Block.Open, "this arc has both -> and a block of outcomes").
			Suggest("keep one: `do Hook -> A | B` or `do Hook { outcome -> A }`")
	case stmt.Hook == nil && (stmt.Block != nil || len(targets) > 1):
		return r.report.Add(diag.InvalidArc, stmt.Span, "this arc has outcomes but no hook to choose between them").
			Suggest("name one: `on %s do Hook`", event)
	case stmt.Block != nil && len(stmt.Block.Stmts) == 0:
		return r.report.Add(diag.InvalidArc, stmt.Block.Open, "this arc lists no outcomes").
			Suggest("add lines such as `done -> State`, or remove the braces to run the hook and stay")
	case stmt.Hook == nil && len(targets) == 0:
		return r.report.Add(diag.InvalidArc, stmt.Span, "this arc has no hook and no target").
			Suggest("write `on %s -> State`, `on %[1]s do Hook` or `ignore %[1]s`", event)
	case len(targets) == 1 && targets[0].Text == syntax.Reject:
		return r.report.Add(diag.InvalidArc, targets[0].Span, "`reject` can be one outcome of several, but not an arc's only target").
			Suggest("write `reject %s`, or let a hook choose: `on %[1]s do Hook -> State | reject`", event)
	}
	return nil
}

// outcomesOf returns the outcomes of a block, or those that `-> A | B` stands for.
func outcomesOf(stmt *syntax.On) (outcomes []*syntax.Outcome) {
	for _, inner := range stmt.Body() {
		if outcome, ok := inner.(*syntax.Outcome); ok {
			outcomes = append(outcomes, outcome)
		}
	}
	if len(stmt.Targets) > 1 {
		for _, target := range stmt.Targets {
			outcomes = append(outcomes, &syntax.Outcome{Name: target, Target: target})
		}
	}
	return outcomes
}

// readOutcomes sets the rule's targets, and returns the signature of a hook that chooses between them.
func (r *ruleReader) readOutcomes(stmt *syntax.On, outcomes []*syntax.Outcome, rule *machine.Rule) signature {
	sig := signature{kind: machine.ChoiceHook}
	names := make([]syntax.Name, len(outcomes))
	for i, outcome := range outcomes {
		target := r.states.target(outcome.Target)
		names[i] = outcome.Name
		rule.Targets = append(rule.Targets, target)
		sig.outcomes = append(sig.outcomes, machine.Decl{Name: outcome.Name.Text, Span: outcome.Name.Span, Doc: outcome.Doc})
		// In `-> A | B` a target names its outcome, so a misspelt one must not also count as a wrong outcome.
		if stmt.Block == nil && target == (machine.Target{}) {
			sig.hasErrors = true
		}
	}
	unique := r.report.withoutRepeats("outcome", names)
	if len(unique) < len(names) || len(outcomes) < len(stmt.Body()) {
		sig.hasErrors = true
	}
	return sig
}

// passesTypes reports whether the rule's hook gets the types of want from an event.
// It runs for each event of each rule, so unlike passedParams it neither searches nor builds a list.
func (r *ruleReader) passesTypes(rule *machine.Rule, e *machine.Event, want []machine.Param) bool {
	if rule.Args == nil {
		return slices.EqualFunc(e.Params, want, sameType)
	}
	types := r.paramTypes[e]
	if types == nil {
		types = make(map[string]*machine.Type, len(e.Params))
		for _, p := range slices.Backward(e.Params) {
			types[p.Name] = p.Type
		}
		r.paramTypes[e] = types
	}
	return slices.EqualFunc(rule.Args, want, func(arg string, p machine.Param) bool { return types[arg] == p.Type })
}

// passedParams returns the parameters that the rule's hook gets from one event. After a mistake, ok is false.
func (r *ruleReader) passedParams(rule *machine.Rule, stmt *syntax.On, e *machine.Event) (params []machine.Param, ok bool) {
	if slices.ContainsFunc(e.Params, func(p machine.Param) bool { return p.Type == nil }) {
		return nil, false
	}
	for arg, i := range rule.Passed(e) {
		if i < 0 {
			r.reportUnknownParam(stmt.Args[arg], stmt.Hook.Text, e)
			return nil, false
		}
		params = append(params, e.Params[i])
	}
	return params, true
}

func (r *ruleReader) reportUnknownParam(arg syntax.Name, hook string, e *machine.Event) {
	var names []string
	for _, p := range e.Params {
		names = append(names, p.Name)
	}
	d := r.report.Add(diag.UnknownName, arg.Span, "event %s has no parameter %s", e.Name, arg.Text).See(e.Span, "declared here")
	if closest := diag.Closest(arg.Text, names); closest != "" {
		d.Message += "; did you mean " + closest + "?"
	}
	if len(names) == 0 {
		d.Suggest("pass nothing, with `%s()`, or give %s that parameter", hook, e.Name)
	} else {
		d.Suggest("pass %s, or give %s that parameter", diag.Join(names, "or"), e.Name)
	}
}
