package slots

import (
	"cmp"
	"slices"
)

// reservations keeps slots for the attempts that wait on a broadcast or custom edge.
//
// Such an attempt may hold a lock, such as a sync.Once, that other readers of the same records need. If those
// took every slot, it could never go on. So it lends its slot only to work that cannot be waiting for that lock:
// vertices with no such edge, and vertices that are no further from a root than the source that it waits for.
//
// The list is sorted by that source's distance from a root.
type reservations []reservation

// reservation stands for the loans whose awaited sources are at one distance.
type reservation struct {
	distance int32
	slots    int
	// recalled holds the loans whose attempts want their slots back. Those that have got one are passed over.
	recalled []*Loan
}

// at returns the reservation for a distance, and adds it if need be.
func (r *reservations) at(distance int32) *reservation {
	i, found := slices.BinarySearchFunc(*r, distance, func(e reservation, d int32) int { return cmp.Compare(e.distance, d) })
	if !found {
		*r = slices.Insert(*r, i, reservation{distance: distance})
	}
	return &(*r)[i]
}

func (r *reservations) add(l *Loan) {
	if l.sourceDistance != Unreserved {
		r.at(l.sourceDistance).slots++
	}
}

func (r *reservations) remove(l *Loan) {
	if l.sourceDistance != Unreserved {
		r.at(l.sourceDistance).slots--
		*r = slices.DeleteFunc(*r, func(e reservation) bool { return e.slots == 0 })
	}
}

func (r *reservations) noteRecalled(l *Loan) {
	if l.sourceDistance != Unreserved {
		own := r.at(l.sourceDistance)
		own.recalled = append(own.recalled, l)
	}
}

// closedTo returns how many slots a vertex at this distance cannot have, if it has such an edge itself.
func (r *reservations) closedTo(distance int32) (slots int) {
	for _, e := range *r {
		if e.distance < distance {
			slots += e.slots
		}
	}
	return slots
}

// takeRecalled returns a loan that can be repaid out of so many free slots, or nil.
func (r *reservations) takeRecalled(free int) *Loan {
	for i := 0; i < len(*r) && free > 0; i++ {
		e := &(*r)[i]
		loan := takeFirst(&e.recalled, (*Loan).isRecalled)
		if loan != nil {
			return loan
		}
		free -= e.slots
	}
	return nil
}
