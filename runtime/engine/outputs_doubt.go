package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// An earlier run may have stopped in the middle of a commit. Only the committer can then tell whether that landed.

// commitInDoubt returns an error if an output's committer cannot.
func (r *Run) commitInDoubt() (err error) {
	for _, o := range r.outputs {
		if _, canTell := o.committer.(Verifier); o.begunEarlier && !canTell {
			err = errors.Join(err, fmt.Errorf("an earlier run stopped in the commit of %s, whose committer cannot tell whether that landed", o.describe()))
		}
	}
	return err
}

// isInDoubt reports whether the committer can tell, and has yet to be asked.
func (o *outputRun) isInDoubt() bool {
	_, canTell := o.committer.(Verifier)
	return canTell && o.begunEarlier && !o.verified
}

// askAboutCommits asks each committer that can tell, and reports whether there was any. No output is set up
// and no task runs until all have answered, since what is published decides whether a task's work may change.
func (r *Run) askAboutCommits(ctx context.Context) bool {
	for _, o := range r.outputs {
		if o.isInDoubt() {
			r.doubts++
			o.askIfLanded(ctx)
		}
	}
	return r.doubts > 0
}

func (o *outputRun) askIfLanded(ctx context.Context) {
	verifier, _ := o.committer.(Verifier)
	landed := false
	o.run.shift.submit(ctx, "verify "+o.describe(), o.afterAdopting(func(ctx context.Context) (err error) {
		landed, err = verifier.Landed(ctx)
		return err
	}), func(err error) {
		// A question that the end of the run has cut short may be asked again.
		o.verified = err == nil || ctx.Err() == nil
		if err == nil {
			o.landed = landed
			o.begunEarlier = landed
		} else {
			o.setupErr = fmt.Errorf("set-up of output %q: asking whether its commit landed: %w", o.name, err)
		}
		o.run.doubts--
		if o.run.doubts == 0 && o.run.dag.end == 0 {
			o.run.goOnAfterDoubts()
		}
	})
}

func (r *Run) goOnAfterDoubts() {
	// Outputs that commit together are all taken back if they can be, since tasks may have to run again for the rest.
	isPartial := !r.commitPerVertex && slices.ContainsFunc(r.outputs, func(o *outputRun) bool { return !o.landed })
	for _, o := range r.outputs {
		if _, suspends := o.committer.(Suspender); isPartial && o.landed && suspends {
			o.landed = false
			o.begunEarlier = false
			o.suspendFirst = true
		}
		if o.settingUp {
			o.startSetUp()
		}
	}
	for _, v := range r.vertices {
		v.feed()
	}
}
