package supervisor

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Hooks is what the hooks of each of a run's machines have in common.
type Hooks interface {
	// AfterStep follows each step. Its error is a reject or a panic, and so a fault in the engine.
	AfterStep(err error)
}

// Driver is a machine as the dispatcher sees it. It takes each step under the supervisor's lock,
// and hands a reject or a panic to the machine's hooks, whatever the dispatcher's own error handler does.
type Driver[E dispatch.Event] struct {
	dispatch.Machine[E]
	ref        *dispatch.Ref[E]
	supervisor *Supervisor
	hooks      Hooks
}

// Attach puts a machine on the supervisor's dispatcher. The name is for monitors.
func (d *Driver[E]) Attach(s *Supervisor, name string, machine dispatch.Machine[E], hooks Hooks) {
	d.Machine = machine
	d.supervisor = s
	d.hooks = hooks
	d.ref = dispatch.AttachAs(s.dispatcher, name, d)
}

// IsAttached reports whether Attach has been called.
func (d *Driver[E]) IsAttached() bool { return d.ref != nil }

// Detach takes the machine off the dispatcher, once its queued events are handled.
func (d *Driver[E]) Detach() { d.ref.Detach() }

// Send queues an event. It is safe on any goroutine. It drops the event once the run is done, when none matters.
func (d *Driver[E]) Send(ev E) { _ = d.ref.Send(ev) }

// TrySend is Send for a caller who must know whether the dispatcher has taken the event.
func (d *Driver[E]) TrySend(ev E) error { return d.ref.Send(ev) }

// Fire takes one step. It is for the dispatcher.
func (d *Driver[E]) Fire(ctx context.Context, ev E) (err error) {
	d.supervisor.mu.Lock()
	defer func() {
		if value := recover(); value != nil {
			err = dispatch.Recovered(value)
		}
		d.hooks.AfterStep(err)
		d.supervisor.endStep()
	}()
	return d.Machine.Fire(ctx, ev)
}

// ObserveNames holds each call of the observer back until the step has let go of the lock, so that a monitor can ask for the run's status.
func (d *Driver[E]) ObserveNames(observer func(from string, ev E, outcome, to string)) {
	if observer == nil {
		d.Machine.ObserveNames(nil)
		return
	}
	s := d.supervisor
	d.Machine.ObserveNames(func(from string, ev E, outcome, to string) {
		s.observations = append(s.observations, func() { observer(from, ev, outcome, to) })
	})
}

// endStep lets go of the lock, and then tells the monitors and the logger.
func (s *Supervisor) endStep() {
	s.countStep()
	observations := s.observations
	s.observations = nil
	s.mu.Unlock()
	for _, observe := range observations {
		observe()
	}
}
