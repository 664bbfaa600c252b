// Package output sets up, commits and cleans up the outputs of a run.
//
// A Set has all of them. Each vertex sees the ones that it writes through a Writer, and a vertex or
// the DAG keeps the commits that it waits for in Commits. Every call of a committer is a job.
package output

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/committer"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/timeline"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// ErrNotAborted is joined to the error of a run that may have left an output behind.
var ErrNotAborted = errors.New("an abort failed")

// Set holds the outputs of one run.
type Set struct {
	supervisor *supervisor.Supervisor
	log        *history.Log
	timeline   *timeline.Timeline
	runID      string
	perVertex  bool

	// outputs is by id, and writers by vertex id.
	outputs []*output
	owners  []*Owner
	writers []*Writer
	// questions counts the committers that have been asked whether an earlier commit landed, and have yet to answer.
	questions   int
	abortErrors []error
}

// Owner is a vertex or group whose outputs commit together.
type Owner struct {
	plan    *plan.Owner
	outputs []*output
	members []*Writer
	// isCommitting is set once this run has started their commit.
	isCommitting bool
}

// NewSet returns the outputs of a plan, in the state that earlier runs have left. The timeline may be nil.
func NewSet(p *plan.Plan, s *supervisor.Supervisor, log *history.Log, t *timeline.Timeline, recovered *history.Recovered) *Set {
	set := &Set{supervisor: s, log: log, timeline: t, runID: recovered.RunID, perVertex: p.CommitPerVertex}
	for _, v := range p.Vertices {
		set.writers = append(set.writers, &Writer{set: set, vertex: v.Name})
	}
	for _, planned := range p.Owners {
		owner := &Owner{plan: planned}
		for _, o := range planned.Outputs {
			owner.outputs = append(owner.outputs, newOutput(set, owner, o, recovered.Commits[o.ID]))
		}
		for _, member := range planned.Members {
			writer := set.writers[member.ID]
			writer.join(owner)
			owner.members = append(owner.members, writer)
		}
		set.owners = append(set.owners, owner)
		set.outputs = append(set.outputs, owner.outputs...)
	}
	return set
}

// Writer returns the view of one vertex.
func (s *Set) Writer(id model.VertexID) *Writer { return s.writers[id] }

// Owners returns the vertices and groups that have outputs.
func (s *Set) Owners() []*Owner { return s.owners }

// CheckVerifiable returns an error if an earlier run stopped in a commit of which the committer cannot tell whether it landed.
func (s *Set) CheckVerifiable() error {
	var errs []error
	for _, o := range s.outputs {
		if o.state() == lifecycle.PublicationStateUnknown {
			errs = append(errs, fmt.Errorf("an earlier run stopped in the commit of %s, whose committer cannot tell whether that landed", o.plan))
		}
	}
	return errors.Join(errs...)
}

// Verify asks, of each commit that is in doubt, whether it landed. If there is any, it calls then after the last answer.
// The end of the DAG cuts the questions short.
func (s *Set) Verify(then func()) { s.ask(false, then) }

// VerifyAtEnd is Verify for a DAG that has ended. It reports whether any commit was in doubt.
func (s *Set) VerifyAtEnd() bool {
	s.ask(true, func() {})
	return s.IsVerifying()
}

// IsVerifying reports whether an answer is awaited. Meanwhile no output is set up, and no task may start.
func (s *Set) IsVerifying() bool { return s.questions > 0 }

func (s *Set) ask(isLastChance bool, then func()) {
	for _, o := range s.outputs {
		if o.state() != lifecycle.PublicationStateInDoubt {
			continue
		}
		s.questions++
		o.askIfLanded(isLastChance, func() {
			s.questions--
			if s.questions == 0 {
				then()
			}
		})
	}
}

// ResumeSetUp starts the set-ups that have waited for Verify.
func (s *Set) ResumeSetUp() {
	// Outputs that commit together are all taken back if they can be, since tasks may have to run again for the rest.
	isPartial := !s.perVertex && !allLanded(s.outputs)
	for _, o := range s.outputs {
		_, canSuspend := o.plan.Committer.(committer.Suspender)
		if isPartial && canSuspend && o.hasLanded() {
			o.move(lifecycle.PublicationEventOthersUnpublished())
		}
		if o.setUp == setUpWanted {
			o.startSetUp()
		}
	}
}

// CleanUp settles what becomes of each output. The DAG has ended by then, and no other job runs.
// isResumable says that a later run may go on from this one.
func (s *Set) CleanUp(hasSucceeded, isResumable bool) {
	for _, o := range s.outputs {
		stands := hasSucceeded
		if s.perVertex {
			stands = o.owner.IsCommitted()
		}
		if stands {
			o.keep(isResumable)
		} else {
			o.withdraw(isResumable)
		}
	}
}

// AbortErrors returns the failures of CleanUp that may have left an output published.
func (s *Set) AbortErrors() []error { return s.abortErrors }

// Plan returns the owner as it was declared.
func (o *Owner) Plan() *plan.Owner { return o.plan }

// IsCommitting reports whether this run has started the owner's commit, whether or not that has ended.
func (o *Owner) IsCommitting() bool { return o.isCommitting }

// IsCommitted reports whether all the owner's outputs have landed.
func (o *Owner) IsCommitted() bool { return allLanded(o.outputs) }

func (o *Owner) recordCommitted(log *history.Log) {
	kind := history.VertexCommitFinished
	if o.plan.IsGroup {
		kind = history.GroupCommitFinished
	}
	log.Record(history.Entry{Kind: kind, Name: o.plan.Name})
}

func allLanded(outputs []*output) bool {
	return !slices.ContainsFunc(outputs, func(o *output) bool { return !o.hasLanded() })
}
