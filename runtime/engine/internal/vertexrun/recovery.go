package vertexrun

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/workdir"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// checkProgress is how far the check of earlier runs' work has got.
type checkProgress uint8

const (
	checkNotBegun checkProgress = iota
	checkRunning
	checkDone
)

// winnerCheck is what a job finds out about the winner of an earlier run.
type winnerCheck struct {
	// The job must not read attempt, since a step may take its success back meanwhile. It reads ending, an entry that never changes.
	attempt *history.Attempt
	ending  *history.Entry

	isUsable, dataIsMissing bool
}

// recoverVersions tells the outgoing edges which records the consumers of earlier runs have read.
func (v *Vertex) recoverVersions() {
	v.recovered.Attempts.TakePublished(func(task int, messages []model.Message) {
		v.setVersions(task, v.versionsOf(messages))
	})
}

// checkRecoveredWork looks whether the work of earlier winners is still there. It acts once, when the outputs are set up, and the vertex waits for it.
func (v *Vertex) checkRecoveredWork() {
	if v.recovered.Attempts.IsEmpty() || v.startup.recoveryCheck != checkNotBegun || !v.outputs.IsSetUp() {
		return
	}
	v.startup.recoveryCheck = checkRunning
	var checks []winnerCheck
	for _, winner := range v.recovered.Attempts.Winners() {
		checks = append(checks, winnerCheck{attempt: winner, ending: winner.Ending})
	}
	checkWinner := v.winnerChecker()
	work := func(ctx context.Context) error {
		for i := range checks {
			if err := checkWinner(ctx, &checks[i]); err != nil {
				return fmt.Errorf("recovery of task %d: %w", checks[i].ending.Attempt.Task.Index, err)
			}
		}
		return nil
	}
	v.env.Supervisor.Submit(fmt.Sprintf("check the earlier work of vertex %q", v.plan.Name), work, func(err error) {
		if err == nil {
			err = v.applyChecks(checks)
		}
		v.startup.recoveryCheck = checkDone
		v.startup.recoveryErr = err
		v.signalIfReady()
	})
}

// winnerChecker returns the function with which the job checks one winner.
func (v *Vertex) winnerChecker() func(context.Context, *winnerCheck) error {
	recoverOutputs := v.outputs.Recovery()
	// Lost data can usually wait until a reader asks for it. But a vertex that is about to commit cannot make it again afterwards.
	_, hasLandedInPlace := v.outputs.LandedInPlace()
	mustRemakeNow := v.commitsEarly() && !hasLandedInPlace
	return func(ctx context.Context, c *winnerCheck) error {
		work := output.Work{Attempt: c.ending.Attempt, Messages: c.ending.Messages}
		if err := v.env.Plan.CheckMessages(v.plan, work.Messages); err != nil {
			return err
		}
		files := v.env.DataFiles(work.Attempt, work.Messages)
		if mustRemakeNow && slices.ContainsFunc(files, workdir.File.IsDamaged) {
			return nil
		}
		c.dataIsMissing = slices.ContainsFunc(files, workdir.File.IsMissing)
		var err error
		c.isUsable, err = recoverOutputs(ctx, work)
		return err
	}
}

// applyChecks takes back the success of each attempt whose work cannot be used, so that its task runs again.
func (v *Vertex) applyChecks(checks []winnerCheck) error {
	for _, c := range checks {
		if c.dataIsMissing {
			c.attempt.MarkDataMissing()
		}
		if !c.isUsable && c.attempt.HasWon() {
			c.attempt.TakeBack(v.env.Log, model.TerminatedAtRecovery)
		}
	}
	landed, hasLandedInPlace := v.outputs.LandedInPlace()
	if !hasLandedInPlace {
		return nil
	}
	if index, exists := v.recovered.Attempts.FirstUnfinished(); exists {
		return fmt.Errorf("recovery of task %d: it must run again, and output %q is already committed", index, landed)
	}
	return nil
}
