package assist

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/internal/resolve"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// This file finds the declared names that completion offers.

// names looks a set of names up in the draft, for a statement that stands in state.
func (r *model) names(next syntax.Completion, state *machine.State) []Suggestion {
	switch next.Names {
	case syntax.AllStates:
		return states(r.draft.States)
	case syntax.InnerStates:
		return statesInside(state)
	case syntax.ConditionStates:
		return r.conditionStates(state)
	case syntax.ParentStates:
		return states(slices.DeleteFunc(slices.Clone(r.draft.States), (*machine.State).IsLeaf))
	case syntax.FallbackStates:
		return statesInside(r.state(next.Parent))
	case syntax.RuleEvents:
		return r.events(sourcesRuledBy(state), next.Typed)
	case syntax.GroupMembers:
		return r.events(nil, next.Typed)
	case syntax.EventsWithoutPayload:
		return r.eventsThat(func(e *machine.Event) bool { return len(e.Params) == 0 })
	case syntax.JobEvents:
		return r.eventsThat(endsInError)
	case syntax.Parameters:
		return sharedParameters(r.eventsOfRule(next.Typed), next.Passed)
	case syntax.EnteringParameters:
		return sharedParameters(resolve.EventsEntering(r.draft, state), next.Passed)
	case syntax.LeavingParameters:
		return sharedParameters(resolve.EventsLeaving(r.draft, state), next.Passed)
	case syntax.ArcParameters:
		return sharedParameters(resolve.EventsOfArcsIn(r.draft, state), next.Passed)
	case syntax.BeforeHooks:
		return r.hooks(machine.ArcHook)
	case syntax.Guards:
		return r.hooks(machine.GuardHook)
	case syntax.JobHooks:
		return r.hooks(machine.JobHook)
	case syntax.ArcHooks:
		return r.hooks(machine.ArcHook, machine.ChoiceHook)
	case syntax.StateHooks:
		return r.hooks(machine.StateHook)
	case syntax.DurationHooks:
		return r.hooks(machine.DurationHook)
	default:
		return nil
	}
}

// sourcesRuledBy returns the leaves and parallel states that a rule in the state can apply to.
func sourcesRuledBy(state *machine.State) []*machine.State {
	return slices.DeleteFunc(state.Subtree(), func(source *machine.State) bool {
		return source.Rules == nil || source.Final && source != state && source.Region() == state.Region()
	})
}

const undecided = "undecided"

// events suggests the events that one of the sources has not decided, then those that only
// `otherwise` decides, and then the other events and the groups. It leaves out the names already typed.
func (r *model) events(sources []*machine.State, typed []string) []Suggestion {
	var open, defaulted, rest []Suggestion
	listed := map[string]bool{}
	for _, word := range typed {
		listed[word] = true
	}
	for _, e := range r.draft.Events {
		switch {
		case listed[e.Name]:
		case slices.ContainsFunc(sources, func(s *machine.State) bool { return r.isUndecided(s, e) }):
			open = append(open, Suggestion{Event, e.Name, undecided})
		case slices.ContainsFunc(sources, func(s *machine.State) bool { return s.Rules[e.Index] != nil && s.Rules[e.Index].Otherwise }):
			defaulted = append(defaulted, Suggestion{Event, e.Name, "left to otherwise"})
		default:
			rest = append(rest, Suggestion{Event, e.Name, parameters(e.Params)})
		}
	}
	for _, g := range r.draft.Groups {
		if !listed[g.Name] {
			rest = append(rest, Suggestion{Group, g.Name, list(machine.Names(g.Events))})
		}
	}
	return slices.Concat(open, defaulted, rest)
}

// eventsOfRule returns the events that a rule lists, given its words after the keyword.
func (r *model) eventsOfRule(typed []string) (events []*machine.Event) {
	for i := 0; i < len(typed) && (i == 0 || typed[i-1] == ","); i += 2 {
		if e := r.event(typed[i]); e != nil {
			events = append(events, e)
		} else if g := r.group(typed[i]); g != nil {
			events = append(events, g.Events...)
		}
	}
	return events
}

// sharedParameters suggests the parameters that all the events have, without those already passed.
// A nil event stands for a step that has none.
func sharedParameters(events []*machine.Event, passed []string) (list []Suggestion) {
	if len(events) == 0 || slices.Contains(events, nil) {
		return nil
	}
	for _, p := range events[0].Params {
		lacks := func(e *machine.Event) bool { return e.ParamIndex(p.Name) < 0 }
		if !slices.Contains(passed, p.Name) && !slices.ContainsFunc(events, lacks) {
			list = append(list, Suggestion{Kind: Parameter, Text: p.Name})
		}
	}
	return list
}

func (r *model) eventsThat(fit func(*machine.Event) bool) (list []Suggestion) {
	for _, e := range r.draft.Events {
		if fit(e) {
			list = append(list, Suggestion{Event, e.Name, parameters(e.Params)})
		}
	}
	return list
}

func endsInError(e *machine.Event) bool {
	if len(e.Params) == 0 {
		return false
	}
	last := e.Params[len(e.Params)-1].Type
	return last != nil && last.String() == "error"
}

func (r *model) hooks(kinds ...machine.HookKind) (list []Suggestion) {
	for _, h := range r.draft.Hooks {
		if h.Name != placeholder && slices.Contains(kinds, h.Kind) {
			list = append(list, Suggestion{Hook, h.Name, parameters(h.Params)})
		}
	}
	return list
}

func states(all []*machine.State) (list []Suggestion) {
	for _, s := range all {
		list = append(list, Suggestion{Kind: State, Text: s.Name})
	}
	return list
}

// statesInside suggests the children of a parent, which may be nil, and then the states further in.
func statesInside(parent *machine.State) []Suggestion {
	if parent == nil {
		return nil
	}
	inside := parent.Subtree()[1:]
	slices.SortStableFunc(inside, func(a, b *machine.State) int { return a.Depth - b.Depth })
	return states(inside)
}

// conditionStates suggests the states that may or may not be active when a rule of holder is tried.
func (r *model) conditionStates(holder *machine.State) []Suggestion {
	isCertain := func(s *machine.State) bool {
		// A region is active whenever its parallel state is.
		for s.Parent != nil && s.Parent.Parallel {
			s = s.Parent
		}
		return s.Contains(holder) || !s.CanBeActiveWith(holder)
	}
	return states(slices.DeleteFunc(slices.Clone(r.draft.States), isCertain))
}
