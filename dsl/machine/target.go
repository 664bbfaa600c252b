package machine

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// TargetKind tells named states from the keywords that can stand for one.
type TargetKind uint8

// The kinds of target.
const (
	// ToState leads to Target.Places, and leaves only the states that it must.
	ToState TargetKind = iota
	// Stay keeps the state, and runs no enter or exit hook.
	Stay
	// Reenter leaves the state that holds the rule, and then goes to Target.Places. Without any, it enters that state again.
	Reenter
	// Refuse is the outcome `reject`.
	Refuse
)

// Target is where a rule leads, as written. In a draft, one of kind ToState may have no Places.
type Target struct {
	Kind   TargetKind
	Places Places
	Span   diag.Span
}

// String spells the target as the language does.
func (t Target) String() string {
	keyword := [...]string{Stay: "stay", Reenter: "reenter", Refuse: "reject"}[t.Kind]
	return strings.TrimSpace(keyword + " " + t.Places.String())
}

// HistoryKind says how much of a parent's last visit a target returns to.
type HistoryKind uint8

// The kinds of history.
const (
	NoHistory HistoryKind = iota
	// Shallow returns to the child that was active, and enters it as usual.
	Shallow
	// Deep returns to the leaves that were active.
	Deep
)

// Place is a state, or the history of a parent.
type Place struct {
	State   *State
	History HistoryKind
	// Else has the states, all inside State, to enter if there is no history yet. Nil stands for State's initial ones.
	Else Places
}

// String spells the place as the language does.
func (p Place) String() string {
	text := [...]string{Shallow: "history ", Deep: "deep history "}[p.History] + p.State.Name
	if p.Else != nil {
		text += " else " + p.Else.String()
	}
	return text
}

// Fallback returns what a history enters if its parent has never been left.
func (p Place) Fallback() Entry { return p.State.Enters(p.Else) }

// Places is one place, or several in different regions.
type Places []Place

// String spells the places as the language does.
func (list Places) String() string {
	texts := make([]string, len(list))
	for i, p := range list {
		texts[i] = p.String()
	}
	return strings.Join(texts, " + ")
}

// inside returns the places that are s or lie inside it.
func (list Places) inside(s *State) Places {
	return slices.DeleteFunc(slices.Clone(list), func(p Place) bool { return !s.Contains(p.State) })
}

// Ancestor returns the innermost state that is or contains each of the places.
func (list Places) Ancestor() *State {
	s := list[0].State
	for _, p := range list[1:] {
		s = commonAncestor(s, p.State)
	}
	return s
}

// end follows initial states from the places for as long as they lead to one state that is known
// in advance. It returns a leaf, a parallel state, or a parent whose history decides the rest.
// With it come the places, at or inside that state, that say where to go from there.
func (list Places) end() (*State, Places) {
	s := list.Ancestor()
	for !s.IsSource() {
		switch {
		case list[0].State != s:
			s = s.ChildToward(list[0].State)
		case list[0].History != NoHistory || s.Initial == nil:
			return s, list
		default:
			list = s.Initial
		}
	}
	return s, list
}

// Entry is a set of states that are entered together.
type Entry struct {
	// States are those that are known in advance, in the order of the file.
	States []*State
	// Histories decide which states are entered inside some of those.
	Histories []Place
}

// Enters returns s, and the states inside it that are entered on the way to the places.
// Wherever no place says otherwise, it goes to the initial states.
func (s *State) Enters(places Places) Entry {
	var e Entry
	e.add(s, places)
	return e
}

func (e *Entry) add(s *State, places Places) {
	e.States = append(e.States, s)
	if len(places) == 0 || places[0].State == s && places[0].History == NoHistory {
		places = s.Initial
	}
	switch {
	case len(places) > 0 && places[0].State == s:
		e.Histories = append(e.Histories, places[0])
	case s.Parallel:
		for _, region := range s.Children {
			e.add(region, places.inside(region))
		}
	case len(places) > 0:
		e.add(s.ChildToward(places[0].State), places)
	}
}

// Leaves returns the leaves among the entry's States.
func (e Entry) Leaves() []*State {
	return slices.DeleteFunc(slices.Clone(e.States), func(s *State) bool { return !s.IsLeaf() })
}

// WithoutHistory returns what is entered if none of the entry's parents has ever been left.
func (e Entry) WithoutHistory() Entry {
	states := slices.Clone(e.States)
	for _, h := range e.Histories {
		states = append(states, h.Fallback().WithoutHistory().States[1:]...)
	}
	slices.SortFunc(states, byOrder)
	return Entry{States: states}
}

// Possible returns every state that may be entered, whatever the histories hold, in the order of the file.
func (e Entry) Possible() []*State {
	states := slices.Clone(e.States)
	// followed has the parents whose children have been added, since many histories can lead to one.
	followed := map[*State]bool{}
	histories := slices.Clone(e.Histories)
	add := func(inner Entry) {
		states = append(states, inner.States...)
		histories = append(histories, inner.Histories...)
	}
	for i := 0; i < len(histories); i++ {
		h := histories[i]
		if h.History == Deep {
			states = append(states, h.State.Subtree()[1:]...)
			continue
		}
		// The parent itself is not entered by an arc that starts inside it.
		fallback := h.Fallback()
		add(Entry{fallback.States[1:], fallback.Histories})
		if followed[h.State] {
			continue
		}
		followed[h.State] = true
		for _, child := range h.State.Children {
			add(child.Enters(nil))
		}
	}
	slices.SortFunc(states, byOrder)
	return slices.Compact(states)
}

func byOrder(a, b *State) int { return a.Order - b.Order }
