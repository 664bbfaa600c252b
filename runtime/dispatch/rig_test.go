package dispatch_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

var errBoom = errors.New("boom")

// rig is a dispatcher with one Probe.
type rig struct {
	*dispatch.Dispatcher
	fsm.Recorder
	t        *testing.T
	ctx      context.Context
	probe    *dispatch.Ref[fsm.ProbeEvent]
	failures []*dispatch.Failure
}

// inRig runs a test in a synctest bubble, which fails it if a goroutine is left
// over, and lets it wait for all to block without sleeping.
func inRig(t *testing.T, test func(*testing.T, *rig), options ...dispatch.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, ctx: t.Context()}
		collect := dispatch.WithErrorHandler(func(f *dispatch.Failure) { r.failures = append(r.failures, f) })
		r.Dispatcher = dispatch.New(append([]dispatch.Option{collect}, options...)...)
		defer func() { require.NoError(t, r.Close(r.ctx)) }()
		r.probe = dispatch.Attach(r.Dispatcher, fsm.NewProbeMachine(&r.Recorder))
		r.drain()
		test(t, r)
	})
}

func (r *rig) drain() { require.NoError(r.t, r.Drain(r.ctx)) }

func (r *rig) post(events ...fsm.ProbeEvent) {
	for _, ev := range events {
		require.NoError(r.t, r.probe.Post(r.ctx, ev))
	}
}

// hold keeps the dispatcher in a hook until release is called.
func (r *rig) hold() (release func()) {
	gate := make(chan struct{})
	r.post(fsm.Run(func(context.Context) error { <-gate; return nil }))
	synctest.Wait()
	return func() { close(gate) }
}

// begin runs f on a goroutine until it returns or blocks.
func begin(f func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	synctest.Wait()
	return result
}

func fail(err error) fsm.ProbeEvent { return fsm.Run(func(context.Context) error { return err }) }

func note(n int) fsm.ProbeEvent { return fsm.ProbeEventNote(n) }
