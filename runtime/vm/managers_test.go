package vm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

func fedBy(tasks int, kinds ...edge.Kind) Vertex {
	v := Vertex{Name: "v", Tasks: tasks}
	for i, kind := range kinds {
		v.Edges = append(v.Edges, Edge{string(rune('A' + i)), kind})
	}
	return v
}

func TestCase16LimitsOnReconfiguring(t *testing.T) {
	planner := PluginFunc(func(c *Context) (Manager, error) { return Base{}, c.PlanReconfiguration() })
	atTen := func() *Context {
		c := started(t, planner, fedBy(2)).Context()
		require.NoError(t, c.SetTasks(10))
		return c
	}
	c := atTen()
	require.NoError(t, c.SetTasks(5))
	assert.Equal(t, 5, c.Tasks())

	c = atTen()
	require.NoError(t, c.DoneReconfiguring())
	assert.ErrorIs(t, c.SetTasks(5), ErrTooLate)

	c = atTen()
	require.NoError(t, c.Schedule(0))
	assert.ErrorIs(t, c.SetTasks(5), ErrTooLate)
	assert.Equal(t, 10, c.Tasks())
}

func TestCase19DefaultManagers(t *testing.T) {
	assert.IsType(t, ImmediateStart{}, Default(fedBy(1)))
	assert.IsType(t, Shuffle{}, Default(fedBy(1, edge.Broadcast, edge.ScatterGather)))
	assert.IsType(t, InputReady{}, Default(fedBy(1, edge.Broadcast, edge.OneToOne)))
	assert.IsType(t, InputReady{}, Default(fedBy(1, edge.ScatterGather, edge.OneToOne)))
	assert.IsType(t, ImmediateStart{}, Default(fedBy(1, edge.ScatterGather, edge.OneToOne, edge.Custom)))
	assert.IsType(t, RootInput{}, Default(Vertex{Inputs: []string{"in"}}))
}

func TestImmediateStartWaitsForTheStartAndForItsSources(t *testing.T) {
	r := started(t, ImmediateStart{}, fedBy(2, edge.Broadcast))
	assert.Empty(t, r.scheduled)
	assert.Equal(t, []int{0, 1}, r.after(r.SourceConfigured("A", 5)))
}

func TestRootInputTakesTheLargestInputAndMayStartSlowly(t *testing.T) {
	v := fedBy(Deferred, edge.Broadcast)
	v.Inputs = []string{"large", "small"}
	r := newRig(t, RootInput{SlowStart: Ramp{Min: 0.25}}, v)
	r.after(r.InputInitialized("large", make([][]byte, 4)))
	assert.False(t, r.configured)
	r.after(r.InputInitialized("small", make([][]byte, 1)))
	assert.True(t, r.configured)
	assert.Equal(t, []int{Deferred, 4}, r.counts)
	r.configure(4)
	assert.Empty(t, r.after(r.Start()))
	assert.Equal(t, []int{0, 1}, r.succeed("A0", "A1"))
	assert.Equal(t, []int{2, 3}, r.succeed("A2"))
	assert.ErrorContains(t, r.InputInitialized("small", nil), "awaits no input")
}

func TestInputReadyPairsTasksAndWaitsForOtherSourcesWhole(t *testing.T) {
	r := started(t, InputReady{}, fedBy(Deferred, edge.OneToOne, edge.OneToOne, edge.ScatterGather), 3, 3)
	assert.True(t, r.configured, "the third source may be waiting for this count")
	assert.Equal(t, []int{Deferred, 3}, r.counts)
	r.configure(3, 3, 2)
	assert.Empty(t, r.succeed("A2", "B2", "A0", "C0"))
	assert.Equal(t, []int{2}, r.succeed("C1"))
	assert.Equal(t, []int{0}, r.succeed("B1", "B0", "B0"))
}

func TestInputReadyRefusesSourcesOfDifferentSizes(t *testing.T) {
	r := started(t, InputReady{}, fedBy(Deferred, edge.OneToOne, edge.OneToOne), 3)
	assert.ErrorContains(t, r.SourceConfigured("B", 4), `"A" has 3 tasks and "B" has 4`)
}

func TestContextRefusesWhatCannotBe(t *testing.T) {
	idle := PluginFunc(func(*Context) (Manager, error) { return Base{}, nil })
	c := newRig(t, idle, fedBy(Deferred, edge.Custom)).Context()
	assert.ErrorContains(t, c.Schedule(0), "before the task count is set")
	assert.ErrorContains(t, c.ScheduleAll(), "before the task count is set")
	assert.ErrorContains(t, c.SetTasks(MaxTasks+1), "from 0 to 10000000 tasks")
	assert.ErrorContains(t, c.SetRouter("Z", edge.Broadcast), `no source "Z"`)
	assert.ErrorContains(t, c.SetRouter("A", nil), "no router")
	assert.ErrorIs(t, c.PlanReconfiguration(), ErrTooLate)
	assert.ErrorContains(t, c.DoneReconfiguring(), "no reconfiguration is planned")
	require.NoError(t, c.SetTasks(2))
	assert.ErrorContains(t, c.Schedule(1, 2), "task 2 of a vertex of 2 tasks")
	require.NoError(t, c.Schedule(1))
	assert.ErrorIs(t, c.SetRouter("A", edge.Broadcast), ErrTooLate)
}

func TestTasksScheduledEarlyWaitForTheStart(t *testing.T) {
	r := newRig(t, PluginFunc(func(c *Context) (Manager, error) { return Base{}, c.Schedule(1, 0, 1) }), fedBy(2))
	assert.Empty(t, r.scheduled)
	assert.Equal(t, []int{1, 0}, r.after(r.Start()))
}
