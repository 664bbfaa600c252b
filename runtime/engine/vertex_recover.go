package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func (v *vertexRun) Recover(_ context.Context, end model.End) (vertex.RecoverOutcome, error) {
	for i := range v.ledger.ends {
		v.ledger.set(i, end)
	}
	v.run.dag.send(dag.EventDagVertexCompleted(v.id, end, model.NoCause))
	return byEnd(end, vertex.RecoverSucceeded, vertex.RecoverFailed, vertex.RecoverKilled, vertex.RecoverErrored), nil
}

type checkState uint8

const (
	unchecked checkState = iota
	beingChecked
	checked
)

// winnerCheck is what a job finds out about the winner of an earlier run.
type winnerCheck struct {
	attempt *pastAttempt
	// ending is the attempt's when the job began.
	ending                *Entry
	usable, dataIsMissing bool
}

// checkPast looks, once the outputs are set up, whether what earlier winners made is still there. The vertex waits for it.
func (v *vertexRun) checkPast() {
	if v.past.tasks == nil || v.pastCheck != unchecked || !v.outputsAreSetUp() {
		return
	}
	v.pastCheck = beingChecked
	checks := v.listPastWinners()
	landed := map[*outputRun]bool{}
	for _, o := range v.outputs {
		landed[o] = o.landed
	}
	v.run.shift.submit(v.run.working, fmt.Sprintf("check the earlier work of vertex %q", v.name), func(ctx context.Context) error {
		for i := range checks {
			if err := v.checkWinner(ctx, &checks[i], landed); err != nil {
				return fmt.Errorf("recovery of task %d: %w", checks[i].ending.Attempt.Task.Index, err)
			}
		}
		return nil
	}, func(err error) {
		if err == nil {
			err = v.applyChecks(checks)
		}
		v.pastCheck = checked
		v.pastErr = err
		v.signalIfReady()
	})
}

func (v *vertexRun) listPastWinners() []winnerCheck {
	checks := make([]winnerCheck, 0, len(v.past.tasks))
	for _, attempts := range v.past.tasks {
		for i := range attempts {
			if p := &attempts[i]; p.hasWon() {
				checks = append(checks, winnerCheck{attempt: p, ending: p.ending})
			}
		}
	}
	return checks
}

// sealedOutput returns an output that has landed and that tasks write to directly, or nil. If there is one, no task may run again.
func (v *vertexRun) sealedOutput(hasLanded func(*outputRun) bool) *outputRun {
	for _, o := range v.outputs {
		if _, writesApart := o.committer.(Collector); hasLanded(o) && !writesApart {
			return o
		}
	}
	return nil
}

// checkWinner runs in a job.
func (v *vertexRun) checkWinner(ctx context.Context, c *winnerCheck, landed map[*outputRun]bool) error {
	id, messages := c.ending.Attempt, c.ending.Messages
	files, err := v.admit(id, messages)
	if err != nil {
		return err
	}
	// Lost data can wait until it is asked for, unless it can be made now and not then.
	nowOrNever := v.commitsEarly() && v.sealedOutput(func(o *outputRun) bool { return landed[o] }) == nil
	if nowOrNever && slices.ContainsFunc(files, dataFile.isDamaged) {
		return nil
	}
	c.dataIsMissing = slices.ContainsFunc(files, dataFile.isMissing)
	for _, o := range v.outputs {
		if landed[o] {
			continue
		}
		recoverer, recovers := o.committer.(Recoverer)
		if !recovers {
			return nil
		}
		isWhole, err := recoverer.RecoverTask(ctx, o.winner(v, id, messages))
		if err != nil {
			return fmt.Errorf("output %q: %w", o.name, err)
		}
		if !isWhole {
			return nil
		}
	}
	c.usable = true
	return ctx.Err()
}

// applyChecks takes back the success of each attempt whose work cannot be used, so that its task runs again.
func (v *vertexRun) applyChecks(checks []winnerCheck) error {
	for _, c := range checks {
		c.attempt.dataIsMissing = c.dataIsMissing
		if !c.usable && c.attempt.hasWon() {
			v.takeBackPastSuccess(c.attempt, model.TerminatedAtRecovery)
		}
	}
	sealed := v.sealedOutput(func(o *outputRun) bool { return o.landed })
	if sealed == nil {
		return nil
	}
	for index, attempts := range v.past.tasks {
		if _, isTolerated := v.past.tolerated[index]; !isTolerated && !slices.ContainsFunc(attempts, pastAttempt.hasWon) {
			return fmt.Errorf("recovery of task %d: it must run again, and output %q is already committed", index, sealed.name)
		}
	}
	return nil
}
