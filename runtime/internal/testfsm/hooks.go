// Package testfsm holds the machines that the runtime's tests run.
package testfsm

//go:generate go tool fsmgen gen .

import (
	"cmp"
	"context"
	"time"
)

// Func is what a Probe runs.
type Func func(context.Context) error

// Run returns the event that runs f.
func Run(f Func) ProbeEvent { return ProbeEventRun(f, "hunter2") }

// Recorder is hooks for both machines. It has no lock, so the race detector sees any second goroutine.
type Recorder struct {
	Notes  []int
	Errors []error
	// Wait is how long a Lamp stays bright. The default is a minute.
	Wait time.Duration
	// OnDim and OnBlink, if set, take the place of those hooks.
	OnDim   func() (LampDimOutcome, error)
	OnBlink func() error
}

// Run implements ProbeHooks.
func (*Recorder) Run(ctx context.Context, f Func) error { return f(ctx) }

// Note implements ProbeHooks.
func (r *Recorder) Note(_ context.Context, n int) error {
	r.Notes = append(r.Notes, n)
	return nil
}

// Result implements ProbeHooks.
func (r *Recorder) Result(_ context.Context, n int, err error) error {
	r.Notes, r.Errors = append(r.Notes, n), append(r.Errors, err)
	return nil
}

// Patience implements LampHooks.
func (r *Recorder) Patience(context.Context) time.Duration { return cmp.Or(r.Wait, time.Minute) }

// Dim implements LampHooks.
func (r *Recorder) Dim(context.Context) (LampDimOutcome, error) {
	if r.OnDim != nil {
		return r.OnDim()
	}
	return LampDimDimmed, nil
}

// Blink implements LampHooks.
func (r *Recorder) Blink(context.Context) error {
	if r.OnBlink != nil {
		return r.OnBlink()
	}
	return nil
}

// Beater is the hooks of a Pulse.
type Beater struct {
	Every time.Duration
	Do    func()
}

// Interval implements PulseHooks.
func (b Beater) Interval(context.Context) time.Duration { return b.Every }

// Beat implements PulseHooks.
func (b Beater) Beat(context.Context) error {
	b.Do()
	return nil
}
