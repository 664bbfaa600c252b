package steps

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var errBoom = errors.New("boom")

// rig is a machine with hooks, an observer and timers that all note what they see.
type rig struct {
	*Machine
	t   *testing.T
	log []string
	// during holds what a hook, or "observer", does besides.
	during  map[string]func() error
	outcome DecideOutcome
	timers  map[string]time.Duration
	ctx     context.Context
}

func newRig(t *testing.T, from State) *rig {
	r := &rig{t: t, during: map[string]func() error{}, timers: map[string]time.Duration{}}
	var err error
	r.Machine, err = Restore(r, from)
	require.NoError(t, err)
	require.NoError(t, r.RunTimers(t.Context(), r))
	r.Observe(func(s Step) { _ = r.note("observer", fmt.Sprintf(" %v %v %s>%v", s.From, s.Event, s.Outcome, s.To)) })
	r.log = nil
	return r
}

func (r *rig) fire(ev Event) error { return r.Fire(r.t.Context(), ev) }

// raising makes a hook raise events the next time that it runs, and then return err.
func (r *rig) raising(hook string, err error, events ...Event) {
	r.during[hook] = func() error {
		delete(r.during, hook)
		for _, ev := range events {
			require.NoError(r.t, r.Raise(ev))
		}
		return err
	}
}

func (r *rig) panicking(hook string, events ...Event) {
	r.raising(hook, nil, events...)
	raise := r.during[hook]
	r.during[hook] = func() error {
		_ = raise()
		panic("bang")
	}
}

func (r *rig) note(hook, detail string) error {
	r.log = append(r.log, hook+detail)
	extra := r.during[hook]
	if extra != nil {
		return extra()
	}
	return nil
}

func (r *rig) noteState(hook string) { _ = r.note(hook, " in "+r.State().String()) }

func (r *rig) Begin(ctx context.Context, job string, tries int) error {
	r.ctx = ctx
	return r.note("Begin", fmt.Sprintf(" %s %d in %v", job, tries, r.State()))
}

func (r *rig) Decide(context.Context) (DecideOutcome, error) { return r.outcome, r.note("Decide", "") }
func (r *rig) Note(context.Context) error                    { return r.note("Note", "") }
func (r *rig) LeaveIdle(context.Context)                     { r.noteState("LeaveIdle") }
func (r *rig) EnterActive(context.Context)                   { r.noteState("EnterActive") }
func (r *rig) LeaveActive(context.Context)                   { r.noteState("LeaveActive") }
func (r *rig) EnterLoading(context.Context)                  { r.noteState("EnterLoading") }
func (r *rig) LeaveLoading(context.Context)                  { r.noteState("LeaveLoading") }
func (r *rig) EnterWorking(context.Context)                  { r.noteState("EnterWorking") }

func (r *rig) Patience(context.Context) time.Duration {
	extra := r.during["Patience"]
	if extra != nil {
		_ = extra()
	}
	return time.Minute
}

func (r *rig) Start(name string, after time.Duration, _ Event) {
	require.NotContains(r.t, r.timers, name, "started twice")
	r.timers[name] = after
}

func (r *rig) Stop(name string) { delete(r.timers, name) }

// age marks the running timers, so that a restart shows.
func (r *rig) age() {
	for name := range r.timers {
		r.timers[name] = aged
	}
}

const aged = time.Nanosecond

type timers = map[string]time.Duration

func loadingTimers() timers {
	return timers{"Active/Deadline": time.Hour, "Loading/Tick": time.Minute, "Loading/Tick#2": 5 * time.Second}
}
