package dispatch_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// link is a Link that is attached to a rig.
type link struct {
	*fsm.Linker
	*dispatch.Ref[fsm.LinkEvent]
	machine *fsm.LinkMachine
	rig     *rig
}

func (r *rig) link(hooks *fsm.Linker) *link {
	machine := hooks.NewMachine()
	return &link{hooks, dispatch.AttachAs(r.Dispatcher, "link", machine), machine, r}
}

func (r *rig) settle() { require.NoError(r.t, r.Settle(r.ctx)) }

// call sends each event, and lets the job that it starts run until it returns or blocks.
func (l *link) call(events ...fsm.LinkEvent) {
	for _, ev := range events {
		require.NoError(l.rig.t, l.Call(l.rig.ctx, ev))
		synctest.Wait()
	}
}

// dialUntilCancelled succeeds just as its context ends, so its connection needs closing.
func dialUntilCancelled(ctx context.Context) (int, error) {
	<-ctx.Done()
	return 7, nil
}

func dialAfter(delay time.Duration) func(context.Context) (int, error) {
	return func(context.Context) (int, error) {
		time.Sleep(delay)
		return 7, nil
	}
}

// onEachExecutor runs a test with the default executor, and with a pool.
func onEachExecutor(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("default", func(t *testing.T) { inRig(t, test) })
	t.Run("pool", func(t *testing.T) { inRig(t, test, dispatch.WithExecutor(commit.NewPool(1))) })
}

func TestDrainWaitsForAJobThatRunsOffTheDispatcher(t *testing.T) {
	onEachExecutor(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: dialAfter(time.Hour)})
		l.call(fsm.LinkEventOpen(), fsm.LinkEventSend(1), fsm.LinkEventSend(2))
		assert.Equal(t, 1, r.Stats().Jobs)
		r.drain()
		assert.Equal(t, []string{"down", "keep 7 <nil>", "write 1", "write 2"}, l.Log)
	})
}

func TestJobHasTheValuesOfItsStepButOutlivesItAndIsNoHook(t *testing.T) {
	type key struct{}
	onEachExecutor(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: func(ctx context.Context) (int, error) {
			time.Sleep(time.Hour)
			assert.Equal(t, "value", ctx.Value(key{}))
			assert.ErrorIs(t, r.Drain(ctx), dispatch.ErrWouldDeadlock)
			return 7, r.probe.Call(ctx, note(1))
		}})
		ctx, cancel := context.WithTimeout(context.WithValue(r.ctx, key{}, "value"), time.Second)
		require.NoError(t, l.Call(ctx, fsm.LinkEventOpen()))
		cancel()
		r.drain()
		assert.Equal(t, []string{"down", "keep 7 <nil>"}, l.Log)
	})
}

func TestPanicOrGoexitInAJobBecomesItsError(t *testing.T) {
	onEachExecutor(t, func(t *testing.T, r *rig) {
		panics := r.link(&fsm.Linker{IsEager: true, OnDial: func(context.Context) (int, error) { panic("boom") }})
		exits := r.link(&fsm.Linker{IsEager: true, OnDial: func(context.Context) (int, error) { runtime.Goexit(); return 7, nil }})
		r.drain()
		assert.Equal(t, []string{"down", "keep 0 panic: boom", "down"}, panics.Log)
		assert.Equal(t, []string{"down", "keep 0 runtime.Goexit was called", "down"}, exits.Log)
	})
}

func TestResultIgnoresTheQueueLimit(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: dialAfter(time.Millisecond)})
		l.call(fsm.LinkEventOpen())
		release := r.hold()
		r.post(note(1))
		time.Sleep(2 * time.Millisecond)
		assert.Equal(t, 2, r.Stats().Queued)
		release()
	}, dispatch.WithQueueLimit(1))
}

func TestLeavingTheStateCancelsTheJobAndItsResultMissesTheNextVisit(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: func(ctx context.Context) (int, error) {
			<-ctx.Done()
			return dialAfter(time.Second)(ctx)
		}})
		l.call(fsm.LinkEventOpen(), fsm.LinkEventDrop(), fsm.LinkEventOpen())
		r.settle()
		assert.Equal(t, []string{"down", "down", "discard 7 <nil>"}, l.Log)
		assert.Equal(t, fsm.LinkStateListening, l.machine.State())
	})
}

