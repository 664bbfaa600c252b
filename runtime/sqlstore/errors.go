package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// These are causes of a [RowError]. Test for them with errors.Is.
var (
	// ErrNoRow means that no row has the key.
	ErrNoRow = errors.New("no such row")
	// ErrUnknownState means that the row's state is NULL, or a name that the machine does not read.
	ErrUnknownState = errors.New("unknown stored state")
	// ErrUnreadableTimeouts means that the row's time-outs are damaged, or in a newer format.
	ErrUnreadableTimeouts = errors.New("unreadable time-outs")
	// ErrUnreadableMemory means that the row's Memory column is damaged, is in a newer format, or holds what this machine cannot.
	ErrUnreadableMemory = errors.New("unreadable memory")
	// ErrMemoryLimit means that the step would have made the row's Memory column grow past 4 MiB.
	ErrMemoryLimit = errors.New("the row's deferred events and jobs would take more than 4 MiB")
	// ErrRowExists means that the function given to [Store.Insert] returned the key of a row that is not new.
	ErrRowExists = errors.New("the row is not a new one in the initial state")
	// ErrBadEventID means that the id given to [Store.FireOnce] cannot be stored, or belongs to another kind of event.
	ErrBadEventID = errors.New("bad event id")
	// ErrJobLimit means that one attempt at a job ran for longer than [WithJobLimit] allows.
	ErrJobLimit = errors.New("the job limit has passed")
	// ErrNotSaved means that a trigger or a policy made the database skip the row's UPDATE, or store other values.
	ErrNotSaved = errors.New("the database skipped the row's update")
	// ErrStepLimit means that the step of a time-out or of a job's result, or work that it queued, ran for longer than [WithStepLimit] allows.
	ErrStepLimit = errors.New("the step limit has passed")
	// ErrCommit means that the commit failed. If the connection was lost, the commit may still have succeeded.
	ErrCommit = errors.New("commit failed")
)

// RowError is the error of a step.
type RowError struct {
	// Table is the table's name, and Key is the row's key as text.
	Table, Key string
	// Err wraps one of this package's errors, or an error of the machine or the database.
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %s of %s: %v", e.Key, e.Table, e.Err) }

// Unwrap returns Err.
func (e *RowError) Unwrap() error { return e.Err }

// TookEffect tells the generated function of the same name that the event had no effect.
// That is so even if only a raised event failed, because the whole step is rolled back.
func (*RowError) TookEffect() bool { return false }

// DroppedError goes to the error handler when a deferred event has failed. What its hooks wrote
// is undone, and the machine no longer holds it. The step that released it stands.
type DroppedError struct {
	// Event is the machine's own Event type, with its payload.
	Event fmt.Stringer
	Err   error
}

func (e *DroppedError) Error() string {
	return fmt.Sprintf("deferred event %v is dropped: %v", e.Event, e.Err)
}

// Unwrap returns Err.
func (e *DroppedError) Unwrap() error { return e.Err }

// replaceRaisedError replaces a generated RaisedError, whose message would say that the event took effect.
func replaceRaisedError(err error) error {
	if raised, ok := err.(contract.RaisedError); ok { //nolint:errorlint // Only Fire's own error counts.
		return fmt.Errorf("a raised event or always rule failed, so the step is undone: %w", errors.Join(raised.Unwrap()...))
	}
	return err
}

// unavailableError means that a transaction could not begin, which is not the fault of any row.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() error { return e.error }

// explainNUL names the usual cause if PostgreSQL has refused a character in one of the store's own writes.
func explainNUL(err error) error {
	if err == nil || !hasSQLState(err, "22P05") {
		return err
	}
	return fmt.Errorf("a payload that the row must keep has a character that its column cannot hold; jsonb cannot hold a NUL, and text can: %w", err)
}

// isConflict reports whether err is a serialization failure or a deadlock.
func isConflict(err error) bool {
	// The numbers are MySQL's deadlock, and MariaDB's refusal to lock a row that has changed since the transaction's snapshot.
	return hasSQLState(err, "40001", "40P01") || strings.Contains(err.Error(), "Error 1213 (") || strings.Contains(err.Error(), "Error 1020 (")
}

// isLockWait reports whether a statement has run out of time, as it does behind another transaction's lock.
func isLockWait(err error) bool {
	// The codes are PostgreSQL's lock_timeout and statement_timeout, and MySQL's innodb_lock_wait_timeout.
	return hasSQLState(err, "55P03", "57014") || strings.Contains(err.Error(), "Error 1205 (") || isBusy(err)
}

// isBusy reports whether SQLite says that another connection holds a lock.
// It goes by SQLite's message, because each driver has its own error type.
func isBusy(err error) bool { return strings.Contains(err.Error(), "database is locked") }

// hasSQLState reports whether err has one of PostgreSQL's error codes.
// It also searches the text, since a hook may have formatted the driver's error without wrapping it.
func hasSQLState(err error, states ...string) bool {
	var driverErr interface{ SQLState() string }
	hasState := errors.As(err, &driverErr)
	return slices.ContainsFunc(states, func(state string) bool {
		return hasState && driverErr.SQLState() == state || strings.Contains(err.Error(), "(SQLSTATE "+state+")")
	})
}

// hasEnded reports whether ctx has ended. A network call with the same deadline can fail just
// before the context's own timer fires, so once the deadline has passed it waits for that timer.
func hasEnded(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	if ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}

// withContextError makes err wrap the error of ctx, if ctx has ended. Drivers and hooks often
// report the end of a context in their own words, where errors.Is would not find it.
func withContextError(ctx context.Context, err error) error {
	if !hasEnded(ctx) {
		return err
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && errors.Is(err, context.Canceled) {
		// The deadline has cancelled one of the store's own contexts. Hide that, since the caller cancelled nothing.
		return fmt.Errorf("%w: %s", ctx.Err(), err.Error())
	}
	if errors.Is(err, ctx.Err()) {
		return err
	}
	return fmt.Errorf("%w: %w", ctx.Err(), err)
}

// catchPanic turns a panic into an error, so that one row cannot end a whole sweep.
func catchPanic(f func() error) (err error) {
	defer func() {
		value := recover()
		if value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return f()
}
