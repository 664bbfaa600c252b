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

// againstChannel times n events through a dispatcher and then through channels, in turns, and reports medians.
func againstChannel(b *testing.B, n int, first, second func()) {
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

// feedByChannel fires ev n times, from senders that pass it through a channel as deep as a dispatcher's queue.
func feedByChannel[E dispatch.Event, M dispatch.Machine[E]](b *testing.B, machine M, ev E, n, senders int) {
	ctx := b.Context()
	events := make(chan E, 1<<14)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ev := range events {
			must(b, machine.Fire(ctx, ev))
		}
	}()
	fromSenders(senders, func() {
		for range n / senders {
			events <- ev
		}
	})
	close(events)
	<-done
}

// postAgainstChannel feeds one machine through a dispatcher, and another through a channel.
func postAgainstChannel[E dispatch.Event, M dispatch.Machine[E]](b *testing.B, senders int, build func() M, ev E, calls *int) {
	const n = 1 << 22
	ctx := b.Context()
	d := dispatch.New()
	ref := dispatch.Attach[E](d, build())
	direct := build()
	check := func() {
		if *calls != n {
			b.Fatalf("%d hooks ran, not %d", *calls, n)
		}
		*calls = 0
	}
	againstChannel(b, n, func() {
		fromSenders(senders, func() {
			for range n / senders {
				must(b, ref.Post(ctx, ev))
			}
		})
		must(b, d.Drain(ctx))
		check()
	}, func() {
		feedByChannel(b, direct, ev, n, senders)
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

// request is a Call made by hand.
type request struct {
	ev    ppp.Event
	reply chan error
}

// serveRequests starts a goroutine that fires each request's event and replies, until the benchmark ends.
func serveRequests(b *testing.B) chan<- request {
	machine := openedPPP(&pppHooks{})()
	requests := make(chan request, 1<<14)
	b.Cleanup(func() { close(requests) })
	go func() {
		for r := range requests {
			r.reply <- machine.Fire(context.Background(), r.ev)
		}
	}()
	return requests
}

// requestWithoutContext makes n requests. A caller who cannot give up can use one reply channel for all.
func requestWithoutContext(b *testing.B, requests chan<- request, n int) {
	ev := ppp.EventRxr(1, nil)
	reply := make(chan error, 1)
	for range n {
		requests <- request{ev, reply}
		must(b, <-reply)
	}
}

// BenchmarkCall is run with a context that can end, as a server's does, and with one that cannot.
func BenchmarkCall(b *testing.B) {
	const n = 1 << 16
	ctx := b.Context()
	d := dispatch.New()
	ref := dispatch.Attach(d, openedPPP(&pppHooks{})())
	ev := ppp.EventRxr(1, nil)
	requests := serveRequests(b)
	call := func() {
		for range n {
			must(b, ref.Call(ctx, ev))
		}
	}
	b.Run("with-context", func(b *testing.B) {
		againstChannel(b, n, call, func() {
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
		againstChannel(b, n, call, func() { requestWithoutContext(b, requests, n) })
	})
	must(b, d.Close(ctx))
}

// BenchmarkDispatchBounds times the parts of Post and Call that no dispatcher with one locked
// queue and its own goroutine can avoid. Its ratios are upper bounds for those of Post and Call.
func BenchmarkDispatchBounds(b *testing.B) {
	b.Run("post/one-sender", func(b *testing.B) { postBound(b, 1) })
	b.Run("post/two-senders", func(b *testing.B) { postBound(b, 2) })
	b.Run("call", callBound)
}

// postBound has senders only check their context and count under a lock. Nothing
// is queued and nothing is fired. The channel beside it does the whole job.
func postBound(b *testing.B, senders int) {
	const n = 1 << 20
	type key struct{}
	ctx := b.Context()
	var mu sync.Mutex
	accepted := 0
	lockOnly := func() {
		fromSenders(senders, func() {
			for range n / senders {
				if ctx.Value(key{}) == nil && ctx.Err() == nil {
					mu.Lock()
					accepted++
					mu.Unlock()
				}
			}
		})
	}
	machine := openedPPP(&pppHooks{})()
	reportBound(b, n, lockOnly, func() { feedByChannel(b, machine, ppp.EventRxr(1, nil), n, senders) })
}

// callBound only switches to another goroutine and back. The channels beside it also carry an event and fire it.
func callBound(b *testing.B) {
	const n = 1 << 14
	there := make(chan struct{}, 1)
	back := make(chan struct{}, 1)
	defer close(there)
	go func() {
		for range there {
			back <- struct{}{}
		}
	}()
	switchOnly := func() {
		for range n {
			there <- struct{}{}
			<-back
		}
	}
	requests := serveRequests(b)
	reportBound(b, n, switchOnly, func() { requestWithoutContext(b, requests, n) })
}

func reportBound(b *testing.B, n int, bound, channel func()) {
	b.Helper()
	ours, theirs, ratio := inTurns(b, bound, channel)
	b.ReportMetric(ours/float64(n), "ns/bound")
	b.ReportMetric(theirs/float64(n), "ns/channel")
	b.ReportMetric(1/ratio, "channel/bound")
}

// BenchmarkAttach times a short life of a machine with no time-outs:
// it is attached, gets one event and is detached.
func BenchmarkAttach(b *testing.B) {
	d := dispatch.New(dispatch.Manual())
	machine := openedPPP(&pppHooks{})()
	b.ReportAllocs()
	for b.Loop() {
		ref := dispatch.Attach(d, machine)
		must(b, ref.Send(ppp.EventRxr(1, nil)))
		ref.Detach()
		stepUntilIdle(d)
	}
}

func stepUntilIdle(d *dispatch.Dispatcher) {
	for more := true; more; {
		more = d.Step()
	}
}
