package plan

import (
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// This file turns one rule of the machine, in one source and for one event, into an entry of Rules.List.

// describe returns what a rule does once its conditions hold.
func (b *ruleBuilder) describe(rule *machine.Rule, source *machine.State, e *machine.Event) ruleFields {
	switch rule.Kind {
	case machine.Ignore:
		return ruleFields{Action: b.ignore, Destination: b.unchanged(source)}
	case machine.Defer:
		return ruleFields{Action: b.names.fixed("fsmDefer")}
	case machine.Reject:
		if isWeak(rule, source) {
			b.plan.WeakRejects = true
			return ruleFields{Action: b.names.fixed("fsmRejectOtherwise"), Text: b.text(rule.Reason)}
		}
		return ruleFields{Action: b.names.fixed("fsmReject"), Text: b.text(rule.Reason)}
	case machine.Multiple:
		return b.describeChoice(rule, source, e)
	default:
		fields := b.describeArc(rule.Arcs(source)[0])
		if rule.Hook != nil {
			fields.Action = b.cross
			fields.Hook = b.hook(ArcHook{HookCall: b.calls.ofRule(rule.Call, e)})
		}
		return fields
	}
}

// describeArc describes a single arc or one outcome, without its hook.
func (b *ruleBuilder) describeArc(arc machine.Arc) ruleFields {
	if arc.To == nil {
		return ruleFields{Action: b.names.fixed("fsmReject")}
	}
	c := b.crossings.of(arc)
	fields := ruleFields{Action: b.cross, Destination: b.unchanged(arc.From), Work: c.work()}
	if c.isEmpty() {
		fields.Action = b.move
	}
	if !arc.Keeps() {
		fields.Destination = c.entering.destination
		fields.Within = b.tree.node(arc.Within)
		fields.Reset = b.tree.span(arc.Within)
	}
	return fields
}

// unchanged is the destination of a rule that keeps the state. With regions, such a rule changes no bits.
func (b *ruleBuilder) unchanged(source *machine.State) Destination {
	if b.tree.hasRegions {
		return Destination{}
	}
	return Destination{Bits: b.tree.active(source).First}
}

func (b *ruleBuilder) describeChoice(rule *machine.Rule, source *machine.State, e *machine.Event) ruleFields {
	arcs := rule.Arcs(source)
	fields := ruleFields{
		Action:   b.names.fixed("fsmChoose"),
		Hook:     b.hook(ArcHook{b.calls.ofRule(rule.Call, e), true}),
		Outcomes: len(arcs),
	}
	branches := make([]ruleFields, len(arcs))
	outermost := source
	for i, arc := range arcs {
		branches[i] = b.describeArc(arc)
		branches[i].Text = b.text(arc.Outcome)
		if !arc.Keeps() && outermost != nil && (arc.Within == nil || arc.Within.Contains(outermost)) {
			outermost = arc.Within
			fields.Within = b.tree.node(outermost)
		}
	}
	key := fmt.Sprint(branches)
	if b.choices[key] == 0 {
		b.choices[key] = len(b.plan.List) + 1
		for i, arc := range arcs {
			b.append(Rule{branches[i], arc.Outcome + " -> " + arc.TargetName()})
		}
	}
	fields.Branches = b.choices[key]
	return fields
}

// ruleComment spells a rule without its events, since equal rules of many events share an entry.
func ruleComment(rule *machine.Rule, source *machine.State) string {
	var words []string
	if rule.Targets == nil {
		words = append(words, rule.Kind.String())
	}
	if rule.If != nil {
		words = append(words, "if", rule.If.String())
	}
	if rule.Hook != nil {
		words = append(words, "do", fmt.Sprint(rule.Call))
	}
	if rule.Kind == machine.Single {
		words = append(words, rule.Ends(source))
	}
	return strings.Join(words, " ")
}

func (b *ruleBuilder) guard(conditions machine.Conditions, e *machine.Event) int {
	if conditions == nil {
		return 0
	}
	guard := Guard{Text: conditions.String()}
	key := guard.Text
	for _, c := range conditions {
		condition := Condition{Holds: "holds", Fails: "!holds"}
		if c.In == nil {
			condition.Call = new(b.calls.ofRule(c.Call, e))
			key += condition.Call.key()
		} else {
			condition = Condition{Holds: b.tree.isIn("from", c.In), Fails: b.tree.isOut("from", c.In)}
		}
		if c.Not {
			condition.Holds, condition.Fails = condition.Fails, condition.Holds
		}
		guard.Conditions = append(guard.Conditions, condition)
	}
	return numberOf(b.guards, key, &b.plan.Guards, guard)
}

func (b *ruleBuilder) hook(h ArcHook) int { return numberOf(b.hooks, h.key(), &b.plan.Hooks, h) }

func (b *ruleBuilder) text(text string) int {
	if text == "" {
		return 0
	}
	return numberOf(b.texts, text, &b.plan.Texts, text)
}

// numberOf returns the number, from 1, of the item with a key. If the list has no such item, it adds this one.
func numberOf[T any](numbers map[string]int, key string, list *[]T, item T) int {
	if numbers[key] == 0 {
		*list = append(*list, item)
		numbers[key] = len(*list)
	}
	return numbers[key]
}
