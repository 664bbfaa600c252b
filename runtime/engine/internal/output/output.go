package output

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/committer"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// output drives one committer. Its jobs run one at a time.
type output struct {
	set         *Set
	owner       *Owner
	plan        *plan.Output
	publication *lifecycle.PublicationMachine

	setUp    setUpProgress
	setUpErr error
	// place is the Collector's answer, once the output is set up.
	place string
	// isAdopted belongs to the jobs. It says that Adopt has succeeded since the committer was last suspended.
	isAdopted bool

	commitJob *commit.Job
	// commitIndex is its place in the Commits that wait for it.
	commitIndex int
}

type setUpProgress uint8

const (
	setUpUnwanted setUpProgress = iota
	// setUpWanted waits for Set.Verify, is running, or has failed.
	setUpWanted
	setUpDone
)

func newOutput(set *Set, owner *Owner, planned *plan.Output, earlier history.Commit) *output {
	o := &output{set: set, owner: owner, plan: planned, publication: lifecycle.NewPublicationMachine(nil)}
	_, canTell := planned.Committer.(committer.Verifier)
	switch {
	case earlier == history.CommitLanded:
		o.move(lifecycle.PublicationEventCommitted())
	case earlier != history.CommitNotBegun && canTell:
		// A Verifier is asked even after a commit was taken back, in case that had no effect.
		o.move(lifecycle.PublicationEventDoubted())
	case earlier == history.CommitInDoubt:
		o.move(lifecycle.PublicationEventCannotTell())
	}
	return o
}

func (o *output) state() lifecycle.PublicationState { return o.publication.State() }

// move steps the output's machine. A reject is a fault in the engine, so it panics, and the run ends with an internal error.
func (o *output) move(ev lifecycle.PublicationEvent) {
	if err := o.publication.Fire(context.Background(), ev); err != nil {
		panic(err)
	}
}

func (o *output) hasLanded() bool {
	return o.state() == lifecycle.PublicationStatePublished || o.state() == lifecycle.PublicationStateFoundPublished
}

// commitHasBegun reports whether this run has started a commit, or an earlier one has that history does not know the end of.
func (o *output) commitHasBegun() bool {
	switch o.state() {
	case lifecycle.PublicationStateInDoubt, lifecycle.PublicationStateUnknown, lifecycle.PublicationStateFoundPublished:
		return true
	}
	return o.owner.isCommitting
}

// adopt makes sure that a Recoverer has had Adopt. It is for jobs.
func (o *output) adopt(ctx context.Context) error {
	recoverer, canRecover := o.plan.Committer.(committer.Recoverer)
	if !canRecover || o.isAdopted || !o.set.log.IsKept() {
		return nil
	}
	err := recoverer.Adopt(ctx, o.set.runID)
	o.isAdopted = err == nil
	return err
}

// afterAdopting wraps work that may be the committer's first call in this run.
func (o *output) afterAdopting(work supervisor.Work) supervisor.Work {
	return func(ctx context.Context) error {
		if err := o.adopt(ctx); err != nil {
			return err
		}
		return work(ctx)
	}
}

// askIfLanded asks the Verifier. Unless it is the last chance, a question that the end of the DAG cuts short stays open.
func (o *output) askIfLanded(isLastChance bool, then func()) {
	submit := o.set.supervisor.Submit
	if isLastChance {
		submit = o.set.supervisor.SubmitLasting
	}
	verifier, _ := o.plan.Committer.(committer.Verifier)
	hasLanded := false
	ask := func(ctx context.Context) (err error) {
		hasLanded, err = verifier.Landed(ctx)
		return err
	}
	submit("verify "+o.plan.String(), o.afterAdopting(ask), func(err error) {
		switch {
		case err != nil:
			o.setUpErr = fmt.Errorf("set-up of output %q: asking whether its commit landed: %w", o.plan.Name, err)
			if isLastChance || !o.set.supervisor.HasStoppedWork() {
				o.move(lifecycle.PublicationEventCannotTell())
			}
		case hasLanded:
			o.move(lifecycle.PublicationEventProvedLanded())
		default:
			o.move(lifecycle.PublicationEventProvedUnpublished())
		}
		then()
	})
}

// requestSetUp acts only once, though each member of a group calls it.
func (o *output) requestSetUp() {
	if o.setUp != setUpUnwanted {
		return
	}
	o.setUp = setUpWanted
	if !o.set.IsVerifying() {
		o.startSetUp()
	}
}

