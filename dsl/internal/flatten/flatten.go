// Package flatten decides which rule applies to each (leaf, event) pair.
//
// The innermost rule for an event wins, and a final state inherits no rules. A leaf's
// `otherwise` takes the events that are left. Any pair that still has no rule is an error.
package flatten

import (
	"maps"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/internal/resolve"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Rules fills in the Rules of each leaf, and reports the pairs that have none.
func Rules(m *machine.Machine, gaps *resolve.Gaps, found *diag.List) {
	for _, leaf := range m.Leaves {
		missing := fill(leaf, m.Events, gaps)
		if len(missing) > 0 {
			reportMissing(leaf, missing, found)
		}
	}
	limitArcs(m, found)
}

// fill sets the leaf's Rules, and returns the events that are undecided. It leaves out
// those for which a mistake that is already reported may hide the rule.
func fill(leaf *machine.State, events []*machine.Event, gaps *resolve.Gaps) (missing []*machine.Event) {
	leaf.Rules = make([]*machine.Rule, len(events))
	hasErrors := gaps.Exempt(leaf)
	misspelt := map[*machine.Event]bool{}
	var otherwise *machine.Rule
	for s := leaf; s != nil; s = s.Parent {
		for _, rule := range s.OwnRules {
			if rule.Otherwise {
				otherwise = rule
			}
			for _, e := range rule.Events {
				if leaf.Rules[e.Index] == nil {
					leaf.Rules[e.Index] = rule
				}
			}
		}
		hasErrors = hasErrors || gaps.HasErrors(s)
		maps.Copy(misspelt, gaps.Misspelt(s))
		if leaf.Final {
			break
		}
	}
	if hasErrors {
		return nil
	}
	for _, e := range events {
		if leaf.Rules[e.Index] != nil || misspelt[e] {
			continue
		}
		if otherwise != nil {
			leaf.Rules[e.Index] = otherwise
		} else {
			missing = append(missing, e)
		}
	}
	return missing
}

func reportMissing(leaf *machine.State, missing []*machine.Event, found *diag.List) {
	names := machine.Names(missing)
	d := found.Add(diag.MissingPair, leaf.Span, "state %s does not decide %s", leaf.Name, strings.Join(names, ", "))
	d.State = leaf.Name
	d.Events = names

	timed := map[string]bool{}
	for _, t := range leaf.RunningTimeouts() {
		timed[t.Event.Name] = true
	}
	d.Rejectable = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return timed[name] })
	if len(d.Rejectable) == 0 {
		d.Suggest("add `on %s -> State` or `ignore %[1]s`; an event that a time-out fires here cannot be rejected", names[0])
		return
	}

	d.Suggest("add `on %s -> State`, `ignore %[1]s` (harmless here) or `reject %[1]s` (an error here)", d.Rejectable[0])
	if len(names) > 1 {
		d.Fix = "for each, " + d.Fix
	}
	if leaf.Final && parentDecidesAny(leaf, missing) {
		d.Fix += "; a final state inherits no rules"
	}
	d.Fix += "; `fsmgen fix` writes the `reject` lines for you"
}

// parentDecidesAny reports whether a state around the leaf has a rule for one of the events.
func parentDecidesAny(leaf *machine.State, events []*machine.Event) bool {
	wanted := make([]bool, len(leaf.Rules))
	for _, e := range events {
		wanted[e.Index] = true
	}
	for s := leaf.Parent; s != nil; s = s.Parent {
		for _, rule := range s.OwnRules {
			if slices.ContainsFunc(rule.Events, func(e *machine.Event) bool { return wanted[e.Index] }) {
				return true
			}
		}
	}
	return false
}

func limitArcs(m *machine.Machine, found *diag.List) {
	arcs := 0
	for _, leaf := range m.Leaves {
		for _, rule := range leaf.Rules {
			if rule != nil {
				arcs += len(rule.Targets)
			}
		}
	}
	if arcs > limit.Arcs {
		found.Add(diag.Limit, m.Span, "its states, events and outcomes make %d arcs; the limit is 1,000,000 arcs", arcs).
			Suggest("split it into smaller machines, or give hooks fewer outcomes")
	}
}
