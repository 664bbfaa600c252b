package xstate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// addConditions reads a transition's guard, and version 4's `in`.
func (r *reader) addConditions(rule *chart.Rule, n *node, transition *value) {
	if in := transition.get("in"); !in.isEmpty() {
		rule.If = r.inConditions(n, in, in)
	}
	if guard := transition.get("guard", "cond"); !guard.isEmpty() {
		rule.If = append(rule.If, r.conditions(n, guard)...)
	}
}

// conditions takes apart the built-in guards that the language can say: and, not and stateIn.
func (r *reader) conditions(n *node, guard *value) (conditions []chart.Condition) {
	params := cmp.Or(guard.get("params"), guard)
	inner := slices.Concat(params.get("guards").list(), params.get("guard").list())
	switch strings.TrimPrefix(guard.get("type").String(), "xstate.") {
	case "and":
		for _, part := range inner {
			conditions = append(conditions, r.conditions(n, part)...)
		}
	case "not":
		if len(inner) == 1 {
			conditions = r.conditions(n, inner[0])
		}
		if len(conditions) != 1 {
			return []chart.Condition{r.guard(n, guard)}
		}
		conditions[0].Not = !conditions[0].Not
	case "stateIn":
		conditions = r.inConditions(n, params.get("stateValue", "stateId"), guard)
	}
	if conditions == nil {
		return []chart.Condition{r.guard(n, guard)}
	}
	return conditions
}

// inConditions returns an `in` for each state of a state value. If it names an unknown state, it returns a guard.
func (r *reader) inConditions(n *node, stateValue, guard *value) (conditions []chart.Condition) {
	states, ok := r.findByValue(n, stateValue)
	if !ok {
		return []chart.Condition{r.guard(n, guard)}
	}
	for _, s := range states {
		conditions = append(conditions, chart.Condition{In: s})
	}
	return conditions
}

func (r *reader) guard(n *node, guard *value) chart.Condition {
	name := nameOf(guard)
	if name == "xstate.guard" {
		name = guard.get("name").String()
	}
	hook := chart.Hook{Label: chart.ConditionLabel(name), Origin: "the guard " + chart.Quote(cmp.Or(name, "{...}")), At: guard.at}
	hasParams := slices.ContainsFunc(guard.members(), func(member *value) bool { return member.key != "type" && member.key != "name" && !member.isEmpty() })
	switch {
	case name == "" || isCode(name):
		hook.Label = "guard in " + n.state.Label
	case hasParams:
		// Each use has its own parameters, so it gets its own hook.
		hook.Origin += " with its params"
	default:
		return chart.Condition{Guard: r.m.SharedHook("guard "+name, hook)}
	}
	return chart.Condition{Guard: &hook}
}
