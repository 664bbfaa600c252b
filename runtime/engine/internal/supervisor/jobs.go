package supervisor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// jobs counts a run's jobs, and holds what they run on.
type jobs struct {
	executor commit.Executor
	// lasting has the values of the run's context and never ends. working also ends when the DAG does.
	lasting, working context.Context
	stopWork         context.CancelFunc

	// pending counts the jobs whose result has not been taken, and blocked those of them that wait for the engine.
	pending, blocked int
	// givenUp counts the attempts that the run no longer waits for.
	givenUp int
	// described counts the pending jobs other than attempts, by what they are about.
	described map[string]int
	// cleanUpErrors holds the failures of SubmitBestEffort since the cleaning up began.
	cleanUpErrors []error
}

func newJobs(ctx context.Context, executor commit.Executor) jobs {
	if executor == nil {
		executor = make(workerPool)
	}
	j := jobs{executor: executor, lasting: context.WithoutCancel(ctx), described: map[string]int{}}
	j.working, j.stopWork = context.WithCancel(j.lasting)
	return j
}

func (j *jobs) areWorking() bool { return j.pending != j.blocked }

func (j *jobs) close() {
	j.stopWork()
	if pool, isOwn := j.executor.(workerPool); isOwn {
		close(pool)
	}
}

// Work is the part of a job that runs off the dispatcher.
type Work func(ctx context.Context) error

// Submit runs work as a job whose context ends with the DAG, and then calls then in a step. about describes it for the run's status.
func (s *Supervisor) Submit(about string, work Work, then func(error)) *commit.Job {
	return s.submit(s.jobs.working, about, work, then)
}

// SubmitLasting is Submit for work that goes on after the DAG has ended.
func (s *Supervisor) SubmitLasting(about string, work Work, then func(error)) *commit.Job {
	return s.submit(s.jobs.lasting, about, work, then)
}

// HasStoppedWork reports whether the end of the DAG has ended the contexts of Submit.
func (s *Supervisor) HasStoppedWork() bool { return s.jobs.working.Err() != nil }

// SubmitBestEffort is SubmitLasting for work whose failure is only a warning.
func (s *Supervisor) SubmitBestEffort(about string, work Work) {
	s.SubmitLasting(about, work, func(err error) {
		if err == nil {
			return
		}
		err = fmt.Errorf("could not %s: %w", about, err)
		s.run.Warn(err.Error())
		if s.machine.State() == lifecycle.SupervisorStateCleaningUp {
			s.jobs.cleanUpErrors = append(s.jobs.cleanUpErrors, err)
		}
	})
}

func (s *Supervisor) submit(ctx context.Context, about string, work Work, then func(error)) *commit.Job {
	s.jobs.pending++
	s.jobs.described[about]++
	run := func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) }
	report := func(_ struct{}, err error) lifecycle.SupervisorEvent {
		return lifecycle.SupervisorEventCall(about, func() {
			s.jobs.countResult(about)
			then(err)
		})
	}
	// A dispatcher takes jobs for as long as it handles this run's events, so there is no error.
	job, _ := commit.Submit(ctx, s.jobs.executor, s.driver.ref, run, report)
	return job
}

func (j *jobs) countResult(about string) {
	j.pending--
	j.described[about]--
	if j.described[about] == 0 {
		delete(j.described, about)
	}
}

// AttemptJob is the job that runs an attempt. Its methods are called off the dispatcher.
type AttemptJob interface {
	// Run is not called if the job is cancelled first.
	Run(ctx context.Context) (struct{}, error)
	// Exit takes the job's error, and returns the id with which Run.TakeResult is then called.
	Exit(err error) model.AttemptID
}

// Launch submits the job of an attempt. The run waits for it until AttemptReturned or GiveUpAttempt.
func (s *Supervisor) Launch(attempt AttemptJob) *commit.Job {
	s.jobs.pending++
	report := func(_ struct{}, err error) lifecycle.SupervisorEvent {
		return lifecycle.SupervisorEventExited(attempt.Exit(err))
	}
	job, _ := commit.Submit(s.jobs.lasting, s.jobs.executor, s.driver.ref, attempt.Run, report)
	return job
}

// AttemptReturned notes that the result of an attempt's job has been taken.
func (s *Supervisor) AttemptReturned() { s.jobs.pending-- }

// GiveUpAttempt lets the run end without an attempt's job.
func (s *Supervisor) GiveUpAttempt() {
	s.jobs.pending--
	s.jobs.givenUp++
}

// AttemptBlocked notes that an attempt's job can go on only after some step.
func (s *Supervisor) AttemptBlocked() { s.jobs.blocked++ }

// AttemptUnblocked undoes AttemptBlocked.
func (s *Supervisor) AttemptUnblocked() { s.jobs.blocked-- }

// GivenUp counts the attempts that may still be running when the run is done.
func (s *Supervisor) GivenUp() int { return s.jobs.givenUp }

// PendingJobs describes the pending jobs other than attempts, in sorted order.
func (s *Supervisor) PendingJobs() []string { return slices.Sorted(maps.Keys(s.jobs.described)) }

// CleanUpErrors returns the failures of SubmitBestEffort since the cleaning up began.
func (s *Supervisor) CleanUpErrors() []error { return s.jobs.cleanUpErrors }

// workerPool is the default executor. Every job starts at once, on an idle goroutine if there is one.
// A new goroutine would have to grow its stack, which costs more than a short task does.
type workerPool chan *commit.Job

func (p workerPool) Execute(job *commit.Job) {
	select {
	case p <- job:
	default:
		go p.work(job)
	}
}

func (workerPool) Pause(*commit.Job, func() bool) bool { return true }

// work runs jobs until the pool is closed.
func (p workerPool) work(first *commit.Job) {
	first.Finish()
	for job := range p {
		job.Finish()
	}
}
