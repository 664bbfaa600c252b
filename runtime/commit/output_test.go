package commit_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// ledger has no lock, so the race detector sees operations that overlap.
type ledger struct {
	calls []string
	// during takes the place of an operation, once.
	during map[string]func(context.Context) error
}

func (l *ledger) do(ctx context.Context, name string) error {
	defer func() { l.calls = append(l.calls, name) }()
	if f := l.during[name]; f != nil {
		delete(l.during, name)
		return f(ctx)
	}
	return nil
}

func (l *ledger) Setup(ctx context.Context) error  { return l.do(ctx, "setup") }
func (l *ledger) Commit(ctx context.Context) error { return l.do(ctx, "commit") }
func (l *ledger) Abort(ctx context.Context) error  { return l.do(ctx, "abort") }

func result(err error) fsm.ProbeEvent { return fsm.ProbeEventResult(0, err) }

type operation func(context.Context, func(error) fsm.ProbeEvent) error

func ask(t *testing.T, operations ...operation) {
	t.Helper()
	for _, do := range operations {
		require.NoError(t, do(t.Context(), result))
	}
}

func TestOperationsRunInOrderAndSucceedOnce(t *testing.T) {
	inRig(t, 4, func(t *testing.T, r *rig) {
		failing := func(context.Context) error { return errBoom }
		l := &ledger{during: map[string]func(context.Context) error{"setup": failing, "commit": failing}}
		out := commit.NewOutput(r.pool, r.ref, l)
		ask(t, out.Setup, out.Commit, out.Setup, out.Commit, out.Commit, out.Commit, out.Setup)
		r.drain()
		assert.Equal(t, []error{errBoom, commit.ErrNotSetUp, nil, errBoom, nil, nil, nil}, r.Errors)
		assert.Equal(t, []string{"setup", "setup", "commit", "commit"}, l.calls)
	})
}

func TestAbortWaitsForACommitThatIgnoresItsCancellation(t *testing.T) {
	inRig(t, 4, func(t *testing.T, r *rig) {
		gate := make(chan struct{})
		l := &ledger{during: map[string]func(context.Context) error{"commit": func(ctx context.Context) error { <-ctx.Done(); <-gate; return nil }}}
		out := commit.NewOutput(r.pool, r.ref, l)
		ask(t, out.Setup, out.Commit)
		synctest.Wait()
		ask(t, out.Commit, out.Abort, out.Commit, out.Abort)
		synctest.Wait()
		assert.Equal(t, []string{"setup"}, l.calls)

		close(gate)
		r.drain()
		assert.Equal(t, []string{"setup", "commit", "abort"}, l.calls)
		assert.Equal(t, []error{nil, nil, nil, nil, commit.ErrAborted, nil}, r.Errors)
	})
}

func TestAbortRunsAfterAPanicAndUnderAnEndedContext(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		l := &ledger{during: map[string]func(context.Context) error{"commit": func(context.Context) error { panic(errBoom) }}}
		out := commit.NewOutput(r.pool, r.ref, l)
		ask(t, out.Setup, out.Commit)
		r.drain()
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		require.NoError(t, out.Abort(ended, result))
		r.drain()
		assert.Equal(t, []string{"setup", "commit", "abort"}, l.calls)
		assert.ErrorIs(t, r.Errors[1], errBoom)
	})
}
