// Package saga books all the legs of a trip or none, with jobs that can fail. The bug is to assume that a cancellation succeeds.
package saga

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type trip struct {
	bug     bool
	retries int `sim:"-"` // It has no bound, and would make the states endless.

	mu       sync.Mutex // Jobs use the fields below.
	booked   int        // How many legs the trip believes that it has.
	reserved []bool     // What the suppliers have on their books.
}

func (t *trip) Book(context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reserved[t.booked] = true
	return nil
}

func (t *trip) Cancel(context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reserved[t.booked-1] = false
	return nil
}

func (t *trip) NoteBooking(_ context.Context, failure error) (TripNoteBookingOutcome, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if failure != nil {
		return TripNoteBookingFailed, nil
	}
	t.booked++
	if t.booked == len(t.reserved) {
		return TripNoteBookingLast, nil
	}
	return TripNoteBookingMore, nil
}

func (t *trip) NoteCancellation(_ context.Context, failure error) (TripNoteCancellationOutcome, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if failure != nil && !t.bug {
		t.retries++
		return TripNoteCancellationFailed, nil
	}
	t.booked--
	return TripNoteCancellationDone, nil
}

func (t *trip) HasBookings(context.Context) (bool, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.booked > 0, nil
}

// Scenario returns some trips of three legs each. With bug, a cancellation that fails is not tried again.
func Scenario(trips int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		for i := range trips {
			name := fmt.Sprint("trip ", i)
			hooks := &trip{bug: bug, reserved: make([]bool, 3)}
			m := NewTripMachine(hooks)
			dispatch.AttachAs(w.Dispatcher(), name, m)
			w.AtRest("all or nothing", func() error {
				confirmed := m.State() == TripStateConfirmed
				if slices.Contains(hooks.reserved, !confirmed) {
					return fmt.Errorf("%s is %v, but its reservations are %v", name, m.State(), hooks.reserved)
				}
				return nil
			})
		}
	}
}