func TestDrainWaitsForALongLivedJobAndSettleDoesNot(t *testing.T) {
	onEachExecutor(t, func(t *testing.T, r *rig) {
		r.link(&fsm.Linker{IsEager: true, OnDial: dialUntilCancelled})
		r.settle()
		ctx, cancel := context.WithTimeout(r.ctx, time.Hour)
		defer cancel()
		err := r.Drain(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "Settle")
	})
}

func TestCloseCancelsJobsAndDiscardsTheirResults(t *testing.T) {
	onEachExecutor(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: dialUntilCancelled})
		l.call(fsm.LinkEventOpen())
		require.NoError(t, r.Close(r.ctx))
		assert.Equal(t, []string{"down", "discard 7 <nil>"}, l.Log)
		assert.Empty(t, r.failures)
		assert.ErrorIs(t, l.machine.Fire(r.ctx, fsm.LinkEventDrop()), fsm.ErrLinkNoJobs)
	})
}

func TestDetachWaitsForItsOwnCancelledJobAndAttachStartsItAgain(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		other := r.link(&fsm.Linker{IsEager: true, OnDial: dialUntilCancelled})
		l := r.link(&fsm.Linker{OnDial: func(ctx context.Context) (int, error) {
			<-ctx.Done()
			return dialAfter(time.Hour)(ctx)
		}})
		l.call(fsm.LinkEventOpen(), fsm.LinkEventSend(1))
		l.Detach()
		r.settle()
		assert.Equal(t, []string{"down", "discard 7 <nil>"}, l.Log)
		assert.Equal(t, []fsm.LinkEvent{fsm.LinkEventSend(1)}, l.machine.Deferred())
		assert.Equal(t, []string{"down"}, other.Log)

		other.Detach()
		l.OnDial = nil
		dispatch.Attach(r.Dispatcher, l.machine)
		r.drain()
		assert.Equal(t, []string{"down", "discard 7 <nil>", "keep 7 <nil>", "write 1"}, l.Log)
		assert.Empty(t, r.failures)
	})
}

func TestJobThatAQueuedEventStartsCannotHoldUpDetachOrClose(t *testing.T) {
	for name, end := range map[string]func(*link) error{
		"Detach": func(l *link) error { l.Detach(); return l.rig.Drain(l.rig.ctx) },
		"Close":  func(l *link) error { return l.rig.Close(l.rig.ctx) },
	} {
		t.Run(name, func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				l := r.link(&fsm.Linker{OnDial: dialUntilCancelled})
				l.call(fsm.LinkEventOpen())
				release := r.hold()
				require.NoError(t, l.Send(fsm.LinkEventDrop()))
				require.NoError(t, l.Send(fsm.LinkEventOpen()))
				ended := begin(func() error { return end(l) })
				release()
				require.NoError(t, <-ended)
				assert.Equal(t, fsm.LinkStateListening, l.machine.State())
				assert.Equal(t, []string{"down", "down", "discard 7 <nil>"}, l.Log)
				assert.Empty(t, r.failures)
			})
		})
	}
}

func TestCloseFreesASharedPoolAndStillHandlesSubmittedJobs(t *testing.T) {
	pool := commit.NewPool(1)
	inRig(t, func(t *testing.T, r *rig) {
		running := r.link(&fsm.Linker{OnDial: dialUntilCancelled})
		running.call(fsm.LinkEventOpen())
		_, err := commit.Submit(r.ctx, pool, running.Ref, dialAfter(time.Hour), func(int, error) fsm.LinkEvent { return fsm.LinkEventShut() })
		require.NoError(t, err)
		queued := r.link(&fsm.Linker{})
		queued.call(fsm.LinkEventOpen())

		require.NoError(t, r.Close(r.ctx))
		assert.Equal(t, fsm.LinkStateShutdown, running.machine.State())
		assert.Equal(t, []string{"down", "discard 0 context canceled"}, queued.Log)
		assert.Empty(t, r.failures)
	}, dispatch.WithExecutor(pool))
}

