package lower

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// tidy rewrites the parts of a chart that the language cannot say, or would say in fewer words.
func tidy(m *chart.Machine) {
	hasRegions := false
	for s := range m.Root.All() {
		s.Parallel = s.Parallel && !s.IsLeaf()
		s.Final = s.Final && s.IsLeaf()
		hasRegions = hasRegions || s.Parallel
		tidyInitial(s)
		separateRepeatedHooks(s)
	}
	for s := range m.Root.All() {
		dropUnreachableRules(s)
		for _, rule := range s.Rules {
			tidyRule(s, rule)
		}
		mergeRules(s)
	}
	tidyStoredNames(m, hasRegions)
}

// separateRepeatedHooks gives code that a state runs twice at one point a second hook, since a hook may not be repeated.
func separateRepeatedHooks(s *chart.State) {
	type use struct {
		when chart.When
		hook *chart.Hook
	}
	isUsed := map[use]bool{}
	for i, h := range s.Hooks {
		if isUsed[use{h.When, h.Hook}] {
			again := *h.Hook
			s.Hooks[i].Hook = &again
		}
		isUsed[use{h.When, h.Hook}] = true
	}
}

func tidyInitial(s *chart.State) {
	if s.IsLeaf() || s.Parallel {
		s.Initial = nil
		s.Absorb(s.InitialComment)
		return
	}
	isOutside := func(p chart.Place) bool { return !s.Contains(p.State) || p.State == s && p.History == chart.NoHistory }
	if slices.ContainsFunc(s.Initial, isOutside) {
		s.InitialComment.Warn(diag.Guessed, s.At, "the initial state is not inside %s, so the first state there is used", chart.Quote(s.Label))
		s.Initial = nil
	}
	if s.Initial == nil {
		s.Initial = []chart.Place{{State: s.Children[0]}}
	}
	s.Initial = tidyPlaces(s.Initial, &s.InitialComment, s.At)
	first := &s.Initial[0]
	if first.State != s {
		return
	}
	// The language wants an `else` for a parent's own history. The machine itself has none when it starts.
	if first.Else == nil {
		first.Else = s.Children[:1]
	}
	if s.Parent == nil {
		s.Initial = []chart.Place{{State: first.Else[0]}}
	}
}

// tidyPlaces returns those of the places that can be entered together.
func tidyPlaces(places []chart.Place, comment *chart.Comment, at chart.Pos) (kept []chart.Place) {
	for _, place := range places {
		place = tidyHistory(place, comment, at)
		clashes := func(other chart.Place) bool { return !other.State.IsOrthogonalTo(place.State) }
		i := slices.IndexFunc(kept, clashes)
		switch {
		case i < 0:
			kept = append(kept, place)
		case kept[i].History == chart.NoHistory && kept[i].State.Contains(place.State):
			kept[i] = place
		case !place.State.Contains(kept[i].State):
			comment.Warn(diag.NotImported, at, "the target %s is left out, because it cannot be active together with %s",
				chart.Quote(place.State.Label), chart.Quote(kept[i].State.Label))
		}
	}
	return kept
}

func tidyHistory(place chart.Place, comment *chart.Comment, at chart.Pos) chart.Place {
	owner := place.State
	if place.History == chart.NoHistory || owner.IsLeaf() {
		return chart.Place{State: owner}
	}
	var fallback []chart.Place
	for _, s := range place.Else {
		if s != owner && owner.Contains(s) {
			fallback = append(fallback, chart.Place{State: s})
		} else {
			comment.Warn(diag.NotImported, at, "the default of this history is left out, because %s is not inside %s", chart.Quote(s.Label), chart.Quote(owner.Label))
		}
	}
	place.Else = nil
	for _, p := range tidyPlaces(fallback, comment, at) {
		place.Else = append(place.Else, p.State)
	}
	return place
}

