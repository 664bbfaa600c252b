package dispatch_test

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// lampRig has a Lamp on a manual clock.
type lampRig struct {
	*rig
	clock   *dispatch.ManualClock
	machine *fsm.LampMachine
	lamp    *dispatch.Ref[fsm.LampEvent]
}

func inLampRig(t *testing.T, test func(*testing.T, *lampRig)) {
	t.Helper()
	clock := &dispatch.ManualClock{}
	inRig(t, func(t *testing.T, r *rig) {
		machine := fsm.NewLampMachine(r)
		lamp := dispatch.Attach(r.Dispatcher, machine)
		r.drain()
		test(t, &lampRig{r, clock, machine, lamp})
	}, dispatch.WithClock(clock))
}

// after lets time pass, and returns the lamp's state.
func (r *lampRig) after(d time.Duration) fsm.LampState {
	r.clock.Advance(d)
	r.drain()
	return r.machine.State()
}

func (r *lampRig) touch() { require.NoError(r.t, r.lamp.Call(r.ctx, fsm.LampEventTouch())) }

func TestTimeoutFiresWhenDueAndNotBefore(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		assert.Equal(t, 2, r.Stats().Timers)
		assert.Equal(t, fsm.LampStateBright, r.after(time.Minute-1))
		assert.Equal(t, fsm.LampStateLow, r.after(1))
		assert.EqualValues(t, 1, r.Stats().Timeouts)
	})
}

func TestTimeoutCountsFromAttachEvenBehindAQueue(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		release, late := r.hold(), fsm.NewLampMachine(r)
		dispatch.Attach(r.Dispatcher, late)
		var events []fsm.LampKind
		late.Observe(func(s fsm.LampStep) { events = append(events, s.Event.Kind()) })
		r.clock.Advance(time.Hour)
		release()
		r.drain()
		assert.Equal(t, []fsm.LampKind{fsm.LampKindDim, fsm.LampKindExpire}, events)
	})
}

// Attach does not read the clock for a machine whose state has no time-outs.
func TestTimeoutOfAStateEnteredDuringAttachCountsFromItsStart(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		r.after(time.Hour)
		lamp, err := fsm.RestoreLampMachine(r, fsm.LampStateOff)
		require.NoError(t, err)
		require.NoError(t, r.Do(r.ctx, func(ctx context.Context) error {
			dispatch.Attach(r.Dispatcher, lamp)
			if err := lamp.RunTimers(ctx, ignoredTimers{}); err != nil {
				return err
			}
			return lamp.Fire(ctx, fsm.LampEventFlip())
		}))
		r.drain()
		r.after(time.Minute - 1)
		assert.Equal(t, fsm.LampStateBright, lamp.State())
		r.after(1)
		assert.Equal(t, fsm.LampStateLow, lamp.State())
	})
}

type ignoredTimers struct{}

func (ignoredTimers) Start(string, time.Duration, fsm.LampEvent) {}
func (ignoredTimers) Stop(string)                                {}

func TestTimeoutOfAnEarlierVisitNeverFires(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		release := r.hold()
		require.NoError(t, r.lamp.Post(r.ctx, fsm.LampEventTouch()))
		r.clock.Advance(time.Minute) // It is due and queued, behind the event that restarts it.
		release()
		assert.Equal(t, fsm.LampStateBright, r.after(0))
		assert.Equal(t, fsm.LampStateLow, r.after(time.Minute))
	})
}

func TestTimeoutOvertakesNoEarlierEvent(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		r.after(time.Second)
		second := fsm.NewLampMachine(r)
		ref := dispatch.Attach(r.Dispatcher, second)
		dims := 0
		r.OnDim = func() (fsm.LampDimOutcome, error) { dims++; return fsm.LampDimDimmed, nil }
		release := r.hold()
		r.clock.Advance(time.Minute - time.Second) // The first lamp's is queued.
		require.NoError(t, ref.Post(r.ctx, fsm.LampEventTouch()))
		r.clock.Advance(time.Second) // The second's falls due after its Touch.
		release()
		r.drain()
		assert.Equal(t, 1, dims)
	})
}

