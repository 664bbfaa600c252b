package sim_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// searched returns a failure that Explore finds with its defaults, although no seed does, once it has made sure that it replays.
func searched(t *testing.T, scenario sim.Scenario) *sim.Failure {
	t.Helper()
	found := failure(t, scenario)
	require.NotEmpty(t, found.Replay, "a seed has found it: %v", found)
	require.Equal(t, found, failure(t, scenario, sim.Replay(found.Replay)))
	return found
}

func TestRunFindsTheOneBadOrderOf34650(t *testing.T) {
	t.Parallel()
	bad := []int{2, 1, 0, 2, 1, 0, 0, 2, 1, 1, 0, 2}
	found := searched(t, func(w *sim.World) {
		var order []int // No search can see this.
		w.MayRestIn("Idle")
		threeSenders(w, newNode(w, "n", func(_ *node, input int) fsm.NodeReactOutcome {
			order = append(order, input)
			return same
		}), 4)
		never(w, func() bool { return slices.Equal(order, bad) })
	})
	assert.Len(t, found.Trace, 2*len(bad))
}

func TestRunFindsALivelock(t *testing.T) {
	t.Parallel()
	found := searched(t, func(w *sim.World) { twoLocks(w, true, false) })
	assert.Equal(t, sim.NeverRests, found.Kind)
	assert.Contains(t, found.Error(), "and then, again and again:")
	lap := strings.Join(found.Trace[len(found.Trace)-found.Cycle:], "\n")
	assert.Contains(t, lap, "n0 in Working gets Worked")
	assert.Contains(t, lap, "n1 in Working gets Worked")

	sim.Run(t, func(w *sim.World) { twoLocks(w, false, false) }, sim.Runs(100))
}

func TestLivelockIsFoundAlthoughTheClockIsRead(t *testing.T) {
	scenario := func(w *sim.World) {
		twoLocks(w, true, false)
		last := w.Now()
		never(w, func() bool {
			earlier := last
			last = w.Now()
			return last.Before(earlier)
		})
	}
	assert.Positive(t, searched(t, scenario).Cycle)
	assert.Positive(t, refutation(t, scenario).Cycle)
}

func TestProofThatACounterMakesEndlessIsStillRefuted(t *testing.T) {
	assert.Positive(t, refutation(t, func(w *sim.World) { w.Track(twoLocks(w, true, false)) }, sim.MaxStates(2000)).Cycle)
}

func TestHooksOfASearchSeeOnlyTimesThatCanBe(t *testing.T) {
	sim.Run(t, func(w *sim.World) {
		var started time.Time
		n := newNode(w, "n", func(_ *node, input int) fsm.NodeReactOutcome {
			if input == longUp {
				assert.GreaterOrEqual(t, w.Now().Sub(started), 10*time.Minute)
				return done
			}
			started = w.Now()
			return waiting
		})
		w.Sender("starter", n.post(0))
	}, sim.Runs(50))
}

// The third beat queues an event, which the search has not seen. If the cycle's moves were made all the same, a beat would come between any two steps.
func TestCycleThatARealRunOnlyResemblesIsNoFailure(t *testing.T) {
	sim.Run(t, func(w *sim.World) {
		beats := 0
		isCalm := false
		n := newNode(w, "n", func(n *node, input int) fsm.NodeReactOutcome {
			if input == 1 && !isCalm {
				n.tell(1)
				isCalm = true
				return same
			}
			return done
		})
		beat(w, time.Hour, func() {
			isCalm = false
			if beats++; beats == 3 {
				n.tell(1)
			}
		})
	}, sim.Runs(3), sim.MaxWork(20_000))
}

func TestCycleThatAHiddenCountEndsIsNoFailure(t *testing.T) {
	sim.Run(t, func(w *sim.World) {
		tries := 0
		n := newNode(w, "n", func(n *node, _ int) fsm.NodeReactOutcome {
			if tries++; tries == 500 {
				return done
			}
			n.tell(0)
			return same
		})
		n.tell(0)
	}, sim.Runs(20))
}

// latePayment goes wrong if a payment starts the short time-out so late that the long one comes first.
func latePayment(w *sim.World) {
	w.MayRestIn("Idle", "Waiting")
	var order []int
	n := newNode(w, "order", func(n *node, input int) fsm.NodeReactOutcome {
		if n.machine.State() == fsm.NodeStateHurrying && input == longUp {
			order = append(order, input)
		}
		switch {
		case input == 0:
			return waiting
		case input == 1 && n.machine.State() == fsm.NodeStateWaiting:
			return hurrying
		}
		return done
	})
	n.short = 30 * time.Second
	n.tell(0)
	w.Sender("customer", n.post(1))
	never(w, func() bool { return len(order) > 0 })
}

func TestPaymentInTheLastSecondsOfATimeoutIsFound(t *testing.T) {
	assert.Equal(t, []string{
		"order in Idle gets Tell(n: 0) [waiting] -> Waiting",
		"9m30.001s passes",
		"customer queues Tell(n: 1) for order",
		"order in Waiting gets Tell(n: 1) [hurrying] -> Hurrying",
		"29.999s passes",
		"order in Hurrying times out with LongUp [done] -> Done",
	}, refutation(t, latePayment).Trace)
	assert.Equal(t, sim.BrokenInvariant, failure(t, latePayment, sim.MaxWork(0)).Kind, "a seed finds it")
	assert.Equal(t, sim.BrokenInvariant, failure(t, latePayment, sim.Runs(1), sim.MaxWork(10_000)).Kind, "the search finds it")
}

func TestRunReadsNothingThatHasALock(t *testing.T) {
	// Another goroutine writes to this throughout, so the race detector would see a read.
	var shared struct {
		mu     sync.Mutex
		counts map[int]int
	}
	shared.counts = map[int]int{}
	var writer sync.WaitGroup
	defer writer.Wait()
	stop := make(chan struct{})
	defer close(stop)
	writer.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-stop:
				return
			default:
			}
			shared.mu.Lock()
			shared.counts[i%64]++
			shared.mu.Unlock()
		}
	})
	report := sim.Run(t, func(w *sim.World) {
		w.Track(&shared)
		threeSenders(w, newRecorder(w, "r"), 2)
	}, sim.Runs(10))
	assert.False(t, report.Searched.AllStates, "something is hidden")
	assert.Equal(t, []any{90, true}, []any{report.Searched.Runs, report.Searched.Complete})
}
