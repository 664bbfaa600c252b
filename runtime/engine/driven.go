package engine

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// driven is a machine as the dispatcher sees it. It takes each step under the run's
// lock, and turns a reject or a panic into an internal error, whoever's the dispatcher is.
type driven[E dispatch.Event] struct {
	dispatch.Machine[E]
	ref   *dispatch.Ref[E]
	run   *Run
	owner owner
}

// owner is the hooks of a machine.
type owner interface {
	// stepped follows each step, with its error.
	stepped(err error)
}

func (m *driven[E]) drive(r *Run, name string, machine dispatch.Machine[E], o owner) {
	m.Machine, m.run, m.owner = machine, r, o
	m.ref = dispatch.AttachAs(r.dispatcher, name, m)
}

func (m *driven[E]) Fire(ctx context.Context, ev E) (err error) {
	m.run.mu.Lock()
	defer func() {
		if value := recover(); value != nil {
			err = dispatch.Recovered(value)
		}
		m.owner.stepped(err)
		m.run.shift.countStep()
		observations := m.run.observations
		m.run.observations = nil
		m.run.mu.Unlock()
		for _, observe := range observations {
			observe()
		}
	}()
	return m.Machine.Fire(ctx, ev)
}

// ObserveNames holds each call of the observer back until the step has let go of the lock, so that a monitor can call Status.
func (m *driven[E]) ObserveNames(observer func(from string, ev E, outcome, to string)) {
	if observer == nil {
		m.Machine.ObserveNames(nil)
		return
	}
	m.Machine.ObserveNames(func(from string, ev E, outcome, to string) {
		m.run.observations = append(m.run.observations, func() { observer(from, ev, outcome, to) })
	})
}

// send is safe on any goroutine. It fails only when the run is done, and then no event matters.
func (m *driven[E]) send(ev E) { _ = m.ref.Send(ev) }
