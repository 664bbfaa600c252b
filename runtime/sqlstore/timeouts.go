package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// timeoutsFormat is the version of what the Timeouts column holds. Every later version must read it.
const timeoutsFormat = 1

// A time-out that fails is due again after firstRetry, then twice as long each time, up to lastRetry.
const (
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
)

// noTimeouts says that the store has seen the row, and that its state has none.
const noTimeouts = "{}"

type storedTimeouts struct {
	Format int `json:"format"`
	// State is the one that they were saved with. If something else has changed that, they are void.
	State    string          `json:"state"`
	Timeouts []storedTimeout `json:"timeouts"`
}

type storedTimeout struct {
	Name  string `json:"name"`
	Event string `json:"event"`
	// After is its duration in milliseconds, which tells apart those of one state that fire the same event.
	After int64 `json:"after,omitempty"`
	// Due is in Unix milliseconds. It is 0 once the time-out has fired, while the visit to its state goes on.
	Due      int64 `json:"due"`
	Failures int   `json:"failures,omitempty"`
}

// holder returns the stored name of the state that declares it.
func (s storedTimeout) holder() string {
	return s.Name[:max(strings.LastIndex(s.Name, "/"+s.Event), 0)]
}

// timeouts is a row's, as its machine sees them.
type timeouts[E interface{ String() string }] struct {
	now     time.Time
	running []timeout[E]
	changed bool
}

type timeout[E any] struct {
	storedTimeout
	ev E
}

// dueAfter rounds up, so that a time-out is never early, and is always later than now.
func dueAfter(now time.Time, wait time.Duration) int64 {
	return max(now.Add(wait).Add(time.Millisecond-1).UnixMilli(), now.UnixMilli()+1)
}

func (t *timeouts[E]) Start(name string, after time.Duration, ev E) {
	t.Stop(name)
	t.running = append(t.running, timeout[E]{storedTimeout{Name: name, Event: ev.String(), After: after.Milliseconds(), Due: dueAfter(t.now, after)}, ev})
}

func (t *timeouts[E]) Stop(name string) {
	t.running, t.changed = slices.DeleteFunc(t.running, func(other timeout[E]) bool { return other.Name == name }), true
}

// first returns the one that is due first, or nil.
func (t *timeouts[E]) first() (first *timeout[E]) {
	for i := range t.running {
		if other := &t.running[i]; other.Due != 0 && (first == nil || other.Due < first.Due) {
			first = other
		}
	}
	return first
}

func (t *timeouts[E]) due(by time.Time) *timeout[E] {
	if first := t.first(); first != nil && first.Due <= by.UnixMilli() {
		return first
	}
	return nil
}

// next returns the zero time if nothing will fall due.
func (t *timeouts[E]) next() time.Time {
	if first := t.first(); first != nil {
		return time.UnixMilli(first.Due)
	}
	return time.Time{}
}

func (t *timeouts[E]) encode(state string) string {
	if len(t.running) == 0 {
		return noTimeouts
	}
	stored := storedTimeouts{Format: timeoutsFormat, State: state}
	for _, running := range t.running {
		stored.Timeouts = append(stored.Timeouts, running.storedTimeout)
	}
	text, _ := json.Marshal(stored) // Strings and numbers cannot fail.
	return string(text)
}

// restoreTimeouts lets the machine start its state's time-outs, and then gives those that were stored their deadlines back.
func (r *row[K, S, E]) restoreTimeouts(ctx context.Context, column sql.NullString) error {
	var stored storedTimeouts
	if text := column.String; text != "" && text != noTimeouts {
		if err := json.Unmarshal([]byte(text), &stored); err != nil {
			return fmt.Errorf("%w: %w", ErrUnreadableTimeouts, err)
		} else if stored.Format > timeoutsFormat {
			return fmt.Errorf("%w: they are of format %d, and this program reads up to %d", ErrUnreadableTimeouts, stored.Format, timeoutsFormat)
		}
	}
	t := &r.timeouts
	t.now = r.store.now()
	if err := r.machine.RunTimers(r.hookContext(ctx), t); err != nil {
		return err
	}
	t.changed = !column.Valid || len(stored.Timeouts) != len(t.running)
	if stored.Timeouts != nil {
		if state, err := r.store.parseState(stored.State); err != nil || state != r.state {
			stored.Timeouts = nil
		}
	}
	r.adopt(stored.Timeouts)
	return r.step.failure
}

// adopt gives each time-out the deadline of a stored one that fires the same event, and has the same state or the same length.
// The closest matches go first, since a name changes when a state or event is renamed, or a twin is removed.
func (r *row[K, S, E]) adopt(stored []storedTimeout) {
	sameName := func(s, running storedTimeout) bool { return s.Name == running.Name }
	// Early rows of this format have no length.
	sameLength := func(s, running storedTimeout) bool { return s.After == running.After || s.After == 0 }
	sameState := func(s, running storedTimeout) bool {
		renamed, err := r.store.parseState(s.holder())
		return s.holder() == running.holder() || err == nil && renamed.String() == running.holder()
	}
	unchanged := func(s, running storedTimeout) bool { return sameName(s, running) && sameLength(s, running) }
	t, adopted := &r.timeouts, make([]bool, len(r.timeouts.running))
	for _, matches := range []func(s, running storedTimeout) bool{unchanged, sameLength, sameName, sameState} {
		for i := range t.running {
			running := &t.running[i]
			at := slices.IndexFunc(stored, func(s storedTimeout) bool {
				return !adopted[i] && (s.Name == running.Name || r.store.renameEvent(s.Event) == running.Event) && matches(s, running.storedTimeout)
			})
			if at >= 0 {
				running.Due, running.Failures, adopted[i] = stored[at].Due, stored[at].Failures, true
				stored = slices.Delete(stored, at, at+1)
			}
		}
	}
	t.changed = t.changed || slices.Contains(adopted, false)
}
