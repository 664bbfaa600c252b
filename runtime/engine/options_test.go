package engine_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

func TestMonitorSeesTheStepsOfEachMachineByName(t *testing.T) {
	var log strings.Builder
	monitor := engine.WithMonitor(dispatch.TransitionLog{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	g := engine.NewDAG("d")
	g.Vertex("v", 1, nothing)
	require.NoError(t, g.Run(t.Context(), monitor))
	for _, machine := range []string{"dag d", "vertex v", "task v/0", "attempt v/0/0"} {
		assert.Regexp(t, `machine="`+machine+`" .* to=SUCCEEDED`, log.String())
	}
	assert.ErrorIs(t, g.Run(t.Context(), monitor, engine.WithDispatcher(dispatch.New(dispatch.Manual()))), engine.ErrInvalid)
}

func TestVertexOptionsGoBeforeTheDefaultsAndTheErrorHasEachLayer(t *testing.T) {
	for failures, own := range map[int][]engine.VertexOption{2: nil, 3: {engine.MaxFailures(3)}} {
		g := engine.NewDAG("d")
		g.Vertex("v", 1, func(context.Context, *engine.Task) error { return errBoom }, own...)
		err := g.Run(t.Context(), engine.WithDefaults(engine.MaxFailures(2)))
		var vertexErr *engine.VertexError
		var attemptErr *engine.AttemptError
		require.ErrorAs(t, err, &vertexErr)
		require.ErrorAs(t, vertexErr, &attemptErr)
		assert.Equal(t, failures-1, attemptErr.Attempt)
		assert.ErrorIs(t, attemptErr, errBoom)
	}
}

// onStep is a monitor that calls a function after each step.
type onStep struct {
	dispatch.TransitionLog
	call func()
}

func (m onStep) Stepped(dispatch.Member, dispatch.Transition) { m.call() }

func TestMonitorCanAskForTheStatus(t *testing.T) {
	var run *engine.Run
	started, progress := make(chan struct{}), 0.0
	g := engine.NewDAG("d")
	g.Vertex("v", 1, nothing)
	run = start(t, g, engine.WithMonitor(onStep{call: func() {
		<-started
		progress = run.Status().Progress
	}}))
	close(started)
	require.NoError(t, run.Wait())
	assert.InDelta(t, 1, progress, 0)
}
