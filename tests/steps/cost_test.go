package steps

import (
	"context"
	"sync"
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
	ctx := t.Context()
	q := &quiet{}
	steps := 0
	q.m = New(q)
	q.m.Observe(func(Step) { steps++ })
	require.NoError(t, q.m.RunTimers(ctx, q))
	assert.Zero(t, testing.AllocsPerRun(99, func() { _ = q.m.Fire(ctx, EventStart("job", steps)) }))
	assert.Equal(t, 200, steps)
}

func TestRejectionAllocatesNothing(t *testing.T) {
	ctx := t.Context()
	m := NewPlainMachine(nil)
	var err error
	assert.Zero(t, testing.AllocsPerRun(99, func() { err = m.Fire(ctx, PlainEventStray()) }))
	assert.ErrorIs(t, err, ErrPlainRejected)
}

// Machines share the errors for rejected events. Under the race detector, this shows that they are built safely.
func TestRejectionsAreRightOnManyGoroutines(t *testing.T) {
	fsmPlainRejections[PlainStateOut].Store(nil)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			want := &PlainStepError{State: PlainStateOut, Kind: PlainKindStray, Err: ErrPlainRejected}
			assert.Equal(t, want, NewPlainMachine(nil).Fire(t.Context(), PlainEventStray()))
		})
	}
	all.Wait()
}

func TestMachineWithoutTimeoutsIsSmall(t *testing.T) {
	var kept *vertex.Machine
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { kept = vertex.New(nil) }), 1.0)
	assert.LessOrEqual(t, unsafe.Sizeof(*kept), uintptr(80))
}

func TestMachineWithTimeoutsIsSmall(t *testing.T) {
	assert.LessOrEqual(t, unsafe.Sizeof(Machine{}), uintptr(96))
}
