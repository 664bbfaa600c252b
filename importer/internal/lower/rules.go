package lower

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// This file builds the statements for rules.

var declineVerbs = map[chart.Verb]string{chart.Ignore: syntax.Ignore, chart.Reject: syntax.Reject, chart.Defer: syntax.Defer}

func (t *tree) rule(rule *chart.Rule) (syntax.Stmt, chart.Comment) {
	comment := rule.Copy()
	conditions := t.conditions(rule, comment)
	if rule.Verb != chart.Arc {
		return &syntax.Decline{Verb: declineVerbs[rule.Verb], Events: t.eventList(rule.Events), If: conditions}, *comment
	}
	arc := syntax.Arc{If: conditions}
	outcomes, outcomeNames := t.outcomes(rule)
	if rule.Actions != nil {
		arc.Hook = &syntax.Call{}
		t.methods.fill(arc.Hook, use{role: actionRole, hooks: rule.Actions, events: rule.Events, outcomes: outcomeNames, comment: comment})
	}
	var node syntax.Node
	isNamedAfterTarget := func(o *syntax.Outcome) bool { return o.Target.IsName() && o.Target.Name().Text == o.Name.Text }
	needsBlock := len(outcomes) == 1 || slices.ContainsFunc(outcomes, func(o *syntax.Outcome) bool { return !isNamedAfterTarget(o) })
	switch {
	case needsBlock:
		node.Block = &syntax.Block{}
		for _, outcome := range outcomes {
			node.Block.Stmts = append(node.Block.Stmts, outcome)
		}
	case outcomes != nil:
		for _, outcome := range outcomes {
			arc.Targets = append(arc.Targets, outcome.Target)
		}
	case hasMove(rule.Target) || arc.Hook == nil || rule.Events == nil:
		arc.Targets = []*syntax.Target{t.target(rule.Target)}
	}
	if rule.Events == nil {
		t.alwaysRules = append(t.alwaysRules, rule)
		return &syntax.Always{Node: node, Arc: arc}, *comment
	}
	return &syntax.On{Node: node, Events: t.eventList(rule.Events), Arc: arc}, *comment
}

func (t *tree) conditions(rule *chart.Rule, comment *chart.Comment) (conditions []*syntax.Condition) {
	for _, c := range rule.If {
		condition := &syntax.Condition{Not: c.Not}
		if c.In != nil {
			condition.In = &syntax.Name{Text: t.stateNames[c.In]}
		} else {
			condition.Guard = &syntax.Call{}
			t.methods.fill(condition.Guard, use{role: guardRole, hooks: []*chart.Hook{c.Guard}, events: rule.Events, comment: comment})
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

func (t *tree) outcomes(rule *chart.Rule) (outcomes []*syntax.Outcome, names []string) {
	if rule.Outcomes == nil {
		return nil, nil
	}
	scope := newScope("Outcome", t.m.KeepsLabels, t.isClashing)
	for _, outcome := range rule.Outcomes {
		target := t.target(outcome.Target)
		name := scope.spell(outcome.Label)
		switch {
		case outcome.Label == "":
			name = target.Name().Text
		case !t.m.KeepsLabels:
			name = lowerFirst(camelCase(name))
		}
		name = scope.claim(name)
		outcomes = append(outcomes, &syntax.Outcome{Name: syntax.Name{Text: name}, Target: target})
		names = append(names, name)
	}
	return outcomes, names
}

func (t *tree) target(target chart.Target) *syntax.Target {
	switch {
	case target.Refuses:
		return syntax.TargetOf(syntax.Name{Text: syntax.Reject})
	case target.Places == nil && target.Reenter:
		return syntax.TargetOf(syntax.Name{Text: syntax.Reenter})
	case target.Places == nil:
		return syntax.TargetOf(syntax.Name{Text: syntax.Stay})
	}
	written := &syntax.Target{Reenter: target.Reenter}
	for _, place := range target.Places {
		part := &syntax.TargetPart{State: t.stateName(place.State), History: place.History != chart.NoHistory, Deep: place.History == chart.Deep}
		written.Parts = append(written.Parts, part)
		// In `history P else A + B`, B belongs to the else because it lies inside P.
		for i, s := range place.Else {
			name := t.stateName(s)
			if i == 0 {
				part.Else = &name
			} else {
				written.Parts = append(written.Parts, &syntax.TargetPart{State: name})
			}
		}
	}
	return written
}

func (t *tree) stateName(s *chart.State) syntax.Name { return syntax.Name{Text: t.stateNames[s]} }
