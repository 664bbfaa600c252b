package sqlstore

// This file has the two things that let a step move from a batch to a transaction of its own.

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"
)

// loan marks a transaction that does not exist yet. Its step runs under the lock of a batch, and may not run any statement there.
type loan struct {
	// recalled is closed when the step needs a real transaction. ended is closed once it has one, or is sure never to get one.
	recalled, ended     chan struct{}
	recallOnce, endOnce sync.Once
}

func newLoan() *loan { return &loan{recalled: make(chan struct{}), ended: make(chan struct{})} }

// recall asks for a real transaction, and waits for it. It does nothing if l is nil.
func (l *loan) recall() {
	if l == nil {
		return
	}
	l.recallOnce.Do(func() { close(l.recalled) })
	<-l.ended
}

func (l *loan) end() { l.endOnce.Do(func() { close(l.ended) }) }

// A lock cannot be passed from one transaction to the next. So the batch commits a hold with the row: a field
// in its Timeouts column which tells every other store to let go of the row, and to try again shortly.
const (
	holdField = "heldUntil"
	// holdLength is how long the step has to lock its row again.
	holdLength = 2 * time.Second
	// holdPoll is how often a held row is tried.
	holdPoll = 10 * time.Millisecond
)

var errHeld = errors.New("a sweep is about to lock the row again")

// withHold adds a hold to the text of a Timeouts column. Saving the row removes it.
func withHold(timeouts sql.NullString, until instant) string {
	fields := map[string]json.RawMessage{}
	// If the text is damaged, the step fails anyway. The text must stay as it is.
	if err := json.Unmarshal([]byte(timeouts.String), &fields); fields == nil || err != nil && timeouts.String != "" {
		return timeouts.String
	}
	fields[holdField] = json.RawMessage(strconv.FormatInt(int64(until), 10))
	text, _ := json.Marshal(fields) // Each value is JSON already.
	return string(text)
}

// isHeld reports whether the text of a Timeouts column has a hold that still lasts. Holds go by the server's clock.
func isHeld(timeouts string, serverNow time.Time) bool {
	if !strings.Contains(timeouts, holdField) {
		return false
	}
	var doc struct{ HeldUntil instant }
	_ = json.Unmarshal([]byte(timeouts), &doc) // The damage is reported when the time-outs are read.
	left := doc.HeldUntil.time().Sub(serverNow)
	return left > 0 && left <= 2*holdLength
}