func TestLaterEventOvertakesNoTimeout(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		r.after(time.Second)
		ref := dispatch.Attach(r.Dispatcher, fsm.NewLampMachine(r))
		dims := 0
		r.OnDim = func() (fsm.LampDimOutcome, error) { dims++; return fsm.LampDimDimmed, nil }
		release := r.hold()
		r.clock.Advance(time.Minute - time.Second)
		r.clock.Advance(time.Second) // The second lamp's falls due while the first's is still queued.
		require.NoError(t, ref.Post(r.ctx, fsm.LampEventTouch()))
		release()
		r.drain()
		assert.Equal(t, 2, dims)
	})
}

func TestWhileClosingOnlyMachinesThatAwaitAJobTimeOut(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		idle := fsm.NewLampMachine(r)
		dispatch.Attach(r.Dispatcher, idle)
		job, err := r.lamp.Promise()
		require.NoError(t, err)
		r.OnDim = func() (fsm.LampDimOutcome, error) { job.Keep(fsm.LampEventFlip()); return fsm.LampDimDimmed, nil }
		closed := begin(func() error { return r.Close(r.ctx) })
		r.clock.Advance(time.Minute)
		require.NoError(t, <-closed)
		assert.Equal(t, []fsm.LampState{fsm.LampStateOff, fsm.LampStateBright}, []fsm.LampState{r.machine.State(), idle.State()})
	})
}

func TestParentsTimeoutRunsOnWhileChildrenChange(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		for range 59 {
			require.Equal(t, fsm.LampStateLow, r.after(time.Minute))
			r.touch()
		}
		assert.Equal(t, fsm.LampStateOff, r.after(time.Minute))
		assert.Zero(t, r.Stats().Timers)
		assert.Empty(t, r.failures)
	})
}

func TestFailedTimeoutIsReportedAndTriedAgainWithBackOff(t *testing.T) {
	for name, dim := range map[string]func() (fsm.LampDimOutcome, error){
		"error":   func() (fsm.LampDimOutcome, error) { return 0, errBoom },
		"refusal": func() (fsm.LampDimOutcome, error) { return fsm.LampDimBusy, nil },
		"Goexit":  func() (fsm.LampDimOutcome, error) { runtime.Goexit(); return 0, nil },
		"panic":   func() (fsm.LampDimOutcome, error) { panic("bang") },
	} {
		inLampRig(t, func(t *testing.T, r *lampRig) {
			r.OnDim = dim
			r.after(time.Minute)
			for tries, wait := 1, 100*time.Millisecond; tries < 14; tries, wait = tries+1, min(2*wait, time.Minute) {
				r.after(wait - 1)
				require.Len(t, r.failures, tries, name)
				r.after(1)
			}
			assert.Equal(t, &dispatch.Failure{Machine: "Lamp#2", Event: "Dim", Retry: true, Err: r.failures[0].Err}, r.failures[0])
			r.OnDim = nil
			assert.Equal(t, fsm.LampStateLow, r.after(time.Minute), name)
		})
	}
}

func TestRetriesEndWithTheVisit(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		r.OnDim = func() (fsm.LampDimOutcome, error) { return 0, errBoom }
		r.after(time.Minute)
		r.touch()
		r.after(time.Minute - 1)
		assert.Len(t, r.failures, 1)
		r.after(1)
		r.after(100 * time.Millisecond)
		assert.Len(t, r.failures, 3, "the back-off starts afresh")
	})
}

func TestTimeoutThatTookEffectFiresOnce(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		blinks := 0
		r.OnBlink = func() error { blinks++; return r.machine.Raise(fsm.LampEventDim()) }
		for range 5 {
			r.after(time.Minute)
		}
		assert.Equal(t, 1, blinks)
		require.Len(t, r.failures, 1)
		assert.False(t, r.failures[0].Retry)
	})
}

