package engine

import (
	"context"
	"fmt"
)

// clearUp settles what becomes of an output when its run has ended. No other job runs by then.
func (o *outputRun) clearUp() {
	suspender, suspends := o.committer.(Suspender)
	_, recovers := o.committer.(Recoverer)
	switch resumable := o.run.dag.isResumable(); {
	case o.stands():
		o.cleanUp()
	case resumable && suspends:
		o.withdraw("suspend", suspender.Suspend)
	case resumable && recovers && !o.commitHasBegun():
		// What is staged stays for the next run.
	default:
		o.withdraw("abort", o.committer.Abort)
	}
}

// stands reports whether the output is to stay published.
func (o *outputRun) stands() bool {
	if !o.run.commitPerVertex {
		return o.run.err == nil
	}
	return o.owner.isCommitted()
}

// commitHasBegun counts earlier runs too.
func (o *outputRun) commitHasBegun() bool { return o.owner.committing || o.begunEarlier }

// withdraw makes sure that the output is not published, by Abort or Suspend.
func (o *outputRun) withdraw(verb string, work func(context.Context) error) {
	r := o.run
	r.shift.submit(r.lasting, verb+" "+o.describe(), o.afterAdopting(work), func(err error) {
		if err != nil {
			r.shift.abortErrors = append(r.shift.abortErrors, fmt.Errorf("%w: %s: %w", ErrNotAborted, o.describe(), err))
		} else if r.dag.isResumable() && o.commitHasBegun() {
			r.record(Entry{Kind: CommitWithdrawn, Name: o.owner.name, Part: o.name})
		}
	})
}

// cleanUp removes what losing attempts have left beside an output that stands.
func (o *outputRun) cleanUp() {
	r := o.run
	if r.dag.isResumable() && o.begunEarlier {
		o.owner.recordCommitted(r) // So far only the committer may know of it.
	}
	collector, collects := o.committer.(Collector)
	if !collects {
		return
	}
	r.shift.tidy("clean up "+o.describe(), o.afterAdopting(func(ctx context.Context) error {
		// Until history has the commit's end, a restart needs the committer's proof of it.
		if err := r.recorder.sync(ctx); err != nil {
			return err
		}
		return collector.Cleanup(ctx)
	}))
}

// afterAdopting is for work that may come without a set-up in this run.
func (o *outputRun) afterAdopting(work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := o.adopt(ctx); err != nil {
			return err
		}
		return work(ctx)
	}
}
