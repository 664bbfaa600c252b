package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/bench/lease"
	"github.com/fsmgen/fsmgen/tests/bench/ppp"
)

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// postAtRandom posts to machines picked at random. The channel beside it feeds as many
// machines of its own, so it shows what the cache misses alone cost.
func postAtRandom[E dispatch.Event, M dispatch.Machine[E]](b *testing.B, machines int, build func() M, prepare func(M), ev E) {
	const n = 1 << 21
	ctx := b.Context()
	d := dispatch.New()
	refs := make([]*dispatch.Ref[E], machines)
	direct := make([]M, machines)
	picks := make([]int32, n)
	for i := range picks {
		picks[i] = rand.Int32N(int32(machines))
	}
	before := heapInUse()
	for i := range refs {
		refs[i] = dispatch.Attach[E](d, build())
	}
	must(b, d.Drain(ctx))
	each := (heapInUse() - before) / float64(machines)
	for i := range direct {
		direct[i] = build()
		prepare(direct[i])
	}
	type addressed struct {
		m  M
		ev E
	}
	againstChannel(b, n, func() {
		for _, i := range picks {
			must(b, refs[i].Post(ctx, ev))
		}
		must(b, d.Drain(ctx))
	}, func() {
		events := make(chan addressed, 1<<14)
		done := make(chan struct{})
		go func() {
			defer close(done)
			for a := range events {
				must(b, a.m.Fire(ctx, a.ev))
			}
		}()
		for _, i := range picks {
			events <- addressed{direct[i], ev}
		}
		close(events)
		<-done
	})
	b.ReportMetric(each, "B/machine")
	must(b, d.Close(ctx))
}

func BenchmarkMachines(b *testing.B) {
	for _, machines := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(machines), func(b *testing.B) {
			postAtRandom(b, machines, openedPPP(&pppHooks{}), func(*ppp.Machine) {}, ppp.EventRxr(1, nil))
		})
	}
}

// runtimeTimer is what a person would write: one time.Timer for each machine.
type runtimeTimer struct{ *time.Timer }

func (t runtimeTimer) Start(_ string, after time.Duration, _ lease.Event) { t.Reset(after) }
func (t runtimeTimer) Stop(string)                                        { t.Timer.Stop() }

func BenchmarkTimers(b *testing.B) {
	for _, machines := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(machines), func(b *testing.B) {
			postAtRandom(b, machines, func() *lease.Machine { return lease.New(nil) }, func(m *lease.Machine) {
				timer := time.AfterFunc(time.Hour, func() {})
				b.Cleanup(func() { timer.Stop() })
				must(b, m.RunTimers(b.Context(), runtimeTimer{timer}))
			}, lease.EventRenew())
		})
	}
}

// BenchmarkSimulator counts set-up, and the runs made twice, against the steps of the first.
func BenchmarkSimulator(b *testing.B) {
	for _, renewals := range []int{3, 100} {
		scenario := func(w *sim.World) {
			pool := w.Pool(2)
			for range 3 {
				ref := dispatch.Attach(w.Dispatcher(), lease.New(nil))
				messages := make([]sim.Message, renewals)
				for i := range messages {
					messages[i] = sim.Post(ref, lease.EventRenew())
				}
				w.Sender("holder", messages...)
				_, err := commit.Submit(context.Background(), pool, ref,
					func(context.Context) (int, error) { return 0, nil }, func(int, error) lease.Event { return lease.EventRenew() })
				must(b, err)
			}
			w.Invariant("holds", func() error { return nil })
		}
		b.Run(fmt.Sprintf("%d-steps-a-run", 3*(renewals+2)), func(b *testing.B) {
			steps := 0
			for b.Loop() {
				steps += sim.Run(quiet{b}, scenario, sim.MaxWork(0)).Steps
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(steps)/1e6/b.Elapsed().Seconds(), "Msteps/s")
		})
	}
}

type quiet struct{ *testing.B }

func (quiet) Logf(string, ...any) {}