// withFailingKeep runs a test on a link whose result has come, and whose hook for it fails twice, by an error or by a panic.
func withFailingKeep(t *testing.T, first []fsm.LinkEvent, test func(*testing.T, *link)) {
	for name, fail := range map[string]func() error{"error": func() error { return errBoom }, "panic": func() error { panic(errBoom) }} {
		t.Run(name, func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				calls := 0
				l := r.link(&fsm.Linker{OnDial: dialAfter(time.Millisecond), OnKeep: func() error {
					calls++
					if calls <= 2 {
						return fail()
					}
					return nil
				}})
				l.call(fsm.LinkEventOpen())
				l.call(first...)
				r.drain()
				test(t, l)
			})
		})
	}
}

func TestResultWhoseStepFailsIsFiredAgainUntilItTakesEffect(t *testing.T) {
	withFailingKeep(t, nil, func(t *testing.T, l *link) {
		time.Sleep(time.Hour)
		require.NoError(t, l.rig.Close(l.rig.ctx))
		assert.Equal(t, []string{"down", "keep 7 <nil>"}, l.Log)
		require.Len(t, l.rig.failures, 2)
		for _, failure := range l.rig.failures {
			assert.ErrorIs(t, failure, errBoom)
			assert.True(t, failure.Retry)
		}
	})
}

func TestFailedResultIsDiscardedOnceWhenItsVisitEnds(t *testing.T) {
	withFailingKeep(t, nil, func(t *testing.T, l *link) {
		l.call(fsm.LinkEventShut())
		l.rig.drain()
		assert.Equal(t, []string{"down", "discard 7 <nil>"}, l.Log)
		require.NoError(t, l.rig.Close(l.rig.ctx))
		assert.Len(t, l.Log, 2)
	})
}

func TestCloseDiscardsAFailedResult(t *testing.T) {
	withFailingKeep(t, nil, func(t *testing.T, l *link) {
		require.NoError(t, l.rig.Close(l.rig.ctx))
		assert.Equal(t, []string{"down", "discard 7 <nil>"}, l.Log)
	})
}

func TestDeferredResultWhoseStepFailsIsFiredAgain(t *testing.T) {
	withFailingKeep(t, []fsm.LinkEvent{fsm.LinkEventHold()}, func(t *testing.T, l *link) {
		require.NoError(t, l.Send(fsm.LinkEventRelease()))
		time.Sleep(time.Hour)
		l.rig.drain()
		assert.Equal(t, []string{"down", "keep 7 <nil>"}, l.Log)
	})
}

func TestDeferredTimeoutIsDroppedWhenItStartsAgainAfterASnapshot(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: dialUntilCancelled})
		l.call(fsm.LinkEventOpen(), fsm.LinkEventHold(), fsm.LinkEventSend(1))
		time.Sleep(time.Minute)
		l.Detach()
		r.drain()
		snapshot, err := l.machine.Snapshot()
		require.NoError(t, err)
		assert.Contains(t, string(snapshot), `"firedBy":{"1":"Holding/Tick"}`)

		restored, err := fsm.RestoreLinkSnapshot(l.Linker, snapshot)
		require.NoError(t, err)
		dispatch.Attach(r.Dispatcher, restored)
		r.settle()
		assert.Equal(t, []fsm.LinkEvent{fsm.LinkEventSend(1)}, restored.Deferred())
	})
}

func TestDeferredTimeoutIsDroppedEvenIfItsStateHasBeenRenamed(t *testing.T) {
	const snapshot = `{"version":1,"machine":"Link","state":"Holding","deferred":[{"event":"Tick"}],"firedBy":{"0":"Paused/Tick"}}`
	inRig(t, func(t *testing.T, r *rig) {
		restored, err := fsm.RestoreLinkSnapshot(&fsm.Linker{OnDial: dialUntilCancelled}, []byte(snapshot))
		require.NoError(t, err)
		require.Len(t, restored.Deferred(), 1)
		dispatch.Attach(r.Dispatcher, restored)
		r.settle()
		assert.Empty(t, restored.Deferred())
	})
}

func TestDeferredTimeoutDoesNotReachALaterVisit(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: dialUntilCancelled})
		l.call(fsm.LinkEventOpen(), fsm.LinkEventHold(), fsm.LinkEventTick())
		time.Sleep(time.Minute)
		r.settle()
		require.Len(t, l.machine.Deferred(), 2)

		l.call(fsm.LinkEventHold())
		assert.Equal(t, []fsm.LinkEvent{fsm.LinkEventTick()}, l.machine.Deferred(), "only the event that was sent by hand is left")
	})
}

