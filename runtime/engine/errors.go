package engine

import (
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// ErrNotAborted is joined to the error of a run that may have left an output behind.
var ErrNotAborted = errors.New("an abort failed")

// DAGError is the error of a run that did not succeed. After a task's failure it wraps a
// *VertexError, that a *TaskError, that an *AttemptError, and that the function's own error.
// After a kill it wraps the reason given, and after the end of the context it wraps the context's cause.
type DAGError struct {
	DAG   string
	End   model.End
	Cause model.Cause
	Err   error
	// Resumable says that the finished work is kept, and that the next run with the same History goes on from it.
	Resumable bool
}

func (e *DAGError) Error() string {
	verb := map[model.End]string{model.Failed: "failed", model.Killed: "was killed", model.Errored: "broke"}[e.End]
	if e.Cause == model.DAGStopped {
		verb = "was stopped"
	}
	return fmt.Sprintf("DAG %q %s: %s", e.DAG, verb, reason(e.Cause, e.Err))
}

// Unwrap returns Err.
func (e *DAGError) Unwrap() error { return e.Err }

// VertexError is why a vertex did not succeed.
type VertexError struct {
	Vertex string
	Cause  model.Cause
	Err    error
}

func (e *VertexError) Error() string {
	return fmt.Sprintf("vertex %q: %s", e.Vertex, reason(e.Cause, e.Err))
}

// Unwrap returns Err.
func (e *VertexError) Unwrap() error { return e.Err }

// TaskError is why a task failed.
type TaskError struct {
	Task int
	// Attempts holds the error of each attempt that has ended in one, in the order that they did.
	Attempts []*AttemptError
}

func (e *TaskError) Error() string {
	made := 0
	for _, a := range e.Attempts {
		made = max(made, a.Attempt+1)
	}
	if made == 1 {
		return fmt.Sprintf("task %d: %v", e.Task, e.Unwrap())
	}
	return fmt.Sprintf("task %d, after %d attempts: %v", e.Task, made, e.Unwrap())
}

// Unwrap returns the last attempt's error.
func (e *TaskError) Unwrap() error {
	if len(e.Attempts) == 0 {
		return nil
	}
	return e.Attempts[len(e.Attempts)-1]
}

// AttemptError is why an attempt failed or was killed.
type AttemptError struct {
	Attempt int
	Cause   model.Cause
	Err     error
}

func (e *AttemptError) Error() string {
	return fmt.Sprintf("attempt %d: %s", e.Attempt, reason(e.Cause, e.Err))
}

// Unwrap returns Err.
func (e *AttemptError) Unwrap() error { return e.Err }

func reason(cause model.Cause, err error) string {
	if err == nil {
		return cause.String()
	}
	return err.Error()
}

// Fatal marks a task's error as one that no retry can mend, so the task fails at once.
func Fatal(err error) error { return mark(err, &Fault{Fatal: true}) }

// Interrupted marks a task's error as no fault of its own, so it is tried again without spending a failure.
func Interrupted(err error) error { return mark(err, &Fault{Killed: true}) }

func mark(err error, fault *Fault) error {
	if err == nil {
		return nil
	}
	fault.Text, fault.cause = err.Error(), err
	return fault
}

// guarded turns a panic in a user's code into an error.
func guarded(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = dispatch.Recovered(value)
		}
	}()
	return f()
}
