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

// checkPast looks, once the outputs are set up, whether what earlier winners made is still there. The vertex waits for it.
func (v *vertexRun) checkPast() {
	if v.past.tasks == nil || v.pastCheck != unchecked || !v.outputsAreSetUp() {
		return
	}
	v.pastCheck = beingChecked
	landed := map[*outputRun]bool{}
	for _, o := range v.outputs {
		landed[o] = o.landed
	}
	v.run.shift.submit(v.run.working, fmt.Sprintf("check the earlier work of vertex %q", v.name), func(ctx context.Context) error {
		for _, attempts := range v.past.tasks {
			for i := range attempts {
				if p := &attempts[i]; p.ending != nil && p.ending.End == model.Succeeded {
					if err := v.checkWinner(ctx, p, landed); err != nil {
						return fmt.Errorf("recovery of task %d: %w", p.ending.Attempt.Task.Index, err)
					}
				}
			}
		}
		return nil
	}, func(err error) {
		v.pastCheck, v.pastErr = checked, err
		v.signalIfReady()
	})
}

type checkState uint8

const (
	unchecked checkState = iota
	beingChecked
	checked
)

// checkWinner runs in a job. It takes away the ending of an attempt whose work cannot be used, so that its task runs again.
func (v *vertexRun) checkWinner(ctx context.Context, p *pastAttempt, landed map[*outputRun]bool) error {
	id, messages := p.ending.Attempt, p.ending.Messages
	files, err := v.admit(id, messages)
	if err != nil {
		return err
	}
	final := slices.IndexFunc(v.outputs, func(o *outputRun) bool {
		_, writesApart := o.committer.(Collector)
		return landed[o] && !writesApart
	})
	// Missing data can wait until it is asked for, unless it can be made now and not then.
	p.dataIsMissing = slices.ContainsFunc(files, dataFile.isMissing)
	usable := !p.dataIsMissing || !v.commitsEarly() || final >= 0
	for _, o := range v.outputs {
		if recoverer, recovers := o.committer.(Recoverer); usable && !landed[o] {
			if usable = recovers; recovers {
				if usable, err = recoverer.RecoverTask(ctx, o.winner(v, id, messages)); err != nil {
					return fmt.Errorf("output %q: %w", o.name, err)
				}
			}
		}
	}
	if usable {
		return ctx.Err()
	}
	if final >= 0 {
		return fmt.Errorf("it must run again, and output %q is already committed", v.outputs[final].name)
	}
	p.ending = nil
	return nil
}
