package engine_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// pacedByTell schedules the next task when one has told it so.
type pacedByTell struct {
	vm.Base
	c *vm.Context
}

func (pacedByTell) NewManager(c *vm.Context) (vm.Manager, error) { return pacedByTell{c: c}, nil }
func (m pacedByTell) Started() error                             { return m.c.Schedule(0) }

func (m pacedByTell) MessageReceived(_ string, task int, _ []byte) error {
	return m.c.Schedule(min(task+1, m.c.Tasks()-1))
}

// pacedByEnds also goes on after a task that has failed.
type pacedByEnds struct {
	pacedByTell
	heard map[int]error
}

func (m pacedByEnds) NewManager(c *vm.Context) (vm.Manager, error) {
	m.c = c
	return m, nil
}

func (m pacedByEnds) TaskEnded(task int, err error) error {
	m.heard[task] = err
	return m.MessageReceived("", task, nil)
}

func tellUnlessSecond(_ context.Context, t *engine.Task) error {
	t.Tell(t.Vertex(), nil)
	if t.Index() == 1 {
		return engine.Fatal(errBoom)
	}
	return nil
}

func TestManagerHearsHowItsOwnTasksEnd(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		heard := map[int]error{}
		g.Vertex("v", 4, tellUnlessSecond, engine.Tolerate(25), engine.ManagedBy(pacedByEnds{heard: heard}))
		assert.Equal(t, 3, succeed(t, g).Vertices[0].Succeeded)
		assert.Subset(t, heard, map[int]error{0: nil})
		assert.ErrorIs(t, heard[1], errBoom)
	})
}

func TestStalledRunShowsTheErrorOfAToleratedTask(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 4, tellUnlessSecond, engine.Tolerate(25), engine.ManagedBy(pacedByTell{}))
		r := start(t, g)
		assert.EqualError(t, r.Wait(), `DAG "test" failed: nothing more can happen: vertex "v" waits for its manager to schedule 2 tasks; `+
			`before that, a tolerated task failed: vertex "v": task 1: attempt 0: boom`)
		assert.ErrorIs(t, r.Wait(), errBoom)
		assert.Equal(t, []string{`vertex "v" goes on without task 1: attempt 0: boom`}, r.Status().Diagnostics)
	})
}