// dropUnreachableRules removes each event from the rules that follow its first unguarded one. The language tries
// guarded rules first wherever they stand, and allows only one unguarded rule.
func dropUnreachableRules(s *chart.State) {
	// The nil event stands for rules that need none.
	isDecided := map[*chart.Event]bool{}
	var kept []*chart.Rule
	for _, rule := range s.Rules {
		events := rule.Events
		if events == nil {
			events = []*chart.Event{nil}
		}
		var open []*chart.Event
		isListed := map[*chart.Event]bool{}
		for _, event := range events {
			if !isDecided[event] && !isListed[event] {
				open = append(open, event)
			}
			isListed[event] = true
			isDecided[event] = isDecided[event] || rule.If == nil
		}
		if open == nil {
			s.Warnings = append(s.Warnings, rule.Warnings...)
			if !rule.IsFallback {
				s.Warn(diag.NotImported, rule.At, "this transition is left out, because an earlier one of %s always applies first", chart.Quote(s.Label))
			}
			continue
		}
		if rule.Events != nil {
			rule.Events = open
		}
		kept = append(kept, rule)
	}
	s.Rules = kept
}

func tidyRule(holder *chart.State, rule *chart.Rule) {
	if rule.Verb != chart.Arc {
		return
	}
	if len(rule.Outcomes) == 1 && rule.Outcomes[0].Label == "" {
		rule.Target = rule.Outcomes[0].Target
		rule.Outcomes = nil
	}
	rule.Target = tidyTarget(holder, rule, rule.Target)
	for i := range rule.Outcomes {
		rule.Outcomes[i].Target = tidyTarget(holder, rule, rule.Outcomes[i].Target)
	}
	if rule.Target.Refuses {
		rule.Verb = chart.Reject
	}
}

func tidyTarget(holder *chart.State, rule *chart.Rule, target chart.Target) chart.Target {
	target.Places = tidyPlaces(target.Places, &rule.Comment, rule.At)
	if len(target.Places) != 1 {
		return target
	}
	place := target.Places[0]
	switch {
	case place.State.Parent == nil:
		// The language has no name for the machine itself.
		if place.History != chart.NoHistory {
			rule.Warn(diag.NotImported, rule.At, "the machine as a whole has no history, so this transition leads to its initial state")
		}
		return wholeMachine(holder, place.State)
	case place.State != holder || place.History != chart.NoHistory:
		return target
	case target.Reenter || holder.Parallel:
		return chart.Target{Reenter: true}
	}
	// An arc may not name its own state. This goes to the state's initial place, or stays in a leaf.
	return chart.Target{Places: holder.Initial}
}

// wholeMachine returns the target that starts the machine afresh.
func wholeMachine(holder, root *chart.State) chart.Target {
	if holder == root {
		return chart.Target{Reenter: true}
	}
	places := root.Initial
	if root.Parallel {
		places = nil
		for _, region := range root.Children {
			places = append(places, chart.Place{State: region})
		}
	}
	return chart.Target{Places: places, Reenter: true}
}

// mergeRules joins neighbours that differ only in their events, as in `on A, B -> S`.
func mergeRules(s *chart.State) {
	var merged []*chart.Rule
	for _, rule := range s.Rules {
		if n := len(merged); n > 0 && canMerge(merged[n-1], rule) {
			merged[n-1].Events = append(slices.Clip(merged[n-1].Events), rule.Events...)
		} else {
			merged = append(merged, rule)
		}
	}
	s.Rules = merged
}

// mostMerged bounds the events of a merged rule, which keeps its line short.
const mostMerged = 8

func canMerge(a, b *chart.Rule) bool {
	isPlain := func(r *chart.Rule) bool { return r.Events != nil && r.If == nil && r.Outcomes == nil && r.IsEmpty() }
	return isPlain(a) && isPlain(b) && len(a.Events)+len(b.Events) <= mostMerged && a.Verb == b.Verb && slices.Equal(a.Actions, b.Actions) &&
		a.Target.Equal(b.Target)
}
