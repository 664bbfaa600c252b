package sim_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// holder is a node with data of any type.
type holder[D any] struct {
	*node
	data D
	step func(d *D, input int) `sim:"-"`
}

func (h *holder[D]) React(_ context.Context, ev fsm.NodeEvent) (fsm.NodeReactOutcome, error) {
	input, _ := ev.AsTell()
	h.step(&h.data, input)
	return same, nil
}

func newHolder[D any](w *sim.World, name string, data D, step func(*D, int)) *holder[D] {
	w.MayRestIn("Idle")
	h := &holder[D]{node: &node{}, data: data, step: step}
	h.machine = fsm.NewNodeMachine(h)
	h.Ref = dispatch.AttachAs(w.Dispatcher(), name, h.machine)
	return h
}

func errorIf(wrong bool) error {
	if wrong {
		return errors.New("it has happened")
	}
	return nil
}

func isRefuted(t *testing.T, scenario sim.Scenario) {
	t.Helper()
	require.NotEmpty(t, refutation(t, scenario).Trace)
}

// rarely is true for one result in so many that the audit is unlikely to draw it.
func rarely(w *sim.World) bool { return w.Choose(5000) == 4999 }

func TestAuditRunsGoals(t *testing.T) {
	isRefuted(t, func(w *sim.World) {
		n := newRecorder(w, "n")
		w.Sender("a", n.post(1))
		w.Sender("b", n.post(2))
		happened := false
		w.Eventually("1 comes first", func() bool {
			happened = happened || slices.Equal(n.seen, []int{1})
			return happened
		})
	})
}

func TestAuditRunsChecksAtRest(t *testing.T) {
	isRefuted(t, func(w *sim.World) {
		n := newRecorder(w, "n")
		w.Sender("a", n.post(1))
		w.Sender("b", n.post(2))
		happened := false
		w.Invariant("watch", func() error {
			happened = happened || slices.Equal(n.seen, []int{1})
			return nil
		})
		w.AtRest("1 came first", func() error { return errorIf(!happened) })
	})
}

func TestCheckThatSortsDataHidesNothing(t *testing.T) {
	isRefuted(t, func(w *sim.World) {
		a, b := newRecorder(w, "a"), newRecorder(w, "b")
		w.Sender("p", a.post(1))
		w.Sender("q", a.post(2))
		w.Sender("r", b.post(1))
		w.Sender("s", b.post(2))
		w.AtRest("not both reversed", func() error { return errorIf(a.seen[0] == 2 && b.seen[0] == 2) })
		w.AtRest("a has all", func() error {
			slices.Sort(a.seen)
			return errorIf(!slices.Equal(a.seen, []int{1, 2}))
		})
	})
}

func TestInvariantMayKeepHistoryInHooks(t *testing.T) {
	type data struct{ value, highest int }
	proof := search(t, func(w *sim.World) {
		a := newHolder(w, "a", data{}, func(d *data, input int) { d.value = max(d.value, input) })
		newRecorder(w, "b")
		w.AnyTime("p", a.post(1), a.post(2))
		w.Invariant("never falls", func() error {
			fell := a.data.value < a.data.highest
			a.data.highest = a.data.value
			return errorIf(fell)
		})
	}, sim.MaxWork(100_000))
	require.Equal(t, sim.Proved, proof.Verdict, "%v", proof)
}

func TestWherePointerLeadsInASliceIsPartOfTheState(t *testing.T) {
	type data struct {
		accounts []int
		current  *int
	}
	isRefuted(t, func(w *sim.World) {
		h := newHolder(w, "h", data{accounts: make([]int, 2)}, func(d *data, input int) {
			switch {
			case input == 2:
				*d.current++
			case rarely(w):
				d.current = &d.accounts[1]
			default:
				d.current = &d.accounts[0]
			}
		})
		w.Sender("p", h.post(1), h.post(2))
		w.Invariant("second is untouched", func() error { return errorIf(h.data.accounts[1] > 0) })
	})
}

//go:noinline
func constant(n int) func() int { return func() int { return n } }

var zeroAndOne = [2]func() int{constant(0), constant(1)}

func TestClosuresWithTheSameCodeAreToldApart(t *testing.T) {
	type data struct {
		all     [2]func() int
		current func() int
		result  int
	}
	isRefuted(t, func(w *sim.World) {
		h := newHolder(w, "h", data{all: zeroAndOne}, func(d *data, input int) {
			switch {
			case input == 2:
				d.result = d.current()
			case rarely(w):
				d.current = d.all[1]
			default:
				d.current = d.all[0]
			}
		})
		w.Sender("p", h.post(1), h.post(2))
		w.Invariant("zero", func() error { return errorIf(h.data.result > 0) })
	})
}

