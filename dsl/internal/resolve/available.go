package resolve

import "github.com/fsmgen/fsmgen/dsl/machine"

// This file tells an editor which events can set off a state's hooks. The machine must be flattened.
// In each result, a nil stands for the start of the machine or for an always rule, which have no event.

// EventsEntering returns the events that can enter a state.
func EventsEntering(m *machine.Machine, s *machine.State) []*machine.Event {
	return causingEvents(m, s, onEntering)
}

// EventsLeaving returns the events that can leave a state.
func EventsLeaving(m *machine.Machine, s *machine.State) []*machine.Event {
	return causingEvents(m, s, onLeaving)
}

// EventsOfArcsIn returns the events that can take an arc from a state, or from one inside it.
func EventsOfArcsIn(m *machine.Machine, s *machine.State) []*machine.Event {
	return causingEvents(m, s, onEachArc)
}

func causingEvents(m *machine.Machine, s *machine.State, when occasion) (events []*machine.Event) {
	numbers := findCauses(m, when)[s.Order].numbers
	for number := range firstEventNumber + len(m.Events) {
		switch {
		case !numbers.Has(number):
		case number < firstEventNumber:
			events = append(events, nil)
		default:
			events = append(events, eventNumbered(m, number))
		}
	}
	return events
}
