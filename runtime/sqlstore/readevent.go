package sqlstore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxEventSize is the most bytes that ReadEvent takes.
const maxEventSize = 64 << 10

// These are the errors of [ReadEvent].
var (
	// ErrBadEvent means that the input is not an event that may come from outside the program.
	ErrBadEvent = errors.New("bad event")
	// ErrEventTooLarge means that the input is longer than 64 KiB. It is also an ErrBadEvent.
	ErrEventTooLarge = fmt.Errorf("%w: it is longer than 64 KiB", ErrBadEvent)
)

// ReadEvent reads one event in JSON from outside the program, such as the body of a request.
// E is the machine's Event type. Malformed JSON, an unknown or internal event and a wrong payload
// all give [ErrBadEvent], with a message that is fit to show to the sender.
func ReadEvent[E any, P interface {
	*E
	json.Unmarshaler
}](r io.Reader) (E, error) {
	var ev E
	text, err := io.ReadAll(io.LimitReader(r, maxEventSize+1))
	if err != nil {
		return ev, fmt.Errorf("%w: %w", ErrBadEvent, err)
	}
	if len(text) > maxEventSize {
		return ev, ErrEventTooLarge
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if err := json.Unmarshal(text, P(&ev)); err != nil {
		return ev, fmt.Errorf("%w: %w", ErrBadEvent, err)
	}
	return ev, nil
}
