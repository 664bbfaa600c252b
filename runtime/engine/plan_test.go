package engine_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

func TestWrongDAGIsRefusedByNameBeforeAnythingRuns(t *testing.T) {
	never := func(context.Context, *engine.Task) error { t.Error("a task ran"); return errBoom }
	noSplits := func(context.Context) ([][]byte, error) { return nil, nil }
	for want, spoil := range map[string]func(g *engine.DAG, a, b *engine.Vertex){
		`cycle: "b" -> "c" -> "b"`: func(g *engine.DAG, a, b *engine.Vertex) {
			c := g.Vertex("c", 1, never)
			g.Connect(a, b, edge.Broadcast)
			g.Connect(b, c, edge.Broadcast)
			g.Connect(c, b, edge.Broadcast)
		},
		`cycle: "a" -> "a"`:                    func(g *engine.DAG, a, _ *engine.Vertex) { g.Connect(a, a, edge.Broadcast) },
		`two vertices or groups are named "a"`: func(g *engine.DAG, _, b *engine.Vertex) { g.Group("a", b) },
		`vertices or groups has no name`:       func(g *engine.DAG, _, _ *engine.Vertex) { g.Vertex("", 1, never) },
		`two outputs of vertex "a" are named "o"`: func(g *engine.DAG, a, _ *engine.Vertex) {
			g.Group("g", a.Output("o", engine.Directory("x"))).Output("o", engine.Directory("y"))
		},
		`two inputs of vertex "a" are named "i"`: func(_ *engine.DAG, a, _ *engine.Vertex) { a.Input("i", nil).Input("i", nil) },
		`committer that vertex "a" already uses`: func(_ *engine.DAG, a, b *engine.Vertex) {
			shared := engine.Directory("x")
			a.Output("o", shared)
			b.Output("o", shared)
		},
		`two outputs are the folder`: func(_ *engine.DAG, a, b *engine.Vertex) {
			a.Output("o", engine.Directory("x"))
			b.Output("o", engine.Directory("./x/"))
		},
		`is inside the output folder`: func(_ *engine.DAG, a, _ *engine.Vertex) {
			a.Output("o", engine.Directory("x")).Output("p", engine.Directory("x/y/z"))
		},
		`two edges from "a" to "b"`: func(g *engine.DAG, a, b *engine.Vertex) {
			g.Connect(a, b, edge.Broadcast)
			g.Connect(g.Group("g", a), b, edge.Broadcast)
		},
		`edge from "a" to "b" joins 2 tasks to 3`: func(g *engine.DAG, a, b *engine.Vertex) { g.Connect(a, b, edge.OneToOne) },
		`edge from "c" to "b" joins 2 tasks to 3`: func(g *engine.DAG, a, b *engine.Vertex) {
			c := g.Vertex("c", engine.Deferred, never)
			g.Connect(a, c, edge.OneToOne)
			g.Connect(c, b, edge.OneToOne)
		},
		`vertex "c": its task count is deferred, and nothing can set it`: func(g *engine.DAG, _, _ *engine.Vertex) { g.Vertex("c", engine.Deferred, never) },
		`auto-parallelism only lowers a count`: func(g *engine.DAG, a, _ *engine.Vertex) {
			g.Connect(a, g.Vertex("c", engine.Deferred, never, engine.ManagedBy(vm.Shuffle{AutoParallelism: true})), edge.ScatterGather)
		},
		`the start of vertex "a" waits for the task count of vertex "c", which waits for the start of vertex "b", which waits for the start of vertex "a"`: func(g *engine.DAG, a, b *engine.Vertex) {
			c := g.Vertex("c", engine.Deferred, never).Input("in", noSplits)
			g.Connect(a, b, edge.Broadcast)
			g.Connect(b, c, edge.After)
			g.Connect(a, c, edge.ScatterGather)
		},
		`the task count of vertex "d", which waits for the task count of vertex "c"`: func(g *engine.DAG, a, _ *engine.Vertex) {
			c := g.Vertex("c", engine.Deferred, never).Input("in", noSplits)
			d := g.Vertex("d", engine.Deferred, never)
			g.Connect(a, c, edge.After)
			g.Connect(c, d, edge.OneToOne)
			g.Connect(a, d, edge.ScatterGather)
		},
		`vertex "c": it has no function`:   func(g *engine.DAG, _, _ *engine.Vertex) { g.Vertex("c", 1, nil) },
		`from 0 to 10000000, not 10000001`: func(g *engine.DAG, _, _ *engine.Vertex) { g.Vertex("c", vm.MaxTasks+1, never) },
		`vertex "c": MaxFailures must be`:  func(g *engine.DAG, _, _ *engine.Vertex) { g.Vertex("c", 1, never, engine.MaxFailures(0)) },
		`from 0 to 100, not NaN`:           func(g *engine.DAG, _, _ *engine.Vertex) { g.Vertex("c", 1, never, engine.Tolerate(math.NaN())) },
		`vertex "x", belongs to another DAG`: func(g *engine.DAG, a, _ *engine.Vertex) {
			g.Connect(a, engine.NewDAG("").Vertex("x", 1, never), edge.Broadcast)
		},
		`the target of an edge is nil`:                    func(g *engine.DAG, a, _ *engine.Vertex) { g.Connect(a, nil, edge.Broadcast) },
		`the edge from "a" to "b" has no router`:          func(g *engine.DAG, a, b *engine.Vertex) { g.Connect(a, b, nil) },
		`group "g" has no members`:                        func(g *engine.DAG, _, _ *engine.Vertex) { g.Group("g") },
		`group "g" lists vertex "a" twice`:                func(g *engine.DAG, a, _ *engine.Vertex) { g.Group("g", a, a) },
		`nothing can set the router of the edge from "a"`: func(g *engine.DAG, a, b *engine.Vertex) { g.Connect(a, b, edge.Custom) },
	} {
		g := engine.NewDAG("wrong")
		spoil(g, g.Vertex("a", 2, never), g.Vertex("b", 3, never))
		err := g.Run(t.Context())
		assert.ErrorIs(t, err, engine.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
	assert.EqualError(t, engine.NewDAG("d").Run(t.Context(), engine.WithSlots(0)), "invalid DAG \"d\": it has no vertices\nit needs at least 1 slot, not 0")
}
