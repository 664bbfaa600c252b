package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/bench/lease"
)

func idle(context.Context, *engine.Task) error { return nil }

// pass reads all that one vertex sends, and writes so many records to another. Either name may be empty.
func pass(from, to string, records int) engine.TaskFunc {
	return func(ctx context.Context, t *engine.Task) (err error) {
		if from != "" {
			for _, err = range t.Read(ctx, from) { //nolint:revive // An error is the last that it yields.
			}
		}
		record := make([]byte, 100)
		for i := 0; i < records && err == nil; i++ {
			record[0], record[1] = byte(i), byte(i>>8)
			err = t.To(to).WriteByKey(record[:2], record)
		}
		return err
	}
}

// BenchmarkDAGShapes grows a DAG in one way at a time.
func BenchmarkDAGShapes(b *testing.B) {
	for _, c := range []struct {
		name  string
		n     int
		build func(g *engine.DAG, n int)
	}{
		{"vertices-in-a-chain", 1000, func(g *engine.DAG, n int) {
			for last, i := g.Vertex("0", 1, idle), 1; i < n; i++ {
				next := g.Vertex(fmt.Sprint(i), 1, idle)
				g.Connect(last, next, edge.OneToOne)
				last = next
			}
		}},
		{"vertices-fanning-out-and-in", 1000, func(g *engine.DAG, n int) {
			first, last := g.Vertex("first", 1, idle), g.Vertex("last", 1, idle)
			for i := range n {
				middle := g.Vertex(fmt.Sprint(i), 1, idle)
				g.Connect(first, middle, edge.Broadcast)
				g.Connect(middle, last, edge.ScatterGather)
			}
		}},
		{"tasks-one-to-one", 10_000, func(g *engine.DAG, n int) {
			g.Connect(g.Vertex("a", n, pass("", "b", 1)), g.Vertex("b", n, pass("a", "", 0)), edge.OneToOne)
		}},
		{"tasks-that-fail-once", 10_000, func(g *engine.DAG, n int) {
			g.Vertex("a", n, func(_ context.Context, t *engine.Task) error {
				if t.Attempt() == 0 {
					return errRefused
				}
				return nil
			}, engine.RetryPause(20*time.Millisecond))
		}},
		{"tasks-that-are-timed", 10_000, func(g *engine.DAG, n int) {
			g.Vertex("a", n, idle, engine.HeartbeatTimeout(time.Minute), engine.Speculate(engine.Speculation{}))
		}},
		{"tasks-with-a-file", 200, func(g *engine.DAG, n int) {
			g.Vertex("a", n, func(_ context.Context, t *engine.Task) error {
				_, err := t.Create("out", fmt.Sprint(t.Index()))
				return err
			}).Output("out", engine.Directory(filepath.Join(b.TempDir(), "out")))
		}},
		{"records-shuffled", 500_000, func(g *engine.DAG, n int) {
			g.Connect(g.Vertex("a", 8, pass("", "b", n/8)), g.Vertex("b", 8, pass("a", "", 0)), edge.ScatterGather)
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			tenTimes(b, c.n, func(n int) func() {
				return func() {
					g := engine.NewDAG("shape")
					c.build(g, n)
					must(b, g.Run(b.Context()))
				}
			})
		})
	}
}

// BenchmarkSimulatedSystems grows the number of machines, each with a sender and a timer.
func BenchmarkSimulatedSystems(b *testing.B) {
	tenTimes(b, 100, func(n int) func() {
		return func() {
			sim.Run(quiet{b}, func(w *sim.World) {
				for range n {
					ref := dispatch.Attach(w.Dispatcher(), lease.New(nil))
					w.Sender("holder", sim.Post(ref, lease.EventRenew()), sim.Post(ref, lease.EventRenew()))
				}
			}, sim.Runs(20), sim.MaxWork(0))
		}
	})
}

// BenchmarkTimeoutsFalling has every machine time out at once, and then lets go of them.
func BenchmarkTimeoutsFalling(b *testing.B) {
	tenTimes(b, 20_000, func(n int) func() {
		return func() {
			clock := &dispatch.ManualClock{}
			d := dispatch.New(dispatch.WithClock(clock))
			for range n {
				dispatch.Attach(d, lease.New(nil))
			}
			must(b, d.Drain(b.Context()))
			clock.Advance(time.Hour)
			must(b, d.Drain(b.Context()))
			must(b, d.Close(b.Context()))
			if d.Stats().Timeouts != uint64(n) {
				b.Fatalf("%d of %d timed out", d.Stats().Timeouts, n)
			}
		}
	})
}
