package engine

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

func TestWrongDAGIsRefusedByNameBeforeAnythingRuns(t *testing.T) {
	never := func(context.Context, *Task) error { t.Error("a task ran"); return errBoom }
	for want, spoil := range map[string]func(g *DAG, a, b *Vertex){
		`cycle: "b" -> "c" -> "b"`: func(g *DAG, a, b *Vertex) {
			c := g.Vertex("c", 1, never)
			g.Connect(a, b, edge.Broadcast)
			g.Connect(b, c, edge.Broadcast)
			g.Connect(c, b, edge.Broadcast)
		},
		`cycle: "a" -> "a"`:                    func(g *DAG, a, _ *Vertex) { g.Connect(a, a, edge.Broadcast) },
		`two vertices or groups are named "a"`: func(g *DAG, _, b *Vertex) { g.Group("a", b) },
		`vertices or groups has no name`:       func(g *DAG, _, _ *Vertex) { g.Vertex("", 1, never) },
		`two outputs of vertex "a" are named "o"`: func(g *DAG, a, _ *Vertex) {
			g.Group("g", a.Output("o", Directory("x"))).Output("o", Directory("y"))
		},
		`two inputs of vertex "a" are named "i"`: func(_ *DAG, a, _ *Vertex) { a.Input("i", nil).Input("i", nil) },
		`committer that vertex "a" already uses`: func(_ *DAG, a, b *Vertex) {
			shared := Directory("x")
			a.Output("o", shared)
			b.Output("o", shared)
		},
		`two outputs are the folder`: func(_ *DAG, a, b *Vertex) {
			a.Output("o", Directory("x"))
			b.Output("o", Directory("./x/"))
		},
		`is inside the output folder`: func(_ *DAG, a, _ *Vertex) { a.Output("o", Directory("x")).Output("p", Directory("x/y/z")) },
		`two edges from "a" to "b"`: func(g *DAG, a, b *Vertex) {
			g.Connect(a, b, edge.Broadcast)
			g.Connect(g.Group("g", a), b, edge.Broadcast)
		},
		`edge from "a" to "b" joins 2 tasks to 3`: func(g *DAG, a, b *Vertex) { g.Connect(a, b, edge.OneToOne) },
		`edge from "c" to "b" joins 2 tasks to 3`: func(g *DAG, a, b *Vertex) {
			c := g.Vertex("c", Deferred, never)
			g.Connect(a, c, edge.OneToOne)
			g.Connect(c, b, edge.OneToOne)
		},
		`vertex "c": its task count is deferred, and nothing can set it`: func(g *DAG, _, _ *Vertex) { g.Vertex("c", Deferred, never) },
		`auto-parallelism only lowers a count`: func(g *DAG, a, _ *Vertex) {
			g.Connect(a, g.Vertex("c", Deferred, never, ManagedBy(vm.Shuffle{AutoParallelism: true})), edge.ScatterGather)
		},
		`vertex "c": it has no function`:                  func(g *DAG, _, _ *Vertex) { g.Vertex("c", 1, nil) },
		`from 0 to 10000000, not 10000001`:                func(g *DAG, _, _ *Vertex) { g.Vertex("c", vm.MaxTasks+1, never) },
		`vertex "c": MaxFailures must be`:                 func(g *DAG, _, _ *Vertex) { g.Vertex("c", 1, never, MaxFailures(0)) },
		`from 0 to 100, not NaN`:                          func(g *DAG, _, _ *Vertex) { g.Vertex("c", 1, never, Tolerate(math.NaN())) },
		`vertex "x", belongs to another DAG`:              func(g *DAG, a, _ *Vertex) { g.Connect(a, NewDAG("").Vertex("x", 1, never), edge.Broadcast) },
		`the target of an edge is nil`:                    func(g *DAG, a, _ *Vertex) { g.Connect(a, nil, edge.Broadcast) },
		`the edge from "a" to "b" has no router`:          func(g *DAG, a, b *Vertex) { g.Connect(a, b, nil) },
		`group "g" has no members`:                        func(g *DAG, _, _ *Vertex) { g.Group("g") },
		`group "g" lists vertex "a" twice`:                func(g *DAG, a, _ *Vertex) { g.Group("g", a, a) },
		`nothing can set the router of the edge from "a"`: func(g *DAG, a, b *Vertex) { g.Connect(a, b, edge.Custom) },
	} {
		g := NewDAG("wrong")
		spoil(g, g.Vertex("a", 2, never), g.Vertex("b", 3, never))
		err := g.Run(t.Context())
		assert.ErrorIs(t, err, ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
	assert.EqualError(t, NewDAG("d").Run(t.Context(), WithSlots(0)), "invalid DAG \"d\": it has no vertices\nit needs at least 1 slot, not 0")
}
