package sqlstore

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// Causes of a *RowError, for errors.Is.
var (
	// ErrNoRow means that no row has the key.
	ErrNoRow = errors.New("no such row")
	// ErrUnknownState means that the row's state is NULL, or a name that the machine does not read.
	ErrUnknownState = errors.New("unknown stored state")
	// ErrUnreadableTimeouts means that the row's time-outs are damaged, or of a newer format.
	ErrUnreadableTimeouts = errors.New("unreadable time-outs")
	// ErrNotSaved means that the database skipped the row's UPDATE or stored other values, as a trigger or a policy can make it do.
	ErrNotSaved = errors.New("the database skipped the row's update")
	// ErrStepLimit means that a time-out's step, or work that it queued, ran for longer than WithStepLimit allows.
	ErrStepLimit = errors.New("the step limit has passed")
	// ErrCommit means that the commit failed. If the connection was lost, it may yet have gone through.
	ErrCommit = errors.New("commit failed")
)

// RowError is the error of a step.
type RowError struct {
	// Key is the row's key as text.
	Table, Key string
	// Err wraps one of the causes above, or else an error of the machine or the database.
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %s of %s: %v", e.Key, e.Table, e.Err) }

// Unwrap returns Err.
func (e *RowError) Unwrap() error { return e.Err }

// TookEffect answers the generated function of that name: a raised event that fails undoes the whole step.
func (*RowError) TookEffect() bool { return false }

// rowError wraps err in a *RowError, unless it is nil.
func (t Table) rowError(key any, err error) error {
	if err == nil {
		return nil
	}
	return &RowError{Table: t.Name, Key: fmt.Sprint(key), Err: err}
}

// undone takes the place of a generated RaisedError, which would say that the event has taken effect.
func undone(err error) error {
	if raised, ok := err.(contract.RaisedError); ok { //nolint:errorlint // Only Fire's own error counts.
		return fmt.Errorf("a raised event failed, so the step is undone: %w", errors.Join(raised.Unwrap()...))
	}
	return err
}

// isConflict reports whether err is a serialization failure or a deadlock in PostgreSQL.
// The text is searched too, since a hook may have formatted the driver's error without wrapping it.
func isConflict(err error) bool {
	var driverErr interface{ SQLState() string }
	hasState := errors.As(err, &driverErr)
	for _, state := range []string{"40001", "40P01"} {
		if hasState && driverErr.SQLState() == state {
			return true
		}
		if strings.Contains(err.Error(), "(SQLSTATE "+state+")") {
			return true
		}
	}
	return false
}

// catchPanic turns a panic into an error, so that one row cannot end the sweep of all.
func catchPanic(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return f()
}
