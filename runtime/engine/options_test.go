package engine

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

func TestMonitorSeesTheStepsOfEachMachineByName(t *testing.T) {
	var log strings.Builder
	monitor := WithMonitor(dispatch.TransitionLog{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	g := NewDAG("d")
	g.Vertex("v", 1, nothing)
	require.NoError(t, g.Run(t.Context(), monitor))
	for _, machine := range []string{"dag d", "vertex v", "task v/0", "attempt v/0/0"} {
		assert.Regexp(t, `machine="`+machine+`" .* to=SUCCEEDED`, log.String())
	}
	assert.ErrorIs(t, g.Run(t.Context(), monitor, WithDispatcher(dispatch.New(dispatch.Manual()))), ErrInvalid)
}

func TestVertexOptionsGoBeforeTheDefaultsAndTheErrorHasEachLayer(t *testing.T) {
	for failures, own := range map[int][]VertexOption{2: nil, 3: {MaxFailures(3)}} {
		g := NewDAG("d")
		g.Vertex("v", 1, func(context.Context, *Task) error { return errBoom }, own...)
		err := g.Run(t.Context(), WithDefaults(MaxFailures(2)))
		var vertexErr *VertexError
		var attemptErr *AttemptError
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
	var run *Run
	started, progress := make(chan struct{}), 0.0
	g := NewDAG("d")
	g.Vertex("v", 1, nothing)
	run = start(t, g, WithMonitor(onStep{call: func() {
		<-started
		progress = run.Status().Progress
	}}))
	close(started)
	require.NoError(t, run.Wait())
	assert.InDelta(t, 1, progress, 0)
}
