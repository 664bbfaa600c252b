package bench

import (
	"context"
	"runtime"
	"sync"
	"testing"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/tests/bench/ppp"
)

// duel times a dispatcher and then channels on n events, in turns, and reports medians.
func duel(b *testing.B, n int, first, second func()) {
	b.Helper()
	ours, theirs, ratio := inTurns(b, first, second)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	first()
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(after.Mallocs-before.Mallocs)/float64(n), "allocs/event")
	b.ReportMetric(ours/float64(n), "ns/dispatch")
	b.ReportMetric(theirs/float64(n), "ns/channel")
	b.ReportMetric(1/ratio, "channel/dispatch")
}

func must(b *testing.B, err error) {
	if err != nil {
		b.Error(err)
	}
}

func fromSenders(senders int, send func()) {
	var all sync.WaitGroup
	for range senders {
		all.Go(send)
	}
	all.Wait()
}

// postAgainstChannel feeds one machine through a dispatcher, and through a channel as deep as its queue.
func postAgainstChannel[E dispatch.Event, M dispatch.Machine[E]](b *testing.B, senders int, build func() M, ev E, calls *int) {
	const n = 1 << 22
	ctx, d := b.Context(), dispatch.New()
	ref, direct := dispatch.Attach[E](d, build()), build()
	check := func() {
		if *calls != n {
			b.Fatalf("%d hooks ran, not %d", *calls, n)
		}
		*calls = 0
	}
	duel(b, n, func() {
		fromSenders(senders, func() {
			for range n / senders {
				must(b, ref.Post(ctx, ev))
			}
		})
		must(b, d.Drain(ctx))
		check()
	}, func() {
		events, done := make(chan E, 1<<14), make(chan struct{})
		go func() {
			defer close(done)
			for ev := range events {
				must(b, direct.Fire(ctx, ev))
			}
		}()
		fromSenders(senders, func() {
			for range n / senders {
				events <- ev
			}
		})
		close(events)
		<-done
		check()
	})
	must(b, d.Close(ctx))
}

func openedPPP(hooks *pppHooks) func() *ppp.Machine {
	return func() *ppp.Machine {
		m, _ := ppp.Restore(hooks, ppp.StateOpened)
		return m
	}
}

func BenchmarkPost(b *testing.B) {
	for _, c := range []struct {
		name    string
		senders int
	}{{"one-sender", 1}, {"two-senders", 2}} {
		b.Run("ppp-32-bytes/"+c.name, func(b *testing.B) {
			hooks := &pppHooks{}
			postAgainstChannel(b, c.senders, openedPPP(hooks), ppp.EventRxr(1, nil), &hooks.calls)
		})
		b.Run("vertex/"+c.name, func(b *testing.B) {
			hooks := &vertexHooks{}
			build := func() *vertex.Machine { return vertex.New(hooks) }
			postAgainstChannel(b, c.senders, build, vertex.EventVSourceVertexStarted(model.VertexID(1), 1), &hooks.calls)
		})
	}
}

// BenchmarkCall is run with a context that can end, as a server's does, and with one that cannot.
func BenchmarkCall(b *testing.B) {
	const n = 1 << 16
	type request struct {
		ev    ppp.Event
		reply chan error
	}
	ctx, d, build, ev := b.Context(), dispatch.New(), openedPPP(&pppHooks{}), ppp.EventRxr(1, nil)
	ref, direct, requests := dispatch.Attach(d, build()), build(), make(chan request, 1<<14)
	defer close(requests)
	go func() {
		for r := range requests {
			r.reply <- direct.Fire(context.Background(), r.ev)
		}
	}()
	call := func() {
		for range n {
			must(b, ref.Call(ctx, ev))
		}
	}
	b.Run("with-context", func(b *testing.B) {
		duel(b, n, call, func() {
			for range n {
				// A caller who may give up cannot use a channel twice.
				reply := make(chan error, 1)
				select {
				case requests <- request{ev, reply}:
				case <-ctx.Done():
				}
				select {
				case err := <-reply:
					must(b, err)
				case <-ctx.Done():
				}
			}
		})
	})
	b.Run("without", func(b *testing.B) {
		ctx = context.Background()
		duel(b, n, call, func() {
			reply := make(chan error, 1)
			for range n {
				requests <- request{ev, reply}
				must(b, <-reply)
			}
		})
	})
	must(b, d.Close(ctx))
}
