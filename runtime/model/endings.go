package model

import "fmt"

// End is how a DAG, vertex, task or attempt ended. The zero value means that it has not.
type End uint8

// Errored is for a fault in the engine, and Failed for one in the work.
const (
	Succeeded End = iota + 1
	Failed
	Killed
	Errored
)

func (e End) String() string { return name(e, "not ended", "SUCCEEDED", "FAILED", "KILLED", "ERROR") }

// Cause is why something was ended early. The first cause that is set stays.
type Cause uint8

// The causes, for DAGs, vertices and attempts alike.
const (
	NoCause Cause = iota
	DAGKill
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
	VertexFailure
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
	InternalError
)

// End returns the state that the cause leads to. To fall short without a cause is a fault in the engine.
func (c Cause) End() End {
	switch {
	case c == NoCause:
		return Errored
	case c <= TerminatedAtRecovery:
		return Killed
	case c < InternalError:
		return Failed
	}
	return Errored
}

func (c Cause) String() string {
	return name(c, "none", "the DAG was killed", "its DAG ended", "another vertex failed", "its vertex ended", "its task failed",
		"a later twin won", "an earlier twin won", "it was interrupted", "its input was lost", "its output was released, and is needed again",
		"it was running at a restart", "a vertex failed", "a task failed", "its code failed", "nothing more can happen", "set-up failed",
		"an input's initializer failed", "a manager or router failed", "the launcher failed", "a commit failed",
		"a vertex re-ran during commit", "a vertex re-ran after commit", "history failed",
		"its heartbeat timed out", "its output was lost", "internal error")
}

// Termination is why an attempt or a DAG is to end, or has.
type Termination struct {
	Cause Cause
	Err   error
	// Fatal marks a failure that no retry can mend.
	Fatal bool
}

func name[N ~uint8](n N, names ...string) string {
	if int(n) >= len(names) {
		return fmt.Sprintf("%T(%d)", n, uint8(n))
	}
	return names[n]
}
