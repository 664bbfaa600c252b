// Package worker is the task's side of a run: it calls a user's function, and gives that
// function its records, splits and files. It knows the engine only through package protocol,
// so it runs just as well in another process.
package worker

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
)

// Func is the code of a vertex's tasks.
type Func func(ctx context.Context, t *Task) error

// Launcher runs attempts on the calling goroutine.
type Launcher struct {
	dag  string
	code map[string]Func
}

// NewLauncher returns the launcher for a DAG's functions, which are given by vertex name.
func NewLauncher(dag string, code map[string]Func) *Launcher {
	return &Launcher{dag: dag, code: code}
}

// Launch implements protocol.Launcher.
func (l *Launcher) Launch(ctx context.Context, spec protocol.Spec, link protocol.Link) (protocol.Result, error) {
	if spec.DAG != l.dag {
		return protocol.Result{}, fmt.Errorf("this worker has the DAG %q, not %q", l.dag, spec.DAG)
	}
	code := l.code[spec.Vertex]
	if code == nil {
		return protocol.Result{}, fmt.Errorf("this worker's DAG has no vertex %q", spec.Vertex)
	}
	t := &Task{spec: spec, link: link, launcher: l, attempt: ctx}
	// This is deferred because the function may end its goroutine.
	succeeded := false
	defer func() {
		if !succeeded {
			t.discard()
		}
	}()
	returned := failure.Guard(func() error { return code(ctx, t) })
	messages, err := t.finish(returned)
	if err != nil {
		return protocol.Result{Fault: protocol.FaultOf(err)}, nil
	}
	succeeded = true
	return protocol.Result{Messages: messages}, nil
}
