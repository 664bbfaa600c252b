package bench

import (
	"context"
	"encoding/binary"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

func emptyTasks(b *testing.B, tasks, slots int) func() {
	return func() {
		var ran atomic.Int64
		g := engine.NewDAG("empty")
		g.Vertex("v", tasks, func(context.Context, *engine.Task) error { ran.Add(1); return nil })
		must(b, g.Run(b.Context(), engine.WithSlots(slots)))
		if ran.Load() != int64(tasks) {
			b.Fatalf("%d of %d tasks ran", ran.Load(), tasks)
		}
	}
}

func BenchmarkEmptyTask(b *testing.B) {
	for _, c := range []struct{ tasks, slots int }{{10_000, 1}, {10_000, 2}, {10_000, 16}, {10_000, 256}, {100_000, 2}} {
		b.Run(fmt.Sprintf("%d-tasks/%d-slots", c.tasks, c.slots), func(b *testing.B) {
			compare(b, c.tasks, "task", "goroutine", emptyTasks(b, c.tasks, c.slots), func() {
				var ran atomic.Int64
				group, _ := errgroup.WithContext(b.Context())
				group.SetLimit(c.slots)
				for range c.tasks {
					group.Go(func() error { ran.Add(1); return nil })
				}
				must(b, group.Wait())
			})
		})
	}
}

func BenchmarkTenTimesTheTasks(b *testing.B) {
	many, few, ratio := inTurns(b, emptyTasks(b, 100_000, 2), emptyTasks(b, 10_000, 2))
	b.ReportMetric(many/1e6, "ms/100k")
	b.ReportMetric(few/1e6, "ms/10k")
	b.ReportMetric(ratio, "100k/10k")
}

// peakMemory returns the most that the Go runtime held from the system, less what it had given back, while f ran.
func peakMemory(f func()) (megabytes float64) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for {
		metrics.Read(samples)
		megabytes = max(megabytes, float64(samples[0].Value.Uint64()-samples[1].Value.Uint64())/1e6)
		select {
		case <-done:
			return megabytes
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Every producer writes to ten partitions, and every consumer looks at every producer's data.
func BenchmarkWideEdge(b *testing.B) {
	const fanOut = 10
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprintf("%dx%d", n, n), func(b *testing.B) {
			var read atomic.Int64
			g := engine.NewDAG("wide")
			from := g.Vertex("from", n, func(_ context.Context, t *engine.Task) error {
				for i := range fanOut {
					partition := (t.Index() + i*n/fanOut) % n
					if err := t.To("to").Write(partition, binary.AppendUvarint(nil, uint64(partition))); err != nil {
						return err
					}
				}
				return nil
			})
			to := g.Vertex("to", n, func(ctx context.Context, t *engine.Task) error {
				for record, err := range t.Read(ctx, "from") {
					partition, _ := binary.Uvarint(record.Data)
					if err != nil || int(partition) != t.Index() {
						return engine.Fatal(fmt.Errorf("got partition %d: %w", partition, err))
					}
					read.Add(1)
				}
				return nil
			})
			g.Connect(from, to, edge.ScatterGather)
			var peak float64
			for b.Loop() {
				debug.FreeOSMemory()
				read.Store(0)
				peak = max(peak, peakMemory(func() { must(b, g.Run(b.Context())) }))
				if read.Load() != int64(fanOut*n) {
					b.Fatalf("%d records were read, not %d", read.Load(), fanOut*n)
				}
			}
			b.ReportMetric(peak, "MB-peak")
		})
	}
}
