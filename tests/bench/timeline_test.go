package bench

import (
	"bytes"
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// BenchmarkTimeline runs a million empty tasks with a timeline and without one.
func BenchmarkTimeline(b *testing.B) {
	const tasks = 1_000_000
	runTasks := func(options ...engine.Option) *engine.Run {
		g := engine.NewDAG("empty")
		g.Vertex("v", tasks, func(context.Context, *engine.Task) error { return nil })
		run, err := g.Start(b.Context(), append(options, engine.WithSlots(2))...)
		must(b, err)
		must(b, run.Wait())
		return run
	}
	with, without, ratio := inTurns(b, func() { runTasks(engine.WithTimeline()) }, func() { runTasks() })
	b.ReportMetric(with/tasks, "ns/task-with")
	b.ReportMetric(without/tasks, "ns/task-without")
	b.ReportMetric(ratio, "with/without")

	heldWithout := heapHolding(runTasks())
	run := runTasks(engine.WithTimeline())
	b.ReportMetric(heapHolding(run)-heldWithout, "MB-held")

	var file bytes.Buffer
	began := time.Now()
	must(b, run.WriteTimeline(&file))
	b.ReportMetric(time.Since(began).Seconds()*1000, "ms/write")
	b.ReportMetric(float64(file.Len())/1e6, "MB-file")
}

// heapHolding returns the size of the live heap, which includes the run.
func heapHolding(run *engine.Run) (megabytes float64) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	runtime.KeepAlive(run)
	return float64(stats.HeapAlloc) / 1e6
}
