package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// answers works out when the regions of a parallel state are sure to answer an event, so that its own row is not tried.
// Throughout this package, a nil event stands for the always rules.
type answers struct {
	m     *machine.Machine
	facts *facts
	// sure says, by State.Order, whether some source in the state answers whenever the state is active.
	sure map[*machine.Event][]bool
}

// overrides reports whether a source never gets the event, because one of its regions always answers.
func (a *answers) overrides(source *machine.State, e *machine.Event) bool {
	return a.overridingRegion(source, e) != nil
}

// overridingRegion returns a region of the source that always answers the event, or nil.
func (a *answers) overridingRegion(source *machine.State, e *machine.Event) *machine.State {
	for _, region := range source.Children {
		if a.sureFor(e)[region.Order] {
			return region
		}
	}
	return nil
}

func (a *answers) sureFor(e *machine.Event) []bool {
	if a.sure[e] != nil {
		return a.sure[e]
	}
	sure := make([]bool, len(a.m.States)+1)
	isSure := func(s *machine.State) bool { return sure[s.Order] }
	for _, s := range slices.Backward(a.m.States) {
		sure[s.Order] = a.answersInside(s, e, s, isSure)
	}
	a.sure[e] = sure
	return sure
}

// overridesDuring is like overrides, for the time in which the time-outs and jobs of owner run.
func (a *answers) overridesDuring(source *machine.State, e *machine.Event, owner *machine.State) bool {
	var answersNow func(*machine.State) bool
	answersNow = func(s *machine.State) bool {
		return a.sureFor(e)[s.Order] || !owner.RunsDuring(s) || a.answersInside(s, e, owner, answersNow)
	}
	// The owner's own region is the likeliest to answer, so it goes first.
	if owner != source && source.Contains(owner) && answersNow(source.ChildToward(owner)) {
		return true
	}
	return slices.ContainsFunc(source.Children, answersNow)
}

// answersInside reports whether s or a source inside it answers while another state is active, given which of its children do.
func (a *answers) answersInside(s *machine.State, e *machine.Event, active *machine.State, answers func(*machine.State) bool) bool {
	if !s.IsSource() {
		if s != active && s.Contains(active) {
			return answers(s.ChildToward(active))
		}
		return !slices.ContainsFunc(s.Children, func(child *machine.State) bool { return !answers(child) })
	}
	chain := s.Chain(e)
	if len(chain) > 0 && chain[len(chain)-1].Otherwise {
		chain = chain[:len(chain)-1]
	}
	return a.facts.someApplies(chain, s, active) || slices.ContainsFunc(s.Children, answers)
}