func (o *output) startSetUp() {
	if o.setUpErr != nil {
		o.announceSetUp()
		return
	}
	hasLanded := o.hasLanded()
	mustSuspend := o.state() == lifecycle.PublicationStateToSuspend
	var place string
	work := func(ctx context.Context) error {
		if mustSuspend {
			if err := o.suspendAndAdopt(ctx); err != nil {
				return err
			}
		}
		if !hasLanded {
			if err := o.plan.Committer.Setup(ctx); err != nil {
				return err
			}
		}
		if collector, collects := o.plan.Committer.(committer.Collector); collects {
			place = collector.Place()
		}
		return nil
	}
	o.set.supervisor.Submit("set up "+o.plan.String(), o.afterAdopting(work), func(err error) {
		if err == nil {
			o.setUp = setUpDone
			o.place = place
		} else {
			o.setUpErr = fmt.Errorf("set-up of output %q: %w", o.plan.Name, err)
		}
		o.announceSetUp()
	})
}

// suspendAndAdopt takes back an earlier run's commit, and starts the committer afresh. It is for jobs.
func (o *output) suspendAndAdopt(ctx context.Context) error {
	suspender, _ := o.plan.Committer.(committer.Suspender)
	if err := suspender.Suspend(ctx); err != nil {
		return err
	}
	o.isAdopted = false
	return o.adopt(ctx)
}

// announceSetUp tells the vertices that write the output that its set-up has succeeded or failed.
func (o *output) announceSetUp() {
	for _, member := range o.owner.members {
		if o.setUp == setUpDone {
			member.setUpCount++
		}
		member.onSetUp()
	}
}

// startCommit reports even for an output that an earlier run has published, so that its owner has something to count.
func (o *output) startCommit(report func(model.OutputID, error)) {
	collector, collects := o.plan.Committer.(committer.Collector)
	var winners []committer.Winner
	if collects {
		winners = o.winners()
	}
	hasLanded := o.hasLanded()
	work := func(ctx context.Context) error {
		if hasLanded {
			return nil
		}
		// History must say that the commit begins before it does.
		err := o.set.log.Sync(ctx)
		if err == nil && collects {
			err = collector.Collect(ctx, winners)
		}
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		return o.plan.Committer.Commit(ctx)
	}
	o.set.timeline.BeginCommit(o.plan.ID)
	o.commitJob = o.set.supervisor.Submit("commit "+o.plan.String(), work, func(err error) {
		o.set.timeline.EndCommit(o.plan.ID, err)
		report(o.plan.ID, err)
	})
}

func (o *output) winners() []committer.Winner {
	var winners []committer.Winner
	for _, member := range o.owner.members {
		for _, work := range member.winners {
			winners = append(winners, o.winner(member, work))
		}
	}
	return winners
}

func (o *output) winner(w *Writer, work Work) committer.Winner {
	return committer.Winner{Vertex: w.vertex, Attempt: work.Attempt, Files: committer.FilesOf(o.plan.Name, work.Messages)}
}

// keep removes what losing attempts have left beside an output that stands.
func (o *output) keep(isResumable bool) {
	log := o.set.log
	if isResumable && o.state() == lifecycle.PublicationStateFoundPublished {
		o.owner.recordCommitted(log)
	}
	collector, collects := o.plan.Committer.(committer.Collector)
	if !collects {
		return
	}
	o.set.supervisor.SubmitBestEffort("clean up "+o.plan.String(), o.afterAdopting(func(ctx context.Context) error {
		// Until history has the commit's end, a restart needs the committer's proof of it.
		if err := log.Sync(ctx); err != nil {
			return err
		}
		return collector.Cleanup(ctx)
	}))
}

// withdraw makes sure that the output is not published. If a later run may go on, it keeps the staged work where the committer can.
func (o *output) withdraw(isResumable bool) {
	suspender, canSuspend := o.plan.Committer.(committer.Suspender)
	_, canRecover := o.plan.Committer.(committer.Recoverer)
	verb, work := "abort", o.plan.Committer.Abort
	switch {
	case isResumable && canSuspend:
		verb, work = "suspend", suspender.Suspend
	case isResumable && canRecover && !o.commitHasBegun():
		return
	}
	set := o.set
	set.supervisor.SubmitLasting(verb+" "+o.plan.String(), o.afterAdopting(work), func(err error) {
		if err != nil {
			set.abortErrors = append(set.abortErrors, fmt.Errorf("%w: %s: %w", ErrNotAborted, o.plan, err))
		} else if isResumable && o.commitHasBegun() {
			set.log.Record(history.Entry{Kind: history.CommitWithdrawn, Name: o.owner.plan.Name, Part: o.plan.Name})
		}
	})
}
