package diagram

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// decision has the ways that one event can take under the same conditions. A hook must choose if there are several.
type decision struct {
	// event is nil for ways that need none.
	event *chart.Event
	ways  []*way
}

// addRules turns the arrows out of a node into rules.
func (c *converter) addRules(n *node) {
	s := c.states[n]
	type key struct {
		event      *chart.Event
		conditions string
	}
	var decisions []*decision
	byKey := map[key]*decision{}
	for _, a := range n.out {
		if c.onlyMarksEnd(a) {
			s.Absorb(a.Comment)
			continue
		}
		events, ways := c.waysOf(a)
		for _, event := range events {
			for _, w := range ways {
				k := key{event, fmt.Sprint(w.conditions)}
				if byKey[k] == nil {
					byKey[k] = &decision{event: event}
					decisions = append(decisions, byKey[k])
				}
				byKey[k].ways = append(byKey[k].ways, w)
			}
		}
	}
	// A way can have conditions although one of its arrows is an `else`, so it must come after those beside that arrow.
	slices.SortStableFunc(decisions, func(a, b *decision) int { return cmp.Compare(a.rank(), b.rank()) })
	for i, d := range decisions {
		if i > 0 && slices.Equal(d.ways, decisions[i-1].ways) {
			last := s.Rules[len(s.Rules)-1]
			last.Events = append(last.Events, d.event)
		} else {
			s.Rules = append(s.Rules, c.rule(n, d))
		}
	}
}

// rank is lower for a decision that must be tried first.
func (d *decision) rank() int {
	if d.ways[0].conditions == nil {
		return math.MaxInt
	}
	return d.ways[0].unguarded
}

// rule returns the rule for a decision: a single arc if all its ways are alike, and otherwise a multiple arc.
func (c *converter) rule(from *node, d *decision) *chart.Rule {
	first := d.ways[0]
	rule := &chart.Rule{At: first.arrows[0].at, If: first.conditions}
	if d.event != nil {
		rule.Events = []*chart.Event{d.event}
	}
	for _, w := range d.ways {
		for _, a := range w.arrows {
			rule.Absorb(a.Comment)
			a.Comment = chart.Comment{} // It is printed once, however many rules the arrow becomes.
		}
	}
	ways := distinct(d.ways)
	switch {
	case len(ways) > 1:
		c.addOutcomes(rule, from, d.event, ways)
	case first.defers:
		rule.Verb = chart.Defer
	default:
		rule.Actions = first.allActions()
		rule.Target = c.target(from, first.last().to, &rule.Comment)
		rule.AddDoc(first.outcome)
	}
	return rule
}

func (w *way) allActions() []*chart.Hook {
	if w.branchAction == nil {
		return w.actions
	}
	return append(slices.Clip(w.actions), w.branchAction)
}

// distinct drops each way that repeats an earlier one.
func distinct(ways []*way) (kept []*way) {
	type key struct {
		to               *node
		outcome, actions string
	}
	isKept := map[key]bool{}
	for _, w := range ways {
		if k := (key{w.last().to, w.outcome, fmt.Sprint(w.allActions())}); !isKept[k] {
			isKept[k] = true
			kept = append(kept, w)
		}
	}
	return kept
}

// addOutcomes makes a rule choose between ways with a hook, which also runs their actions.
func (c *converter) addOutcomes(rule *chart.Rule, from *node, event *chart.Event, ways []*way) {
	first := ways[0]
	chooser := &chart.Hook{Origin: "the choice between the arrows with this label", At: rule.At}
	if first.choice != nil {
		chooser = c.m.SharedHook("choice "+first.choice.id, chart.Hook{Label: first.choice.name(), Origin: "the choice " + chart.Quote(first.choice.id), At: first.choice.at})
	} else {
		chooser.Label = "choose after " + c.states[from].Label
		if event != nil {
			chooser.Label = "choose on " + event.Label
		}
	}
	isShared := !slices.ContainsFunc(ways, func(w *way) bool { return !slices.Equal(w.actions, first.actions) })
	if isShared {
		rule.Actions = slices.Clip(first.actions)
	}
	rule.Actions = append(rule.Actions, chooser)
	for _, w := range ways {
		outcome := chart.Outcome{Label: chart.ConditionLabel(w.outcome), Target: c.target(from, w.last().to, &rule.Comment)}
		rule.Outcomes = append(rule.Outcomes, outcome)
		own := w.allActions()
		if isShared {
			own = own[len(w.actions):]
		}
		for _, action := range own {
			rule.Warn(diag.NotImported, w.last().at, "%s has no hook of its own; run it in the hook that chooses, if that takes this arrow", action.Origin)
		}
	}
}

func (c *converter) target(from, to *node, comment *chart.Comment) chart.Target {
	s := c.states[from]
	// Entering a bare leaf again changes nothing, and `stay` is easier to read.
	if to == nil || to == from && s.IsLeaf() && s.Hooks == nil && s.Timeouts == nil && s.Jobs == nil {
		return chart.Target{}
	}
	return chart.External(s, c.places(to, comment))
}
