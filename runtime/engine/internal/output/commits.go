package output

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Commits holds the commits that a vertex or the DAG waits for.
type Commits struct {
	set     *Set
	report  func(model.OutputID, error)
	pending []*output
}

// NewCommits returns an empty list. report is to send each commit's result to its machine, whose hook then calls Settle.
func (s *Set) NewCommits(report func(model.OutputID, error)) Commits {
	return Commits{set: s, report: report}
}

// Start starts the commit of each of an owner's outputs.
func (c *Commits) Start(owner *Owner) {
	owner.isCommitting = true
	for _, o := range owner.outputs {
		o.commitIndex = len(c.pending)
		c.pending = append(c.pending, o)
		o.startCommit(c.report)
	}
}

// Len counts the commits that have not been settled.
func (c *Commits) Len() int { return len(c.pending) }

// Pending yields their outputs' names, and the contexts of their jobs.
func (c *Commits) Pending() iter.Seq2[string, context.Context] {
	return func(yield func(string, context.Context) bool) {
		for _, o := range c.pending {
			if !yield(o.plan.Name, o.commitJob.Context()) {
				return
			}
		}
	}
}

// Cancel ends their contexts. Each still reports.
func (c *Commits) Cancel() {
	for _, o := range c.pending {
		o.commitJob.Cancel()
	}
}

// Settle takes a commit's result. If the commit has failed, it returns the reason to end the vertex or DAG with.
func (c *Commits) Settle(id model.OutputID, err error) (why model.Termination, hasLanded bool) {
	o := c.set.outputs[id]
	c.remove(o)
	if err != nil {
		why = model.Termination{Cause: model.CommitFailure, Err: fmt.Errorf("commit of %s: %w", o.plan, err)}
		if errors.Is(err, history.ErrHistory) {
			why.Cause = model.RecoveryFailure
		}
		return why, false
	}
	o.move(lifecycle.PublicationEventCommitted())
	if c.set.perVertex && o.owner.IsCommitted() {
		o.owner.recordCommitted(c.set.log)
	}
	return why, true
}

// remove moves the last commit into the gap.
func (c *Commits) remove(o *output) {
	last := c.pending[len(c.pending)-1]
	last.commitIndex = o.commitIndex
	c.pending[o.commitIndex] = last
	c.pending = c.pending[:len(c.pending)-1]
}
