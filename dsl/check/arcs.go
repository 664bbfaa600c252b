package check

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

func (c *checker) readArc(l *level, stmt *syntax.On) {
	rule := c.newRule(l, &stmt.Node, machine.Single)
	events := c.decide(l, rule, stmt.Events)
	if !c.wellFormed(stmt) {
		return
	}
	sig := signature{kind: machine.ArcHook}
	switch outcomes := outcomesOf(stmt); {
	case outcomes != nil || stmt.Block != nil:
		rule.Kind, sig.kind = machine.Multiple, machine.ChoiceHook
		c.readOutcomes(stmt, outcomes, rule, &sig)
	case len(stmt.Targets) == 1:
		rule.Targets = []machine.Target{c.target(stmt.Targets[0])}
	default:
		rule.Targets = []machine.Target{{Kind: machine.Stay}}
	}
	if stmt.Hook == nil {
		return
	}
	if stmt.HasArgs {
		rule.Args = []string{}
		for _, arg := range c.repeats("argument", stmt.Args) {
			rule.Args = append(rule.Args, arg.Text)
		}
		sig.murky = sig.murky || len(rule.Args) < len(stmt.Args)
	}
	// What an event that is already reported passes is not known.
	sig.murky = sig.murky || len(events) == 0
	for _, e := range events {
		if sig.event != nil && c.passesTypes(rule, e, sig.params) {
			continue
		}
		params, ok := c.passed(rule, stmt, e)
		if sig.murky = sig.murky || !ok; sig.murky {
			break
		}
		sig.params, sig.event = params, e
		if rule.Hook = c.useHook(*stmt.Hook, sig); c.hooks[stmt.Hook.Text].disputed {
			return
		}
	}
	if !sig.murky && rule.Kind == machine.Multiple {
		rule.Targets = c.hooks[stmt.Hook.Text].inOrder(sig.outcomes, rule.Targets)
	}
}

// wellFormed reports combinations that parse but mean nothing.
func (c *checker) wellFormed(stmt *syntax.On) bool {
	event := stmt.Events[0].Text
	switch targets := stmt.Targets; {
	case stmt.Block != nil && len(targets) > 0:
		c.found.Add(diag.InvalidArc, stmt.Block.Open, "this arc has both -> and a block of outcomes").
			Suggest("keep one: `do Hook -> A | B` or `do Hook { outcome -> A }`")
	case stmt.Hook == nil && (stmt.Block != nil || len(targets) > 1):
		c.found.Add(diag.InvalidArc, stmt.Span, "this arc has outcomes but no hook to choose between them").
			Suggest("name one: `on %s do Hook`", event)
	case stmt.Block != nil && len(stmt.Block.Stmts) == 0:
		c.found.Add(diag.InvalidArc, stmt.Block.Open, "this arc lists no outcomes").
			Suggest("add lines such as `done -> State`, or remove the braces to run the hook and stay")
	case stmt.Hook == nil && len(targets) == 0:
		c.found.Add(diag.InvalidArc, stmt.Span, "this arc has no hook and no target").
			Suggest("write `on %s -> State`, `on %[1]s do Hook` or `ignore %[1]s`", event)
	case len(targets) == 1 && targets[0].Text == "reject":
		c.found.Add(diag.InvalidArc, targets[0].Span, "`reject` can be one outcome of several, but not an arc's only target").
			Suggest("write `reject %s`, or let a hook choose: `on %[1]s do Hook -> State | reject`", event)
	default:
		return true
	}
	return false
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

func (c *checker) readOutcomes(stmt *syntax.On, outcomes []*syntax.Outcome, rule *machine.Rule, sig *signature) {
	names := make([]syntax.Name, len(outcomes))
	for i, outcome := range outcomes {
		target := c.target(outcome.Target)
		names[i], rule.Targets = outcome.Name, append(rule.Targets, target)
		sig.outcomes = append(sig.outcomes, machine.Decl{Name: outcome.Name.Text, Span: outcome.Name.Span, Doc: outcome.Doc})
		// A misspelt target must not also count as a wrong outcome.
		sig.murky = sig.murky || stmt.Block == nil && target == machine.Target{}
	}
	sig.murky = len(c.repeats("outcome", names)) < len(names) || sig.murky || len(outcomes) < len(stmt.Body())
}

func (c *checker) target(name syntax.Name) machine.Target {
	if kind, ok := targetKeywords[name.Text]; ok {
		return machine.Target{Kind: kind}
	}
	if name.Text == "ignore" && c.states[name.Text] == nil {
		c.found.Add(diag.InvalidArc, name.Span, "`ignore` is not a target").Suggest("write `stay` here, or `ignore Event` in place of the arc")
		return machine.Target{}
	}
	return machine.Target{State: c.lookUpState(name)}
}

// passesTypes reports whether the rule's hook gets the types of want from an event.
// It runs for each event of each rule, so unlike passed it neither searches nor builds a list.
func (c *checker) passesTypes(rule *machine.Rule, e *machine.Event, want []machine.Param) bool {
	if rule.Args == nil {
		return slices.EqualFunc(e.Params, want, sameType)
	}
	types := c.paramTypes[e]
	if types == nil {
		types = make(map[string]*machine.Type, len(e.Params))
		for _, p := range slices.Backward(e.Params) {
			types[p.Name] = p.Type
		}
		c.paramTypes[e] = types
	}
	return slices.EqualFunc(rule.Args, want, func(arg string, p machine.Param) bool { return types[arg] == p.Type })
}

// passed returns the parameters that the rule's hook gets from one event.
func (c *checker) passed(rule *machine.Rule, stmt *syntax.On, e *machine.Event) (params []machine.Param, ok bool) {
	if slices.ContainsFunc(e.Params, func(p machine.Param) bool { return p.Type == nil }) {
		return nil, false
	}
	for arg, i := range rule.Passed(e) {
		if i < 0 {
			c.unknownParam(stmt.Args[arg], stmt.Hook.Text, e)
			return nil, false
		}
		params = append(params, e.Params[i])
	}
	return params, true
}

func (c *checker) unknownParam(arg syntax.Name, hook string, e *machine.Event) {
	var names []string
	for _, p := range e.Params {
		names = append(names, p.Name)
	}
	d := c.found.Add(diag.UnknownName, arg.Span, "event %s has no parameter %s", e.Name, arg.Text).See(e.Span, "declared here")
	if closest := diag.Closest(arg.Text, names); closest != "" {
		d.Message += "; did you mean " + closest + "?"
	}
	if len(names) == 0 {
		d.Suggest("pass nothing, with `%s()`, or give %s that parameter", hook, e.Name)
	} else {
		d.Suggest("pass %s, or give %s that parameter", diag.Join(names, "or"), e.Name)
	}
}
