package sqlstore

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
)

// timeoutsFormat is the version of the JSON in the Timeouts column. Every later release must read it.
// A reader ignores unknown fields and refuses a higher version, so adding a field needs no new version.
const timeoutsFormat = 1

// noTimeouts is stored for a row that the store has seen, and that has no time-outs.
const noTimeouts = "{}"

// document is the JSON in the Timeouts column. T is timeout, or a type that keeps a time-out's original text.
type document[T any] struct {
	Format int `json:"format"`
	// State is the state that the time-outs were saved with. They are void if something else has changed the row's state.
	State    string `json:"state"`
	Timeouts []T    `json:"timeouts"`
	// RetryStart has an entry, by name, for each time-out that cannot start because its duration hook fails.
	RetryStart map[string]attempt `json:"retryStart,omitempty"`
	// RetryLeftovers is set if the row's leftover steps have failed.
	RetryLeftovers attempt `json:"retryLeftovers,omitzero"`
}

// attempt says when a piece of work is next due, and how often it has failed so far.
type attempt struct {
	Due      instant `json:"due"`
	Failures int     `json:"failures,omitempty"`
}

// fired is the Due of a time-out that has fired. Such a time-out stays
// stored until the row leaves its state, so that it is not started again.
const fired instant = 0

// timeout is a time-out that has started.
type timeout struct {
	// Name has the form "State/Event", with a suffix such as "#2" if the state has several for that event.
	Name  string `json:"name"`
	Event string `json:"event"`
	// After is the duration in milliseconds. It tells apart a state's time-outs that fire the same event.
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

// holder returns the stored name of the state that declares the time-out.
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

// decoder caches its last result, because a sweep decodes each row twice in succession: when it
// is listed, and again when it is locked. Callers must not change the documents that it returns.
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

func encode[T any](doc document[T]) string {
	if len(doc.Timeouts) == 0 && len(doc.RetryStart) == 0 && doc.RetryLeftovers.Failures == 0 {
		return noTimeouts
	}
	doc.Format = timeoutsFormat
	// Marshal cannot fail on strings, numbers and JSON that has already been decoded.
	text, _ := json.Marshal(doc)
	return string(text)
}

// sameTimeouts compares two texts by their meaning, since a jsonb column changes the spelling of its values.
func sameTimeouts(a, b string) bool {
	first, firstErr := decode[timeout](a)
	second, secondErr := decode[timeout](b)
	return firstErr == nil && secondErr == nil && encode(first) == encode(second)
}
