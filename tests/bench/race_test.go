package bench

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// contestant takes a machine through one life and returns the state that it ends in.
type contestant struct {
	name string
	live func(steps []step) (end int, err error)
}

// peerSetup lets other libraries run a table. Both get their fastest set-up: built
// once, small keys, and a pointer for the payload, which boxes without allocating.
type peerSetup[E any] struct {
	m      *machine.Machine
	hooks  *script
	events []E
	// arc returns a function that calls the pair's hook and gives the next state, or nil if it has no hook.
	arc func(pair) func(context.Context, *E) (int, error)
}

// race gives each contestant the whole walk in turn, over and over, so that a
// noisy spell hits all alike. It reports medians, and the median ratio of each
// to the first. A contestant that goes astray fails the benchmark.
func race(b *testing.B, w walk, hooks *script, contestants ...contestant) {
	b.Helper()
	times := make([][]float64, len(contestants))
	ratios := make([][]float64, len(contestants))
	for b.Loop() {
		for i, c := range contestants {
			runtime.GC()
			hooks.calls = 0
			start := time.Now()
			for _, life := range w.lives {
				end, err := c.live(life.steps)
				if err != nil || end != life.end {
					b.Fatalf("%s ended in state %d, not %d: %v", c.name, end, life.end, err)
				}
			}
			times[i] = append(times[i], float64(time.Since(start))/float64(w.steps))
			ratios[i] = append(ratios[i], times[i][len(times[i])-1]/times[0][len(times[0])-1])
			if hooks.calls != w.calls {
				b.Fatalf("%s called %d hooks, not %d", c.name, hooks.calls, w.calls)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range contestants {
		b.ReportMetric(median(times[i]), "ns/"+c.name)
		switch {
		case c.name == "switch":
			b.ReportMetric(1/median(ratios[i]), contestants[0].name+"/switch")
		case i > 0:
			b.ReportMetric(median(ratios[i]), c.name+"/"+contestants[0].name)
		}
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// inTurns times each function once a round, and returns their median times in nanoseconds and the median ratio of the first to the second.
func inTurns(b *testing.B, first, second func()) (x, y, ratio float64) {
	b.Helper()
	return inPreparedTurns(b, func() {}, first, second)
}

// inPreparedTurns is inTurns with a call of prepare before each turn, which is not timed.
func inPreparedTurns(b *testing.B, prepare, first, second func()) (x, y, ratio float64) {
	b.Helper()
	timed := func(f func()) float64 {
		prepare()
		runtime.GC()
		start := time.Now()
		f()
		return float64(time.Since(start))
	}
	var xs, ys, ratios []float64
	for b.Loop() {
		x := timed(first)
		y := timed(second)
		xs = append(xs, x)
		ys = append(ys, y)
		ratios = append(ratios, x/y)
	}
	b.ReportMetric(0, "ns/op")
	return median(xs), median(ys), median(ratios)
}

// compare times two ways to do the same n things.
func compare(b *testing.B, n int, ours, theirs string, first, second func()) {
	b.Helper()
	comparePrepared(b, n, ours, theirs, func() {}, first, second)
}

func comparePrepared(b *testing.B, n int, ours, theirs string, prepare, first, second func()) {
	b.Helper()
	x, y, ratio := inPreparedTurns(b, prepare, first, second)
	b.ReportMetric(x/float64(n), "ns/"+ours)
	b.ReportMetric(y/float64(n), "ns/"+theirs)
	b.ReportMetric(ratio, ours+"/"+theirs)
}

// tenTimes sets the work of size 10n against that of size n. prepare is not timed.
func tenTimes(b *testing.B, n int, prepare func(n int) func()) {
	b.Helper()
	large, _, ratio := inTurns(b, prepare(10*n), prepare(n))
	b.ReportMetric(large/float64(10*n), "ns/each")
	b.ReportMetric(ratio, "10x/1x")
}
