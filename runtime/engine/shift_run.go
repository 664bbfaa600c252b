package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/shift"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// shiftRun is the hooks of the machine that takes the results of jobs, and clears up.
type shiftRun struct {
	driven[shift.Event]
	machine *shift.Machine
	// tick is the longest time between sweeps, and nextTick when the next one is.
	tick, nextTick time.Duration

	// jobs counts those whose result has not been taken, parked those of them that wait
	// for the engine, and givenUp the attempts that are no longer among them.
	jobs, parked, givenUp int
	// steps counts those of all the run's machines. lullAfter is its value when the queued Lull was sent, or else 0.
	steps, lullAfter uint64
	// These tell what could not be cleared up at the end. Only abortErrors become part of the run's error.
	abortErrors, tidyErrors []error
	// unrecorded says that history has yet to hear of the clearing up.
	unrecorded bool
	// doing counts the jobs other than attempts by what they are about.
	doing   map[string]int
	delayed []delayed
}

func (s *shiftRun) attach(r *Run) {
	s.machine, s.tick, s.doing = shift.New(s), time.Hour, map[string]int{}
	for _, v := range r.vertices {
		s.tick = min(s.tick, v.sweepInterval())
	}
	s.drive(r, "run "+r.graph.name, s.machine, s)
}

func (s *shiftRun) stepped(err error) { s.run.dag.stepFailed("the run", err) }

// submit runs work as a job, and then next on the dispatcher.
func (s *shiftRun) submit(ctx context.Context, about string, work func(context.Context) error, next func(error)) *commit.Job {
	s.doing[about]++
	return submit(ctx, s, func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) },
		func(_ struct{}, err error) shift.Event {
			return shift.EventCall(about, func() {
				s.jobs--
				if s.doing[about]--; s.doing[about] == 0 {
					delete(s.doing, about)
				}
				next(err)
			})
		})
}

func submit[T any](ctx context.Context, s *shiftRun, work func(context.Context) (T, error), result func(T, error) shift.Event) *commit.Job {
	s.jobs++
	// A dispatcher takes jobs as long as it handles this run's events.
	job, _ := commit.Submit(ctx, s.run.executor, s.ref, work, result)
	return job
}

// countStep sends a Lull when nothing but events can move the run on.
func (s *shiftRun) countStep() {
	s.steps++
	launching := (s.run.pool.free < s.run.slots || len(s.delayed) > 0) && !s.run.pool.closed
	if s.jobs == s.parked && !launching && s.lullAfter == 0 && s.machine.State() != shift.StateDone {
		s.lullAfter = s.steps
		s.send(shift.EventLull())
	}
}

// takeLull reports whether the run is still. The queue is in order, so with no step since the Lull was sent, none of its events is left.
func (s *shiftRun) takeLull() bool {
	still := s.steps == s.lullAfter
	s.lullAfter = 0
	return still
}

func (s *shiftRun) Continue(_ context.Context, next func()) error {
	next()
	return nil
}

func (s *shiftRun) TakeResult(_ context.Context, id model.AttemptID) error {
	s.run.attempt(id).takeResult()
	return nil
}

func (s *shiftRun) FailIfStalled(context.Context) error {
	if !s.takeLull() || s.run.pool.ignoreReservations() {
		return nil
	}
	d, err := &s.run.dag, s.run.stallError()
	if d.why.Cause == model.NoCause {
		d.terminate(model.Stalled, err)
	} else {
		d.send(dag.EventInternalError(err))
	}
	return nil
}

// StopJobs does not leave it to the machines, which may be broken.
func (s *shiftRun) StopJobs(context.Context) error {
	s.run.stopWork()
	s.run.pool.closed = true
	for _, v := range s.run.vertices {
		for _, a := range v.launched {
			a.stopJob()
		}
	}
	return nil
}

func (s *shiftRun) ClearUp(context.Context) (shift.ClearUpOutcome, error) {
	if !s.takeLull() {
		return shift.ClearUpBusy, nil
	}
	r := s.run
	if r.dag.isResumable() && r.killed.Load() {
		r.dag.recordLateKill()
		return shift.ClearUpBusy, nil
	}
	r.err = r.dag.result()
	if r.past.cleared {
		return shift.ClearUpQuiet, nil
	}
	// An output that was committed per vertex must stand, even if this run has ended before it heard of that.
	if r.commitPerVertex && r.askAboutCommits(r.lasting) {
		return shift.ClearUpBusy, nil
	}
	for _, o := range r.outputs {
		o.clearUp()
	}
	s.unrecorded = r.history != nil
	if !r.dag.isResumable() {
		s.tidy("remove intermediate data", func(context.Context) error { return r.removeIntermediateData() })
	}
	return shift.ClearUpQuiet, nil
}

// tidy submits a job whose failure does not change the run's result.
func (s *shiftRun) tidy(about string, work func(context.Context) error) {
	s.submit(s.run.lasting, about, work, func(err error) {
		if err != nil {
			err = fmt.Errorf("could not %s: %w", about, err)
			s.run.dag.send(dag.EventDagDiagnosticUpdate(err.Error()))
			if s.machine.State() == shift.StateClearing {
				s.tidyErrors = append(s.tidyErrors, err)
			}
		}
	})
}

func (s *shiftRun) Finish(context.Context) (shift.FinishOutcome, error) {
	if !s.takeLull() {
		return shift.FinishBusy, nil
	}
	r := s.run
	if s.unrecorded {
		s.unrecorded = false
		// Without this entry, the next run clears up again.
		if !r.dag.isResumable() && s.abortErrors == nil && s.tidyErrors == nil {
			r.dag.record(RunCleared)
		}
		s.tidy("record the clearing up", r.recorder.sync)
		return shift.FinishBusy, nil
	}
	if s.abortErrors != nil {
		r.err = errors.Join(r.err, errors.Join(s.abortErrors...))
	}
	r.release()
	return shift.FinishQuiet, nil
}
