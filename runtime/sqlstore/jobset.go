package sqlstore

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// storedJob is an unfinished job in the Memory column. A result counts only while its key is
// there, so that it steps the row at most once, and never in a later visit.
type storedJob struct {
	// Name has the form "State/Event".
	Name string `json:"name"`
	Key  string `json:"key"`
	// Waiting is set while the machine defers the job's result. If JSON cannot hold that
	// result, as when it has an error in it, the job runs again once a state has been left.
	Waiting bool `json:"waiting,omitempty"`
}

// job is an unfinished job of a machine that has been built.
type job[E any] struct {
	storedJob
	// work runs the job's hook, and failed makes a result that has only an error.
	work   func(context.Context) E
	failed func(error) E
	// isNew is set if the Jobs table does not have the job yet. wasWaiting is the value of Waiting that was read.
	isNew, wasWaiting bool
}

// jobSet holds the jobs of one row, between reading the row and saving it.
// It implements contract.Jobs, but it only notes which jobs a machine starts and cancels.
type jobSet[E any] struct {
	running []*job[E]
	// ended has the keys of the stored jobs that have finished or been cancelled.
	ended []string
	// stored has the jobs that were read, while resume is matching them with the machine's.
	stored []storedJob
	// finished has the marks that were read, for as long as their visits last.
	finished finishedJobs
}

// resume hands a machine's jobs to the set. Those that are stored keep their keys, if the row is still in the same visit.
func (s *jobSet[E]) resume(ctx context.Context, machine contract.JobRunner[E], stored []storedJob, sameVisit bool) error {
	for _, old := range stored {
		if sameVisit {
			old.Name = machine.JobName(old.Name)
			s.stored = append(s.stored, old)
		} else {
			s.ended = append(s.ended, old.Key)
		}
	}
	err := machine.RunJobs(ctx, s)
	for _, unused := range s.stored {
		s.ended = append(s.ended, unused.Key)
	}
	s.stored = nil
	return err
}

// StartJob implements contract.Jobs.
func (s *jobSet[E]) StartJob(_ context.Context, name string, work func(context.Context) E, failed func(error) E) (cancel func()) {
	started := &job[E]{work: work, failed: failed}
	i := slices.IndexFunc(s.stored, func(old storedJob) bool { return old.Name == name })
	if i >= 0 {
		started.storedJob = s.stored[i]
		started.wasWaiting = started.Waiting
		s.stored = slices.Delete(s.stored, i, i+1)
	} else {
		started.storedJob = storedJob{Name: name, Key: rand.Text()}
		started.isNew = true
	}
	s.running = append(s.running, started)
	return func() { s.end(started) }
}

func (s *jobSet[E]) end(ended *job[E]) {
	s.running = slices.DeleteFunc(s.running, func(other *job[E]) bool { return other == ended })
	if !ended.isNew {
		s.ended = append(s.ended, ended.Key)
	}
}

// find returns the job that has a key and is due to run, or nil.
func (s *jobSet[E]) find(key string) *job[E] {
	for _, candidate := range s.running {
		if candidate.Key == key && !candidate.Waiting {
			return candidate
		}
	}
	return nil
}

// forget makes sure that the Jobs table drops a job, unless the row still has it.
func (s *jobSet[E]) forget(key string) {
	isRunning := slices.ContainsFunc(s.running, func(candidate *job[E]) bool { return candidate.Key == key })
	if !isRunning && !slices.Contains(s.ended, key) {
		s.ended = append(s.ended, key)
	}
}

func (s *jobSet[E]) hasWaiting() bool {
	return slices.ContainsFunc(s.running, func(j *job[E]) bool { return j.Waiting })
}

// wakeWaiting makes the jobs run again whose deferred results the row could not hold.
func (s *jobSet[E]) wakeWaiting(machine contract.ResultDeferrer) {
	for _, j := range s.running {
		j.Waiting = j.Waiting && machine.DefersResultOf(j.Name)
	}
}

// FireAgain implements contract.ResultRetrier. The step of a deferred result has failed, so its job runs again.
func (s *jobSet[E]) FireAgain(name string, _ E) {
	for _, j := range s.running {
		if j.Name == name {
			j.Waiting = false
		}
	}
}

// changed reports whether the Jobs table must be written.
func (s *jobSet[E]) changed() bool {
	return len(s.ended) > 0 || slices.ContainsFunc(s.running, func(j *job[E]) bool { return j.isNew || j.Waiting != j.wasWaiting })
}

// unfinished returns the jobs for the Memory column.
func (s *jobSet[E]) unfinished() []storedJob {
	var all []storedJob
	for _, j := range s.running {
		all = append(all, j.storedJob)
	}
	return all
}

// changes returns what must be written to the Jobs table.
func (s *jobSet[E]) changes() jobChanges {
	changes := jobChanges{ended: s.ended}
	for _, j := range s.running {
		switch {
		case j.isNew:
			changes.started = append(changes.started, j.storedJob)
		case j.Waiting && !j.wasWaiting:
			changes.waiting = append(changes.waiting, j.Key)
		case j.wasWaiting && !j.Waiting:
			changes.woken = append(changes.woken, j.Key)
		}
	}
	return changes
}

// jobChanges is what a step has done to its row's jobs. The strings are the jobs' keys.
type jobChanges struct {
	started               []storedJob
	ended, waiting, woken []string
}
