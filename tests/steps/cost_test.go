package steps

import (
	"context"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/vertex"
)

// quiet has the hooks and timers that the walk below reaches, and notes nothing.
type quiet struct {
	Hooks
	m *Machine
}

func (q *quiet) Begin(context.Context, string, int) error { return q.m.Raise(EventDeadline()) }
func (*quiet) LeaveIdle(context.Context)                  {}
func (*quiet) EnterActive(context.Context)                {}
func (*quiet) LeaveActive(context.Context)                {}
func (*quiet) EnterLoading(context.Context)               {}
func (*quiet) LeaveLoading(context.Context)               {}
func (*quiet) Patience(context.Context) time.Duration     { return time.Second }
func (*quiet) Start(string, time.Duration, Event)         {}
func (*quiet) Stop(string)                                {}

func TestFireAllocatesNothing(t *testing.T) {
	ctx, q, steps := t.Context(), &quiet{}, 0
	q.m = New(q)
	q.m.Observe(func(Step) { steps++ })
	require.NoError(t, q.m.RunTimers(ctx, q))
	assert.Zero(t, testing.AllocsPerRun(99, func() { _ = q.m.Fire(ctx, EventStart("job", steps)) }))
	assert.Equal(t, 200, steps)
}

func TestMachineWithoutTimeoutsIsSmall(t *testing.T) {
	var kept *vertex.Machine
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { kept = vertex.New(nil) }), 1.0)
	assert.LessOrEqual(t, unsafe.Sizeof(*kept), uintptr(80))
}

func TestMachineWithTimeoutsIsSmall(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(Machine{}), uintptr(96))
}
