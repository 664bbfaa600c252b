package model

import "fmt"

// End is how a DAG, vertex, task or attempt ended. The zero value means that it has not.
type End uint8

// The ways to end. Failed means that the work went wrong, Killed that it was stopped from outside,
// and Errored that the engine itself went wrong.
const (
	Succeeded End = iota + 1
	Failed
	Killed
	Errored
)

func (e End) String() string {
	return enumName(e, "not ended", "SUCCEEDED", "FAILED", "KILLED", "ERROR")
}

// Cause is why something was ended early. The first cause that is set stays.
// Journals store these numbers, and those of End, so add only to the end of a block.
type Cause uint8

// NoCause is the Cause of anything that has not been ended early.
const NoCause Cause = 0

// The causes that lead to Killed.
const (
	DAGKill Cause = iota + 1
	DAGTerminated
	OtherVertexFailure
	VertexTerminated
	TwinFailed
	EffectiveSpeculation
	IneffectiveSpeculation
	Interrupted
	InputLost
	OutputReleased
	TerminatedAtRecovery
	DAGStopped
	InputChanged
)

// The causes that lead to Failed.
const (
	VertexFailure Cause = iota + 64
	OwnTaskFailure
	TaskCodeFailure
	Stalled
	InitFailure
	RootInputInitFailure
	UserCodeFailure
	LauncherFailure
	CommitFailure
	VertexRerunInCommitting
	VertexRerunAfterCommit
	RecoveryFailure
	HeartbeatTimeout
	OutputLost
	OutputChanged
)

// InternalError is the cause that leads to Errored.
const InternalError Cause = 128

// End returns the state that the cause leads to. It is Errored for NoCause, because only a fault in the engine can
// end work early without a cause.
func (c Cause) End() End {
	switch {
	case c == NoCause || c >= InternalError:
		return Errored
	case c < VertexFailure:
		return Killed
	}
	return Failed
}

var causeTexts = [...]string{
	NoCause:                 "none",
	DAGKill:                 "the DAG was killed",
	DAGTerminated:           "its DAG ended",
	OtherVertexFailure:      "another vertex failed",
	VertexTerminated:        "its vertex ended",
	TwinFailed:              "its task failed",
	EffectiveSpeculation:    "a later attempt won",
	IneffectiveSpeculation:  "an earlier attempt won",
	Interrupted:             "it was interrupted",
	InputLost:               "its input was lost",
	OutputReleased:          "its output is gone, and is needed again",
	TerminatedAtRecovery:    "it was running at a restart",
	DAGStopped:              "its context ended",
	InputChanged:            "a source ran again, and wrote other records",
	VertexFailure:           "a vertex failed",
	OwnTaskFailure:          "a task failed",
	TaskCodeFailure:         "its code failed",
	Stalled:                 "nothing more can happen",
	InitFailure:             "set-up failed",
	RootInputInitFailure:    "an input's initializer failed",
	UserCodeFailure:         "a manager or router failed",
	LauncherFailure:         "the launcher failed",
	CommitFailure:           "a commit failed",
	VertexRerunInCommitting: "a vertex re-ran during commit",
	VertexRerunAfterCommit:  "a vertex re-ran after commit",
	RecoveryFailure:         "history failed",
	HeartbeatTimeout:        "its heartbeat timed out",
	OutputLost:              "its output was lost",
	OutputChanged:           "it ran again, and wrote other records",
	InternalError:           "internal error",
}

func (c Cause) String() string { return enumName(c, causeTexts[:]...) }

// Termination says why an attempt or a DAG must end, or why it has ended.
type Termination struct {
	Cause Cause
	Err   error
	// Fatal marks a failure that a retry cannot fix.
	Fatal bool
}

// enumName returns names[n], or the type and number of a value that has no name.
func enumName[N ~uint8](n N, names ...string) string {
	if int(n) >= len(names) || names[n] == "" {
		return fmt.Sprintf("%T(%d)", n, uint8(n))
	}
	return names[n]
}
