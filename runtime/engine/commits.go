package engine

import (
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// commits is those that a vertex or the DAG waits for.
type commits []*outputRun

func (c *commits) start(owner *outputOwner, report func(model.OutputID, error)) {
	owner.committing = true
	for _, o := range owner.runs {
		o.awaitedAt, *c = len(*c), append(*c, o)
		o.commit(report)
	}
}

func (c commits) cancel() {
	for _, o := range c {
		o.job.Cancel()
	}
}

func (c *commits) remove(o *outputRun) {
	last := (*c)[len(*c)-1]
	last.awaitedAt, (*c)[o.awaitedAt] = o.awaitedAt, last
	*c = (*c)[:len(*c)-1]
}

// settle takes a commit's result, and returns the cause of a failure.
func (c *commits) settle(o *outputRun, err error) (why model.Termination, failed bool) {
	c.remove(o)
	if err == nil {
		o.landed = true
		if o.run.commitPerVertex && o.owner.isCommitted() {
			o.owner.recordCommitted(o.run)
		}
		return why, false
	}
	why = model.Termination{Cause: model.CommitFailure, Err: fmt.Errorf("commit of %s: %w", o.describe(), err)}
	if errors.Is(err, ErrHistory) {
		why.Cause = model.RecoveryFailure
	}
	return why, true
}
