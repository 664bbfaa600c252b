// Package failure holds the errors of a run, one type for each of the four machines.
package failure

import (
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// DAGError is the error of a run that did not succeed.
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
	return fmt.Sprintf("DAG %q %s: %s", e.DAG, verb, Reason(e.Cause, e.Err))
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
	return fmt.Sprintf("vertex %q: %s", e.Vertex, Reason(e.Cause, e.Err))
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
	return fmt.Sprintf("attempt %d: %s", e.Attempt, Reason(e.Cause, e.Err))
}

// Unwrap returns Err.
func (e *AttemptError) Unwrap() error { return e.Err }

// Reason returns the error's text, or the cause's if there is no error.
func Reason(cause model.Cause, err error) string {
	if err == nil {
		return cause.String()
	}
	return err.Error()
}

// Guard calls a user's code, and turns its panic into an error.
func Guard(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = dispatch.Recovered(value)
		}
	}()
	return f()
}
