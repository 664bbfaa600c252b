package run

import (
	"context"
	"errors"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/workdir"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// supervised implements supervisor.Run. Its methods are called in the supervisor's steps.
type supervised struct{ *Run }

func (r supervised) TakeResult(id model.AttemptID) { r.dag.Attempt(id).TakeResult() }

func (r supervised) Sweep(now time.Duration) {
	for _, v := range r.dag.Vertices() {
		v.Sweep(now)
	}
}

func (r supervised) HasSlotsInUse() bool { return r.env.Slots.InUse() > 0 }

func (r supervised) HandleStall() {
	hasMoved := r.env.Slots.IgnoreReservations()
	if !hasMoved {
		r.dag.FailAsStalled()
	}
}

func (r supervised) StopAttempts() {
	r.env.Slots.Close()
	for _, v := range r.dag.Vertices() {
		v.Tasks().Group().StopAll()
	}
}

func (r supervised) Warn(text string) { r.env.Warn(text) }

func (r supervised) FailInternally(where string, err error) { r.dag.FailInternally(where, err) }

// CleanUp settles the run's result, and starts the jobs that abort outputs and remove intermediate data.
func (r supervised) CleanUp() (begun bool) {
	if why := r.kill.Load(); why != nil && r.dag.IsResumable() {
		r.dag.KillAfterEnd(*why)
		return false // History must have the kill before any work is removed.
	}
	r.err = r.dag.Result()
	if r.recovered.IsCleanedUp {
		return true
	}
	// An output that was committed per vertex must stand, even if this run has ended before it heard of that.
	if r.env.Plan.CommitPerVertex {
		isAsking := r.outputs.VerifyAtEnd()
		if isAsking {
			return false
		}
	}
	r.outputs.CleanUp(r.err == nil, r.dag.IsResumable())
	r.cleanUpIsUnrecorded = r.env.Log.IsKept()
	if !r.dag.IsResumable() {
		r.env.Supervisor.SubmitBestEffort("remove intermediate data", func(context.Context) error { return r.removeIntermediateData() })
	}
	return true
}

// removeIntermediateData also removes that of earlier runs, which may have had another temporary folder.
func (r *Run) removeIntermediateData() error {
	err := r.env.WorkDir.Remove()
	for _, tempDir := range r.recovered.TempDirs {
		err = errors.Join(err, workdir.New(tempDir, r.recovered.RunID).Remove())
	}
	return err
}

// Finish tells history of the cleaning up, and when that is on disk, ends the run.
func (r supervised) Finish() (finished bool) {
	abortErrors := r.outputs.AbortErrors()
	if r.cleanUpIsUnrecorded {
		r.cleanUpIsUnrecorded = false
		// Without this entry, the next run cleans up again.
		if !r.dag.IsResumable() && len(abortErrors) == 0 && len(r.env.Supervisor.CleanUpErrors()) == 0 {
			r.env.Log.Record(history.Entry{Kind: history.RunCleared, Name: r.env.Plan.Name})
		}
		r.env.Supervisor.SubmitBestEffort("record the cleaning up", r.env.Log.Sync)
		return false
	}
	if len(abortErrors) > 0 {
		r.err = errors.Join(r.err, errors.Join(abortErrors...))
	}
	r.release()
	return true
}

// release lets go of all that the run holds, and closes Done.
func (r *Run) release() {
	r.stopWatching()
	r.env.WorkDir.Unlock()
	r.env.Log.Close()
	r.releaseOutputs()
	r.env.Supervisor.Close(r.dag.DetachAll)
}
