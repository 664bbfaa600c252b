package chart

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// CheckSize returns an error if the machine is past a limit of the language that bounds the importer's own work.
func (m *Machine) CheckSize() error {
	if len(m.Events) > syntax.MaxEvents {
		return Errorf(diag.Limit, m.Events[syntax.MaxEvents].At, "too many events: the limit is 4,096 events")
	}
	for _, event := range m.Events {
		if len(event.Stored) > MaxName {
			return NameTooLong(event.At)
		}
	}
	depths := map[*State]int{m.Root: 0}
	for s := range m.Root.All() {
		if s == m.Root {
			continue
		}
		depths[s] = depths[s.Parent] + 1
		if depths[s] > syntax.MaxDepth {
			return TooDeep(s.At)
		}
		if len(depths)-1 > syntax.MaxStates {
			return TooManyStates(s.At)
		}
	}
	return nil
}

// MaxName bounds the bytes of an event's name, and of a path to a state. Both are searched at each of their dots.
const MaxName = 1024

// NameTooLong returns the error for a name past MaxName.
func NameTooLong(at Pos) error {
	return Errorf(diag.Limit, at, "this name is too long: the limit is 1,024 bytes")
}

// TooDeep returns the error for a state that is nested past the limit.
func TooDeep(at Pos) error {
	return Errorf(diag.Limit, at, "states are nested too deeply: the limit is 32 levels")
}

// TooManyStates returns the error for the first state past the limit.
func TooManyStates(at Pos) error {
	return Errorf(diag.Limit, at, "too many states: the limit is 4,096 states")
}

// TooManyRules returns the error for a rule with which the rules name more events than the language allows.
func TooManyRules(at Pos) error {
	return Errorf(diag.Limit, at, "the transitions name too many events: the limit is 2,000,000 in all")
}