func TestFilesOfAMapFSArePartOfTheState(t *testing.T) {
	isRefuted(t, func(w *sim.World) {
		h := newHolder(w, "h", fstest.MapFS{}, func(d *fstest.MapFS, input int) {
			(*d)["last"] = &fstest.MapFile{Data: []byte{byte(input)}}
		})
		w.Sender("p", h.post(1))
		w.Sender("q", h.post(2))
		w.AtRest("1 is last", func() error { return errorIf(h.data["last"].Data[0] != 1) })
	})
}

func TestDataThatIsSharedOnlyInSomeStatesIsShared(t *testing.T) {
	type data struct {
		shared *int
		result int
	}
	isRefuted(t, func(w *sim.World) {
		shared := new(int)
		var a, b *holder[data]
		a = newHolder(w, "a", data{shared: shared}, func(d *data, _ int) {
			*d.shared = 1
		})
		b = newHolder(w, "b", data{shared: shared}, func(d *data, input int) {
			switch {
			case input == 1:
				if !rarely(w) {
					d.shared = nil
				}
				a.tell(1)
			case d.shared != nil:
				d.result = *d.shared
			}
		})
		w.Sender("p", b.post(1), b.post(2))
		w.Invariant("b never sees 1", func() error { return errorIf(b.data.result == 1) })
	})
}

func TestCleanupMayReadTheClock(t *testing.T) {
	require.NotPanics(t, func() {
		sim.Run(t, func(w *sim.World) {
			w.Sender("p", newRecorder(w, "n").post(1))
			w.Cleanup(func() { _ = w.Now() })
		}, sim.Runs(20))
	})
}

func TestHookMayReadTheClockUnderALock(t *testing.T) {
	sim.Run(t, func(w *sim.World) {
		var mu sync.Mutex
		h := newHolder(w, "h", time.Time{}, func(d *time.Time, _ int) {
			mu.Lock()
			*d = w.Now()
			mu.Unlock()
		})
		w.Sender("p", h.post(1))
		w.Invariant("reads the fake", func() error {
			mu.Lock()
			defer mu.Unlock()
			return nil
		})
	}, sim.Runs(20))
}

func TestLargeChoiceKeepsToTheLimits(t *testing.T) {
	proof := search(t, func(w *sim.World) {
		h := newHolder(w, "h", 0, func(d *int, _ int) { *d = w.Choose(200_000) })
		w.Sender("p", h.post(1))
	}, sim.MaxStates(100), sim.MaxMemory(1<<20))
	require.Less(t, proof.States, 10_000, "%v", proof)
}

func TestAuditKeepsToMaxWork(t *testing.T) {
	steps := 0
	search(t, func(w *sim.World) {
		h := newHolder(w, "h", 0, func(d *int, input int) { *d = input; steps++ })
		w.AnyTime("p", h.post(1), h.post(2))
	}, sim.MaxWork(1000), sim.MaxSteps(300_000))
	require.Less(t, steps, 10_000)
}

func TestPeersThatAllKnowEachOtherAreRead(t *testing.T) {
	type peer struct {
		id    int
		peers map[*peer]bool
	}
	sim.Run(t, func(w *sim.World) {
		all := make([]*peer, 12)
		for i := range all {
			all[i] = &peer{i, map[*peer]bool{}}
		}
		for _, p := range all {
			for _, q := range all {
				p.peers[q] = true
			}
		}
		w.Sender("p", newHolder(w, "h", all[0], func(**peer, int) {}).post(1))
	}, sim.Runs(20))
}

func TestEqualPointerKeysAreSortedByTheirValues(t *testing.T) {
	type client struct{ _ int }
	results := map[string]bool{}
	for range 5 {
		results[search(t, func(w *sim.World) {
			clients := []*client{{}, {}, {}}
			h := newHolder(w, "h", map[*client]int{}, func(d *map[*client]int, input int) { (*d)[clients[input]] = input })
			w.AnyTime("p", h.post(0), h.post(1), h.post(2))
		}, sim.MaxWork(50_000)).String()[:7]] = true
	}
	require.Equal(t, map[string]bool{"proved:": true}, results)
}

func TestRunBoundsItsCallsOfTheScenario(t *testing.T) {
	setUps := 0
	sim.Run(t, func(w *sim.World) {
		setUps++
		n := newRecorder(w, "n")
		for i := range 4 {
			w.Sender("p", n.post(i), n.post(i), n.post(i))
		}
	}, sim.Runs(100))
	require.Less(t, setUps, 52*100)
}
