package diff

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// decision is what a source does with an event. Its text uses the new machine's names, so that two decisions are
// equal if their texts are.
type decision struct {
	text string
	// arcs are in the order of their rules, and then of their outcomes' names.
	arcs []resolvedArc
}

// resolvedArc is an arc together with where it ends.
type resolvedArc struct {
	machine.Arc
	end
}

// decide describes the decision for a pair in either machine. A nil event stands for the always rules.
func (c *comparison) decide(source *machine.State, e *machine.Event) decision {
	var d decision
	var texts []string
	for _, rule := range source.Chain(e) {
		arcs := c.arcsOf(rule, source)
		d.arcs = append(d.arcs, arcs...)
		texts = append(texts, "`"+c.spellRule(rule, source, e, arcs)+"`")
	}
	d.text = cmp.Or(strings.Join(texts, " else "), "no rule")
	return d
}

func (c *comparison) arcsOf(rule *machine.Rule, source *machine.State) []resolvedArc {
	var arcs []resolvedArc
	for i, arc := range rule.Arcs(source) {
		arcs = append(arcs, resolvedArc{Arc: arc, end: c.endOf(rule, i, arc)})
	}
	slices.SortFunc(arcs, func(a, b resolvedArc) int { return cmp.Compare(a.Outcome, b.Outcome) })
	return arcs
}

func (c *comparison) spellRule(rule *machine.Rule, source *machine.State, e *machine.Event, arcs []resolvedArc) string {
	var words []string
	// Only an outer rule tells an otherwise from a rule that names the event.
	if rule.Otherwise && hasOuterRule(source, e) {
		words = append(words, "otherwise")
	}
	if arcs == nil {
		words = append(words, rule.Kind.String())
	}
	if rule.If != nil {
		words = append(words, "if", c.spellConditions(rule.If, e))
	}
	if rule.Reason != "" {
		words = append(words, strconv.Quote(rule.Reason))
	}
	if rule.Hook != nil {
		words = append(words, "do", spellCall(rule.Call, e))
	}
	switch rule.Kind {
	case machine.Single:
		words = append(words, "->", arcs[0].text)
	case machine.Multiple:
		ends := make([]string, len(arcs))
		for i, arc := range arcs {
			ends[i] = arc.Outcome + " -> " + arc.text
		}
		words = append(words, "{", strings.Join(ends, "; "), "}")
	case machine.Reject, machine.Ignore, machine.Defer:
	}
	return strings.Join(words, " ")
}

// hasOuterRule reports whether a parallel state around the source has a rule for the event.
func hasOuterRule(source *machine.State, e *machine.Event) bool {
	for s := source.Parent; s != nil; s = s.Parent {
		if s.Parallel && len(s.Chain(e)) > 0 {
			return true
		}
	}
	return false
}

func (c *comparison) spellConditions(conditions machine.Conditions, e *machine.Event) string {
	texts := make([]string, len(conditions))
	for i, condition := range conditions {
		if condition.Not {
			texts[i] = "not "
		}
		if condition.In != nil {
			texts[i] += "in " + c.newName(condition.In)
		} else {
			texts[i] += spellCall(condition.Call, e)
		}
	}
	return strings.Join(texts, ", ")
}
