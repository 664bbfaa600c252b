package sim

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Environment supplies what one machine's hooks expect to find in their context, such as a
// transaction. E is the machine's Event type. Package storetest has one for stored machines.
type Environment[E any] interface {
	// RunStep calls step with a context that derives from ctx. It returns step's error, and may
	// add its own. If it returns an error, it has undone what the hooks did.
	RunStep(ctx context.Context, step func(context.Context) error) error
	// RunJob calls the work of a job that the machine declares with `run`, and returns the result.
	RunJob(ctx context.Context, work func(context.Context) E) E
}

// AttachIn is dispatch.AttachAs for a machine whose hooks run in an environment.
//
// A machine cannot take back an arc. So if the environment undoes a step that has taken
// effect, the two would disagree from then on, and the run ends with a [Misstep].
func AttachIn[E dispatch.Event, M dispatch.Machine[E]](w *World, name string, m M, env Environment[E]) *dispatch.Ref[E] {
	w.hasEnvironment = true
	wrapped := &wrappedMachine[E]{Machine: m, env: env}
	if runner, ok := wrapped.Machine.(jobRunner[E]); ok {
		return dispatch.AttachAs[E](w.dispatcher, name, &wrappedJobRunner[E]{wrapped, runner})
	}
	return dispatch.AttachAs[E](w.dispatcher, name, wrapped)
}

// machineWrapper lets the monitor reach the optional interfaces of a wrapped machine.
type machineWrapper interface {
	unwrap() dispatch.Inspector
}

// wrappedMachine takes a machine's steps in its environment. It replaces the methods through
// which a simulated dispatcher runs hooks. The others serve calls that wait, which a run cannot make.
type wrappedMachine[E dispatch.Event] struct {
	dispatch.Machine[E]
	env Environment[E]
}

func (m *wrappedMachine[E]) unwrap() dispatch.Inspector { return m.Machine }

func (m *wrappedMachine[E]) Fire(ctx context.Context, ev E) error {
	return m.runStep(ctx, func(ctx context.Context) error { return m.Machine.Fire(ctx, ev) })
}

func (m *wrappedMachine[E]) StartWith(ctx context.Context, timers contract.Timers[E]) error {
	return m.runStep(ctx, func(ctx context.Context) error { return m.Machine.StartWith(ctx, timers) })
}

// runStep returns the machine's own error unwrapped where it can, since the dispatcher and the checker look at its type.
func (m *wrappedMachine[E]) runStep(ctx context.Context, step func(context.Context) error) error {
	var own error
	err := m.env.RunStep(ctx, func(ctx context.Context) error {
		own = step(ctx)
		return own
	})
	effect, isGenerated := errors.AsType[contract.EffectReporter](own)
	if err == nil || isGenerated && !effect.TookEffect() {
		return own
	}
	return &undoneError{own: own, cause: err}
}

// jobRunner has the optional interfaces by which a dispatcher recognises a machine with jobs.
type jobRunner[E any] interface {
	contract.Statechart
	contract.JobRunner[E]
}

// wrappedJobRunner is a wrappedMachine whose jobs run in its environment too.
type wrappedJobRunner[E dispatch.Event] struct {
	*wrappedMachine[E]
	jobRunner[E]
}

func (m *wrappedJobRunner[E]) RunJobs(ctx context.Context, jobs contract.Jobs[E]) error {
	if jobs == nil {
		return m.jobRunner.RunJobs(ctx, nil)
	}
	return m.jobRunner.RunJobs(ctx, wrappedJobs[E]{jobs.(dispatcherJobs[E]), m.env})
}

// dispatcherJobs is what a dispatcher gives to RunJobs.
type dispatcherJobs[E any] interface {
	contract.Jobs[E]
	contract.ResultRetrier[E]
}

type wrappedJobs[E any] struct {
	dispatcherJobs[E]
	env Environment[E]
}

func (js wrappedJobs[E]) StartJob(ctx context.Context, name string, work func(context.Context) E, failed func(error) E) (cancel func()) {
	inEnvironment := func(ctx context.Context) E { return js.env.RunJob(ctx, work) }
	return js.dispatcherJobs.StartJob(ctx, name, inEnvironment, failed)
}

// undoneError is the error for a step that an environment has failed, although the machine has not refused the event.
type undoneError struct {
	// own is the machine's error, or nil. cause is the environment's.
	own, cause error
}

func (e *undoneError) Error() string {
	return fmt.Sprintf("a step was undone after the machine had taken it, which the simulator cannot follow: %v", e.cause)
}
