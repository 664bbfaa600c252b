// Package env holds the services that the hooks of all four Tez machines use.
package env

import (
	"context"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/slots"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/timeline"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/workdir"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// DAG is the DAG machine, as the machines below it see it.
type DAG interface {
	Send(ev dag.Event)
	// FailInternally reports a step that was rejected or has panicked.
	FailInternally(where string, err error)
	// CountStaleTasks adds to the number of tasks whose success no longer counts.
	CountStaleTasks(delta int)
}

// Env is filled in once for each run, and its exported fields never change after the run's first step.
type Env struct {
	Plan       *plan.Plan
	Supervisor *supervisor.Supervisor
	Slots      *slots.Pool
	Launcher   protocol.Launcher
	Log        *history.Log
	WorkDir    *workdir.Dir
	// Restarts counts the earlier runs.
	Restarts int32
	DAG      DAG
	// Timeline is nil unless the user has asked for one.
	Timeline *timeline.Timeline

	// retries counts the calls of LogRetry.
	retries int
}

// Warn tells the user of a fault that does not end the run.
func (e *Env) Warn(text string) { e.DAG.Send(dag.EventDagDiagnosticUpdate(text)) }

// DataFiles lists the intermediate files that an attempt's messages tell of. The messages must fit the plan. Jobs may call it.
func (e *Env) DataFiles(id model.AttemptID, messages []model.Message) []workdir.File {
	var files []workdir.File
	for _, m := range messages {
		if m.Kind == model.Data && m.FileSize > 0 {
			files = append(files, e.WorkDir.File(id, e.Plan.Vertex(m.To).ID, m.FileSize))
		}
	}
	return files
}

// RemoveFiles removes intermediate files in a job.
func (e *Env) RemoveFiles(files []workdir.File) {
	if len(files) > 0 {
		e.Supervisor.SubmitBestEffort("release intermediate data", func(context.Context) error { return workdir.RemoveFiles(files) })
	}
}
