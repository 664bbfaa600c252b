package page

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// entries holds each distinct entry once.
type entries struct {
	list []entry
	// byText finds an entry by its spelling. byArc saves working that out again for arcs that are alike.
	byText map[string]int
	byArc  map[arcKind]int
}

// arcKind identifies arcs that enter the same states: those of one target, which leave the same states.
type arcKind struct {
	target *machine.Target
	within *machine.State
}

func newEntries() *entries { return &entries{byText: map[string]int{}, byArc: map[arcKind]int{}} }

func (es *entries) ofArc(target *machine.Target, a machine.Arc) int {
	kind := arcKind{target, a.Within}
	index, known := es.byArc[kind]
	if !known {
		index = es.add(a.Entry())
		es.byArc[kind] = index
	}
	return index
}

// add returns an entry's position in the list.
func (es *entries) add(e machine.Entry) int {
	described := entry{States: orders(e.States)}
	text := fmt.Sprint(described.States, machine.Places(e.Histories))
	if index, known := es.byText[text]; known {
		return index
	}
	for _, h := range e.Histories {
		fallback := h.Fallback()
		fallback.States = fallback.States[1:] // An arc that starts inside the parent does not enter it.
		described.Histories = append(described.Histories, history{State: h.State.Order, Deep: h.History == machine.Deep, Fallback: es.add(fallback)})
	}
	described.Leaves = orders(machine.Entry{States: e.Possible()}.Leaves())
	es.byText[text] = len(es.list)
	es.list = append(es.list, described)
	return len(es.list) - 1
}

func orders(states []*machine.State) []int {
	list := make([]int, len(states))
	for i, s := range states {
		list[i] = s.Order
	}
	return list
}
