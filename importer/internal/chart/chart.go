// Package chart is the tree that every reader of the importer builds, and that package lower turns into a .fsm file.
//
// A chart differs from a syntax tree in three ways. Its parts refer to each other by pointer, so a reader need not
// invent names that are valid and unique. A state's rules are tried in the order in which they are listed. And each
// part can carry warnings, which become both findings and comments.
package chart

import (
	"iter"
	"slices"
)

// Machine is one state machine.
type Machine struct {
	// Root stands for the machine itself. Its Label names the machine, and its comment is the machine's.
	Root *State
	// Format names what the machine was written in, such as "SCXML".
	Format string
	// IgnoresUndecided is set if the source ignores an event for which it has no rule. Otherwise it rejects the event.
	IgnoresUndecided bool
	// ActsAfterExit is set if the source runs a transition's actions after the exit actions, as UML does.
	ActsAfterExit bool
	// KeepsLabels is set if the labels are names from a .fsm file, which need no change of style.
	KeepsLabels bool
	// Fingerprint is the same wherever one machine is found. It is empty unless several files can lead to the machine.
	Fingerprint string
	// Events are in the order of their first mention.
	Events []*Event

	eventsByKey map[string]*Event
	hooksByKey  map[string]*Hook
}

// New returns a machine without states.
func New(label, format string, at Pos) *Machine {
	return &Machine{Root: &State{Label: label, At: at}, Format: format, eventsByKey: map[string]*Event{}, hooksByKey: map[string]*Hook{}}
}

// Event is something that a machine reacts to.
type Event struct {
	Comment
	// Stored is the event's name in the source. It is empty for an event that a reader has made up.
	Stored string
	// Was is a second spelling that stored data may have, or "".
	Was string
	// Label has the words from which the declared name is made.
	Label string
	At    Pos
	// Internal is set for an event that only a time-out or a job fires.
	Internal bool
	Params   []Param
}

// Param is one value of an event's payload.
type Param struct{ Name, Type string }

// Event returns the event that the source calls name, and adds it if it is new.
func (m *Machine) Event(name string, at Pos) *Event {
	event := m.eventsByKey[name]
	if event == nil {
		event = m.AddEvent(name, at)
		event.Stored = name
		m.eventsByKey[name] = event
	}
	return event
}

// AddEvent adds an event that has no name in the source.
func (m *Machine) AddEvent(label string, at Pos) *Event {
	event := &Event{Label: label, At: at}
	m.Events = append(m.Events, event)
	return event
}

// Hook is a callback, action, condition or service of the source.
type Hook struct {
	Comment
	// Label has the words from which the name is made.
	Label string
	// Origin says what the hook stands for, such as `the action "notify"`. If it is empty, the source has no such code.
	Origin string
	At     Pos
	// SeesStep is set if the hook needs to know the event and the states of its step.
	SeesStep bool
}

// SharedHook returns the first hook that was passed with this key, so that code which is used twice becomes one hook.
func (m *Machine) SharedHook(key string, hook Hook) *Hook {
	if m.hooksByKey[key] == nil {
		m.hooksByKey[key] = &hook
	}
	return m.hooksByKey[key]
}

// State is a leaf, a parent, or the machine's root.
type State struct {
	Comment
	// Stored, Was and Label are as in Event.
	Stored, Was, Label string
	At                 Pos
	Final, Parallel    bool
	Parent             *State
	Children           []*State
	// Initial is where a parent starts. If it is nil, that is the first child.
	Initial []Place
	// InitialComment is about the choice of Initial.
	InitialComment Comment
	Hooks          []StateHook
	Timeouts       []*Timeout
	Jobs           []*Job
	// Rules are tried in this order.
	Rules []*Rule
}

// Adopt makes child the last state inside s, and returns it.
func (s *State) Adopt(child *State) *State {
	child.Parent = s
	s.Children = append(s.Children, child)
	return child
}

// IsLeaf reports whether the state has no children.
func (s *State) IsLeaf() bool { return len(s.Children) == 0 }

// Contains reports whether other is s or lies inside it.
func (s *State) Contains(other *State) bool {
	for other != nil && other != s {
		other = other.Parent
	}
	return other == s
}

// Around returns the innermost state that contains both s and other.
func (s *State) Around(other *State) *State {
	for !s.Contains(other) {
		s = s.Parent
	}
	return s
}

// IsOrthogonalTo reports whether s and other lie in different regions of a parallel state.
func (s *State) IsOrthogonalTo(other *State) bool {
	around := s.Around(other)
	return around.Parallel && around != s && around != other
}

// All yields s and the states inside it, each parent before its children.
func (s *State) All() iter.Seq[*State] {
	return func(yield func(*State) bool) {
		pending := []*State{s}
		for len(pending) > 0 {
			next := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if !yield(next) {
				return
			}
			for _, child := range slices.Backward(next.Children) {
				pending = append(pending, child)
			}
		}
	}
}

// When says at which point of a step a state's hook runs.
type When uint8

// These match the statements of the language that have the same names.
const (
	BeforeEach When = iota
	BeforeEnter
	Enter
	BeforeExit
	Exit
)

// StateHook is one use of a hook by a state.
type StateHook struct {
	Comment
	When When
	Hook *Hook
}

// AddHook appends to the state's hooks.
func (s *State) AddHook(when When, hook *Hook) {
	s.Hooks = append(s.Hooks, StateHook{When: when, Hook: hook})
}

// HasHook reports whether the state has a hook that runs at this point.
func (s *State) HasHook(when When) bool {
	return slices.ContainsFunc(s.Hooks, func(h StateHook) bool { return h.When == when })
}

// Timeout fires an event if a visit to its state lasts long enough.
type Timeout struct {
	Comment
	// Duration is spelled as in a .fsm file. If it is empty, Hook returns the duration.
	Duration string
	Hook     *Hook
	Event    *Event
}

// Job runs a hook during a visit to its state, and fires an event with the hook's error.
type Job struct {
	Comment
	Hook  *Hook
	Event *Event
}

// AddJob gives the state a job, and gives the job's event its payload.
func (s *State) AddJob(hook *Hook, event *Event) *Job {
	event.Params = []Param{{"err", "error"}}
	job := &Job{Hook: hook, Event: event}
	s.Jobs = append(s.Jobs, job)
	return job
}

// AddActivity gives a state a job whose end means nothing to the machine, as with UML's `do`.
func (m *Machine) AddActivity(s *State, hook *Hook) {
	ended := m.AddEvent(hook.Label+" ended", hook.At)
	ended.Internal = true
	s.AddJob(hook, ended)
	s.Rules = append(s.Rules, &Rule{At: hook.At, Verb: Ignore, Events: []*Event{ended}})
}
