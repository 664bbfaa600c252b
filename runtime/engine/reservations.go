package engine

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
// They are sorted by that source's distance from a root.
type reservations []reservation

// reservation stands for the waiting attempts whose sources are at one distance.
type reservation struct {
	distance int32
	slots    int
	// answered holds the requests that now want their slots back. Those that have got one are passed over.
	answered []*request
}

func (r *reservations) of(q *request) *reservation {
	distance := q.sharedSource.distance
	i, found := slices.BinarySearchFunc(*r, distance, func(e reservation, d int32) int { return cmp.Compare(e.distance, d) })
	if !found {
		*r = slices.Insert(*r, i, reservation{distance: distance})
	}
	return &(*r)[i]
}

// add, remove and noteAnswered do nothing for a request on any other edge.
func (r *reservations) add(q *request) {
	if q.sharedSource != nil {
		r.of(q).slots++
	}
}

func (r *reservations) remove(q *request) {
	if q.sharedSource != nil {
		r.of(q).slots--
		*r = slices.DeleteFunc(*r, func(e reservation) bool { return e.slots == 0 })
	}
}

func (r *reservations) noteAnswered(q *request) {
	if q.sharedSource != nil {
		own := r.of(q)
		own.answered = append(own.answered, q)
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

// takeAnswered returns a request that can have one of so many free slots back, or nil.
func (r *reservations) takeAnswered(free int) *request {
	for i := 0; i < len(*r) && free > 0; i++ {
		e := &(*r)[i]
		if q := take(&e.answered, (*request).isResuming); q != nil {
			return q
		}
		free -= e.slots
	}
	return nil
}