func TestManyTimersFireExactlyWhenAModelSays(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		random := rand.New(rand.NewPCG(1, 2))
		lamps, refs, dimsAt := make([]*fsm.LampMachine, 50), make([]*dispatch.Ref[fsm.LampEvent], 50), make([]int, 50)
		for i := range lamps {
			lamps[i], dimsAt[i] = fsm.NewLampMachine(r), 60
			refs[i] = dispatch.Attach(r.Dispatcher, lamps[i])
		}
		r.drain()
		for now := range 2000 {
			i, wait := random.IntN(len(lamps)), 1+random.IntN(100)
			r.Wait, dimsAt[i] = time.Duration(wait)*time.Second, now+wait
			require.NoError(t, refs[i].Call(r.ctx, fsm.LampEventTouch()))
			r.after(time.Second)
			for i, lamp := range lamps {
				if dimmed := lamp.State() == fsm.LampStateLow; dimmed != (dimsAt[i] <= now+1) {
					t.Fatalf("at %d s, lamp %d is %v, and should dim at %d s", now+1, i, lamp.State(), dimsAt[i])
				}
			}
		}
	})
}

// watchedLamp counts how often it is prefetched. The first time, it panics, which must not cost an event.
type watchedLamp struct {
	*fsm.LampMachine
	reads *int
}

func (l watchedLamp) Status() (machine, state string, final bool) {
	*l.reads++
	if *l.reads == 1 {
		panic("no status")
	}
	return l.LampMachine.Status()
}

func TestManyMachinesGetEachEventAndTimeout(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		lamps, reads := make([]*fsm.LampMachine, 10_000), 0
		refs := make([]*dispatch.Ref[fsm.LampEvent], len(lamps))
		for i := range lamps {
			lamps[i] = fsm.NewLampMachine(r)
			refs[i] = dispatch.AttachAs(r.Dispatcher, "lamp", watchedLamp{lamps[i], &reads})
		}
		r.drain()
		for i := 0; i < len(refs); i += 2 {
			require.NoError(t, refs[i].Post(r.ctx, fsm.LampEventFlip()))
			refs[i].Detach()
		}
		r.drain()
		r.after(time.Minute)
		for i, lamp := range lamps {
			require.Equal(t, []fsm.LampState{fsm.LampStateOff, fsm.LampStateLow}[i%2], lamp.State())
		}
		assert.Greater(t, reads, 1000)
	})
}

func TestLongestDurationNeverFires(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		r.after(time.Second)
		r.Wait = math.MaxInt64
		r.touch()
		assert.Equal(t, fsm.LampStateBright, r.after(59*time.Minute))
	})
}

func TestDetachAndCloseTakeTheTimersBack(t *testing.T) {
	for _, end := range []func(*lampRig){func(r *lampRig) { r.lamp.Detach() }, func(r *lampRig) { require.NoError(r.t, r.Close(r.ctx)) }} {
		inLampRig(t, func(t *testing.T, r *lampRig) {
			end(r)
			assert.Equal(t, fsm.LampStateBright, r.after(2*time.Hour))
			assert.Zero(t, r.Stats().Timers)
			assert.ErrorIs(t, r.machine.Fire(r.ctx, fsm.LampEventTouch()), fsm.ErrLampNoTimers)
		})
	}
}

func TestSystemClockIsTheDefault(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		start, dimmed := time.Now(), make(chan time.Duration)
		r.OnDim = func() (fsm.LampDimOutcome, error) { dimmed <- time.Since(start); return fsm.LampDimDimmed, nil }
		dispatch.Attach(r.Dispatcher, fsm.NewLampMachine(r))
		assert.Equal(t, time.Minute, <-dimmed) // The bubble's time jumps when all are blocked.
		synctest.Wait()
	})
}

func TestEventsAllocateNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d := dispatch.New(dispatch.Manual())
	lamp := dispatch.Attach(d, fsm.NewLampMachine(&fsm.Recorder{}))
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		_ = lamp.Post(ctx, fsm.LampEventTouch())
		_ = lamp.Send(fsm.LampEventTouch())
		for d.Step() {
			continue
		}
	}))
	assert.EqualValues(t, 202, d.Stats().Events)
}

func TestFailureNamesItsTimeoutThoughTheStepHasStartedAnother(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		r.OnDim = func() (fsm.LampDimOutcome, error) { return fsm.LampDimDimmed, r.machine.Raise(fsm.LampEventDim()) }
		assert.Equal(t, fsm.LampStateLow, r.after(time.Minute))
		require.Len(t, r.failures, 1)
		assert.Equal(t, "Dim", r.failures[0].Event)
	})
}
