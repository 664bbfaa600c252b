package protocol

import (
	"errors"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Fault is an attempt's error. Within one process, it wraps the original.
type Fault struct {
	Text string
	// Fatal and Killed are set by the functions Fatal and Interrupted.
	Fatal, Killed bool
	// Lost names a source attempt whose data could not be read. Certain says that it is surely gone or damaged.
	Lost    *model.AttemptID `json:",omitempty"`
	Certain bool

	cause error
}

func (f *Fault) Error() string { return f.Text }

// Unwrap returns the original error, or nil.
func (f *Fault) Unwrap() error { return f.cause }

// Fatal marks an error as one that no retry can mend.
func Fatal(err error) error { return mark(err, &Fault{Fatal: true}) }

// Interrupted marks an error as no fault of the task.
func Interrupted(err error) error { return mark(err, &Fault{Killed: true}) }

// Lost marks an error as a failure to read the data of a source attempt.
func Lost(err error, source model.AttemptID, certain bool) error {
	return mark(err, &Fault{Lost: &source, Certain: certain})
}

func mark(err error, fault *Fault) error {
	if err == nil {
		return nil
	}
	fault.Text = err.Error()
	fault.cause = err
	return fault
}

// FaultOf turns a task's error into a Fault, with the marks of any Fault that it wraps.
// If the task ran a DAG of its own, the marks inside that DAG's error are left out.
func FaultOf(err error) *Fault {
	var fault Fault
	marked, isMarked := errors.AsType[*Fault](err)
	inner, hasInnerDAG := errors.AsType[*failure.DAGError](err)
	if isMarked && (!hasInnerDAG || !errors.Is(inner, marked)) {
		fault = *marked
	}
	fault.Text = err.Error()
	fault.cause = err
	return &fault
}
