package diagram

import (
	"cmp"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// drawnArc is what one label of fsmdraw's says about one event.
type drawnArc struct {
	at   chart.Pos
	verb chart.Verb
	// rank numbers the guarded rules that a state tries for the event.
	rank       int
	conditions []chart.Condition
	hook       *chart.Hook
	outcomes   []string
	target     chart.Target
	// leaves is the parent that the arc leaves and enters again, or nil.
	leaves *chart.State
}

// link is one rule of a chain.
type link struct {
	rule *chart.Rule
	rank int
	// box is the outermost parent that the rule may move to. leaves is as in drawnArc.
	box, leaves *chart.State
}

// chains rebuilds rules from a picture. A picture draws one rule in pieces: its outcomes are separate arrows, some from
// a box and others from the states inside. So chains first lists the rules that each source (a leaf or a parallel
// state) tries for each event, and then moves a rule that all the sources in a box share back into that box.
type chains struct {
	links map[sourceAndEvent][]*link
	// events lists the events of each source in the order of the picture.
	events map[*chart.State][]*chart.Event
	count  int
}

type sourceAndEvent struct {
	source *chart.State
	event  *chart.Event
}

func newChains() *chains {
	return &chains{links: map[sourceAndEvent][]*link{}, events: map[*chart.State][]*chart.Event{}}
}

// sourcesIn returns the leaves and parallel states that inherit a rule of s.
func sourcesIn(s *chart.State) (sources []*chart.State) {
	if s.IsLeaf() || s.Parallel {
		return []*chart.State{s}
	}
	for _, child := range s.Children {
		if !child.Final {
			sources = append(sources, sourcesIn(child)...)
		}
	}
	return sources
}

// add adds an arc to the chain of each source that it stands for. It reports false past the limit of the language.
func (cs *chains) add(from *chart.State, event *chart.Event, arc drawnArc) bool {
	for _, source := range sourcesIn(from) {
		cs.count++
		l := cs.linkFor(sourceAndEvent{source, event}, arc)
		l.leaves = cmp.Or(l.leaves, arc.leaves)
		for _, box := range []*chart.State{from, arc.leaves} {
			if box != nil && box.Contains(l.box) {
				l.box = box
			}
		}
		l.addTargets(arc)
	}
	return cs.count <= syntax.MaxRuleEvents
}

// addTargets adds an arc's targets to the rule.
func (l *link) addTargets(arc drawnArc) {
	if arc.outcomes == nil {
		l.rule.Target = betterTarget(l.rule.Target, arc.target)
	}
	for _, name := range arc.outcomes {
		i := slices.IndexFunc(l.rule.Outcomes, func(o chart.Outcome) bool { return o.Label == name })
		if i < 0 {
			l.rule.Outcomes = append(l.rule.Outcomes, chart.Outcome{Label: name, Target: arc.target})
		} else {
			l.rule.Outcomes[i].Target = betterTarget(l.rule.Outcomes[i].Target, arc.target)
		}
	}
}

// betterTarget chooses between an arrow from a box and a line inside a source. A picture has both where a rule of the
// box leads to that source itself. The other sources have only the arrow, so that is kept unless the line re-enters.
func betterTarget(a, b chart.Target) chart.Target {
	if a.Reenter || a.Places != nil && !b.Reenter {
		return a
	}
	return b
}

func (cs *chains) linkFor(key sourceAndEvent, arc drawnArc) *link {
	chain := cs.links[key]
	for _, l := range chain {
		if l.rank == arc.rank && (l.rule.If == nil) == (arc.conditions == nil) {
			return l
		}
	}
	if chain == nil {
		cs.events[key.source] = append(cs.events[key.source], key.event)
	}
	rule := &chart.Rule{At: arc.at, Verb: arc.verb, If: arc.conditions}
	if key.event != nil {
		rule.Events = []*chart.Event{key.event}
	}
	if arc.hook != nil {
		rule.Actions = []*chart.Hook{arc.hook}
	} else if arc.outcomes != nil {
		rule.Actions = []*chart.Hook{{Label: "Choose"}} // The picture hides its hooks.
	}
	l := &link{rule: rule, rank: arc.rank, box: key.source}
	cs.links[key] = append(chain, l)
	return l
}

// addRules gives each rule to its state.
func (cs *chains) addRules(m *chart.Machine) {
	for _, chain := range cs.links {
		slices.SortStableFunc(chain, func(a, b *link) int { return cmp.Compare(a.order(), b.order()) })
	}
	for s := range m.Root.All() {
		sources := sourcesIn(s)
		if len(sources) == 0 {
			continue
		}
		for _, event := range cs.events[sources[0]] {
			var rules []*chart.Rule
			for cs.endsAlike(s, sources, event) {
				rules = append(rules, cs.takeLast(s, sources, event))
			}
			slices.Reverse(rules)
			s.Rules = append(s.Rules, rules...)
		}
	}
}

// order puts the unguarded rule last.
func (l *link) order() int {
	if l.rule.If == nil {
		return syntax.MaxRuleEvents
	}
	return l.rank
}

// endsAlike reports whether the chains of the sources all end in one rule, which holder can have in their place.
func (cs *chains) endsAlike(holder *chart.State, sources []*chart.State, event *chart.Event) bool {
	var first *link
	for _, source := range sources {
		chain := cs.links[sourceAndEvent{source, event}]
		if len(chain) == 0 {
			return false
		}
		last := chain[len(chain)-1]
		first = cmp.Or(first, last)
		if holder != source && (!last.fitsIn(holder, chain) || !isSameRule(first.rule, last.rule)) {
			return false
		}
	}
	return true
}

// fitsIn reports whether the last link of a chain can move to a parent and keep its meaning.
func (l *link) fitsIn(parent *chart.State, chain []*link) bool {
	reenters := l.rule.Target.Reenter || slices.ContainsFunc(l.rule.Outcomes, func(o chart.Outcome) bool { return o.Target.Reenter })
	if reenters {
		return l.leaves == parent
	}
	// If an earlier rule belongs to the parent, then so do those after it.
	return slices.ContainsFunc(chain, func(other *link) bool { return other.box.Contains(parent) })
}

func isSameRule(a, b *chart.Rule) bool {
	sameOutcome := func(p, q chart.Outcome) bool { return p.Label == q.Label && p.Target.Equal(q.Target) }
	return a.Verb == b.Verb && slices.Equal(a.If, b.If) && slices.Equal(a.Actions, b.Actions) &&
		a.Target.Equal(b.Target) && slices.EqualFunc(byLabel(a.Outcomes), byLabel(b.Outcomes), sameOutcome)
}

func byLabel(outcomes []chart.Outcome) []chart.Outcome {
	return slices.SortedFunc(slices.Values(outcomes), func(p, q chart.Outcome) int { return cmp.Compare(p.Label, q.Label) })
}

// takeLast removes the last link from the chain of each source, and returns their rule.
func (cs *chains) takeLast(holder *chart.State, sources []*chart.State, event *chart.Event) *chart.Rule {
	var last *link
	for _, source := range sources {
		key := sourceAndEvent{source, event}
		chain := cs.links[key]
		last = chain[len(chain)-1]
		cs.links[key] = chain[:len(chain)-1]
	}
	if last.leaves != nil && last.leaves != holder {
		last.rule.Warn(diag.ChangedMeaning, last.rule.At, "not every state in %s has this arc, so it no longer leaves that parent", chart.Quote(last.leaves.Label))
	}
	return last.rule
}
