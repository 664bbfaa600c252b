package engine

import (
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
)

var (
	// ErrInvalid is wrapped by Start's error when the DAG or its options are wrong. Nothing has run.
	ErrInvalid = plan.ErrInvalid
	// ErrNotAborted is joined to the error of a run that may have left an output behind.
	ErrNotAborted = output.ErrNotAborted
	// ErrHistory is wrapped by every error of a History.
	ErrHistory = history.ErrHistory
	// ErrOtherHistory is Start's error for a history of another DAG or input. Nothing has been appended.
	ErrOtherHistory = history.ErrOtherHistory
	// ErrEndedEarlier is wrapped by the error of a run whose history says that the DAG
	// has ended for good without success, as after Run.Kill or DAG.Abandon.
	ErrEndedEarlier = dagrun.ErrEndedEarlier
	// ErrStopped is a Link's answer to an attempt that has been told to stop.
	ErrStopped = protocol.ErrStopped
)

// DAGError is the error of a run that did not succeed. It has the name of the DAG, its End and Cause, and the Err behind those.
// Resumable says that the finished work is kept, and that the next run with the same History goes on from it.
//
// After a task's failure it wraps a *VertexError, that a *TaskError, that an *AttemptError, and that the function's own
// error. After a kill it wraps the reason given, and after the end of the context it wraps the context's cause.
type DAGError = failure.DAGError

// VertexError is why a vertex did not succeed. It has the name of the Vertex, a Cause, and the Err behind that.
type VertexError = failure.VertexError

// TaskError is why a task failed. It has the index of the Task, and the errors of its Attempts in the order that they ended.
type TaskError = failure.TaskError

// AttemptError is why an attempt failed or was killed. It has the number of the Attempt, a Cause, and the Err behind that.
type AttemptError = failure.AttemptError

// Fatal marks a task's error as one that no retry can mend, so the task fails at once.
func Fatal(err error) error { return protocol.Fatal(err) }

// Interrupted marks a task's error as no fault of its own, so it is tried again without spending a failure.
func Interrupted(err error) error { return protocol.Interrupted(err) }