func TestCloseDiscardsADeferredResultAndLeavesOtherDeferredEvents(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: dialAfter(time.Millisecond)})
		l.call(fsm.LinkEventOpen(), fsm.LinkEventHold(), fsm.LinkEventSend(1))
		r.drain()
		l.call(fsm.LinkEventSend(2))
		require.NoError(t, r.Close(r.ctx))
		assert.Equal(t, []string{"down", "discard 7 <nil>"}, l.Log)
		assert.Equal(t, []fsm.LinkEvent{fsm.LinkEventSend(1), fsm.LinkEventSend(2)}, l.machine.Deferred())
	})
}

func TestDiscardObserverThatPanicsIsReportedOnceAndCloseFinishes(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		machine := fsm.NewLinkMachine(&fsm.Linker{IsEager: true, OnDial: dialUntilCancelled})
		machine.ObserveDiscards(func(fsm.LinkEvent) { panic(errBoom) })
		dispatch.Attach(r.Dispatcher, machine)

		holder := fsm.NewLinkMachine(&fsm.Linker{IsEager: true, OnDial: dialAfter(time.Millisecond)})
		holder.ObserveDiscards(func(fsm.LinkEvent) { panic(errBoom) })
		require.NoError(t, dispatch.Attach(r.Dispatcher, holder).Call(r.ctx, fsm.LinkEventHold()))
		time.Sleep(2 * time.Millisecond)

		require.NoError(t, r.Close(r.ctx))
		require.Len(t, r.failures, 2)
		assert.Equal(t, "Dialed", r.failures[0].Event)
		assert.Equal(t, "Detach", r.failures[1].Event)
		assert.True(t, holder.MarkAttached())
	})
}

func TestDeferredTimeoutIsNotRetried(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: dialUntilCancelled})
		l.call(fsm.LinkEventOpen(), fsm.LinkEventHold())
		time.Sleep(time.Hour)
		l.call(fsm.LinkEventRelease())
		assert.Equal(t, []string{"down", "tick"}, l.Log)
		assert.Empty(t, r.failures)
	})
}

// This one runs outside a bubble, so that results, Detach and Close really race.
func TestEveryConnectionIsKeptOrDiscardedOnceWhenEndingRacesWithJobs(t *testing.T) {
	for round := range 300 {
		d := dispatch.New(dispatch.WithErrorHandler(func(f *dispatch.Failure) { t.Error(f) }))
		var dialed atomic.Int32
		hooks := &fsm.Linker{OnDial: func(ctx context.Context) (int, error) {
			count := dialed.Add(1)
			if count%2 == 0 {
				<-ctx.Done()
			}
			return 7, nil
		}}
		ref := dispatch.Attach(d, hooks.NewMachine())
		for range 1 + round%7 {
			require.NoError(t, ref.Call(t.Context(), fsm.LinkEventDrop()))
			require.NoError(t, ref.Call(t.Context(), fsm.LinkEventOpen()))
		}
		var detacher sync.WaitGroup
		if round%2 == 0 {
			detacher.Go(ref.Detach)
		}
		require.NoError(t, d.Close(t.Context()))
		detacher.Wait()
		require.EqualValues(t, dialed.Load(), strings.Count(strings.Join(hooks.Log, ","), "7 <nil>"))
	}
}

func TestStepsThatAPanicCutsShortAreTakenAtOnce(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		hooks := &fsm.Linker{OnDial: dialAfter(time.Hour)}
		machine := hooks.NewMachine()
		machine.Observe(func(step fsm.LinkStep) {
			if step.To == fsm.LinkStateUp {
				panic(errBoom)
			}
		})
		ref := dispatch.Attach(r.Dispatcher, machine)
		for _, ev := range []fsm.LinkEvent{fsm.LinkEventOpen(), fsm.LinkEventSend(1), fsm.LinkEventSend(2)} {
			require.NoError(t, ref.Call(r.ctx, ev))
		}
		r.drain()
		assert.Equal(t, []string{"down", "keep 7 <nil>", "write 1", "write 2"}, hooks.Log)
		assert.Len(t, r.failures, 3)
	})
}
