package sqlstore

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
)

// timeoutsFormat is the version of the JSON in the Timeouts column. Every later version must read it.
// A reader ignores fields that it does not know and refuses a higher version, so a new field needs no new version.
const timeoutsFormat = 1

// noTimeouts says that the store has seen the row, and that its state has none.
const noTimeouts = "{}"

// document is what the Timeouts column holds. T is the type of a time-out in it.
type document[T any] struct {
	Format int `json:"format"`
	// State is the one that they were saved with. If something else has changed that, they are void.
	State    string `json:"state"`
	Timeouts []T    `json:"timeouts"`
	// RetryStart has an entry, by name, for each time-out that cannot start because its duration hook fails.
	RetryStart map[string]attempt `json:"retryStart,omitempty"`
}

// attempt says when something is next tried, and how often it has failed.
type attempt struct {
	Due      instant `json:"due"`
	Failures int     `json:"failures,omitempty"`
}

// fired is the Due of a time-out that has fired, while the visit to its state goes on.
const fired instant = 0

// timeout is one that has started.
type timeout struct {
	Name  string `json:"name"`
	Event string `json:"event"`
	// After is its duration in milliseconds, which tells apart those of one state that fire the same event.
	After int64 `json:"after,omitempty"`
	attempt
	// Arcs lists, once each, the arcs that the row has taken on replicas that could not tell whether
	// they leave the time-out's state. A replica that knows the state judges them, and removes the list.
	Arcs []arc `json:"arcs,omitempty"`
}

// arc identifies a transition by its stored names.
type arc struct {
	From    string `json:"from"`
	Event   string `json:"event"`
	Outcome string `json:"outcome,omitempty"`
}

// holder returns the stored name of the state that declares it.
func (t timeout) holder() string {
	return t.Name[:max(strings.LastIndex(t.Name, "/"+t.Event), 0)]
}

func decode[T any](text string) (document[T], error) {
	var doc document[T]
	if text == "" || text == noTimeouts {
		return doc, nil
	}
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		return doc, fmt.Errorf("%w: %w", ErrUnreadableTimeouts, err)
	}
	if doc.Format > timeoutsFormat {
		return doc, fmt.Errorf("%w: they are of format %d, and this program reads up to %d", ErrUnreadableTimeouts, doc.Format, timeoutsFormat)
	}
	return doc, nil
}

// decoder remembers its last result, since a sweep reads each row twice running: as it is listed, and once it is locked.
// So nothing may change the documents that it returns.
type decoder struct{ last atomic.Pointer[decoded] }

type decoded struct {
	text string
	doc  document[timeout]
}

func (d *decoder) decode(text string) (document[timeout], error) {
	last := d.last.Load()
	if last != nil && last.text == text {
		return last.doc, nil
	}
	doc, err := decode[timeout](text)
	if err == nil {
		d.last.Store(&decoded{text, doc})
	}
	return doc, err
}

func encode[T any](state string, timeouts []T, retryStart map[string]attempt) string {
	if len(timeouts) == 0 && len(retryStart) == 0 {
		return noTimeouts
	}
	// Strings, numbers and JSON that has been decoded once cannot fail.
	text, _ := json.Marshal(document[T]{Format: timeoutsFormat, State: state, Timeouts: timeouts, RetryStart: retryStart})
	return string(text)
}

// sameTimeouts compares two texts by what they say, since a jsonb column respells its values.
func sameTimeouts(a, b string) bool {
	first, firstErr := decode[timeout](a)
	second, secondErr := decode[timeout](b)
	return firstErr == nil && secondErr == nil &&
		encode(first.State, first.Timeouts, first.RetryStart) == encode(second.State, second.Timeouts, second.RetryStart)
}
