package sim_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type dispatchRef = dispatch.Ref[fsm.NodeEvent]

func sortedKeys(set map[string]bool) []string { return slices.Sorted(maps.Keys(set)) }

func never(w *sim.World, happens func() bool) {
	w.Invariant("never", func() error { return errorIf(happens()) })
}

// provedOrders returns each order in which a recorder has its inputs at the end of a run.
func provedOrders(t *testing.T, scenario func(*sim.World, *node)) []string {
	t.Helper()
	seen := map[string]bool{}
	sim.Prove(t, func(w *sim.World) {
		r := newRecorder(w, "recorder")
		scenario(w, r)
		w.AtRest("", func() error { seen[fmt.Sprint(r.seen)] = true; return nil })
	})
	return sortedKeys(seen)
}

func threeSenders(w *sim.World, n *node, events int) {
	for sender := range 3 {
		w.Sender(fmt.Sprint("sender ", sender), slices.Repeat([]sim.Message{n.post(sender)}, events)...)
	}
}

func TestProofVisitsEachStateOnce(t *testing.T) {
	proof := sim.Prove(t, func(w *sim.World) {
		w.MayRestIn("Idle")
		threeSenders(w, newNode(w, "n", func(*node, int) fsm.NodeReactOutcome { return same }), 4)
	})
	assert.Equal(t, 5*5*5, proof.States)
	assert.Contains(t, proof.String(), "proved: 125 states; never taken:\n  Node: ")
}

func TestRefutationIsShortestAndReplaysFromTheEnvironment(t *testing.T) {
	scenario := func(w *sim.World) {
		r := newRecorder(w, "r")
		threeSenders(w, r, 2)
		never(w, func() bool { return len(r.seen) > 1 && r.seen[0] == 2 && r.seen[len(r.seen)-1] == 1 })
	}
	found := refutation(t, scenario)
	assert.Equal(t, []string{
		"sender 2 queues Tell(n: 2) for r", "r in Idle gets Tell(n: 2) [same] -> Idle",
		"sender 1 queues Tell(n: 1) for r", "r in Idle gets Tell(n: 1) [same] -> Idle",
	}, found.Trace)

	var got fatalities
	sim.Prove(&got, scenario)
	require.Len(t, got, 1)
	assert.Regexp(t, `(?s)^refuted: a run broke an invariant: never: it has happened\n   1  sender 2 .*FSMGEN_SIM_REPLAY=`+found.Replay+`\n.*fsmdraw`, got[0])

	t.Setenv("FSMGEN_SIM_REPLAY", found.Replay)
	assert.Equal(t, found, failure(t, scenario))
	mended := search(t, func(w *sim.World) { threeSenders(w, newRecorder(w, "r"), 2) })
	assert.Equal(t, sim.Undecided, mended.Verdict, "one run is no proof")

	t.Setenv("FSMGEN_SIM_REPLAY", found.Replay[:5])
	_, err := sim.Search(scenario)
	assert.ErrorContains(t, err, "not the whole of what a failure has printed")
}

func TestEachLimitEndsAProofUndecidedAndIsNamed(t *testing.T) {
	endless := func(w *sim.World) { w.AnyTime("anyone", newRecorder(w, "r").post(1)) }
	for want, option := range map[string]sim.Option{
		"more than 50 states, which is MaxStates":    sim.MaxStates(50),
		"more than 100000 bytes, which is MaxMemory": sim.MaxMemory(100_000),
		"more than 500 steps, which is MaxWork":      sim.MaxWork(500),
	} {
		proof := search(t, endless, option)
		assert.Equal(t, sim.Undecided, proof.Verdict)
		assert.Contains(t, proof.Reason, want)
		assert.Regexp(t, `^\d+ states, which include every run of up to \d+ moves$`, proof.Covered)
	}
	var got fatalities
	sim.Prove(&got, endless, sim.MaxStates(50))
	assert.Len(t, got, 1, "an undecided proof fails its test")

	proof := search(t, func(w *sim.World) { w.Choose(1 << 30) }, sim.MaxWork(500))
	assert.Contains(t, proof.Covered, "sets of the scenario's choices")
	for _, bad := range []sim.Option{sim.MaxStates(0), sim.MaxMemory(-1), sim.MaxWork(-1)} {
		_, err := sim.Search(endless, bad)
		assert.Error(t, err)
	}
}

func TestEveryChoiceIsTried(t *testing.T) {
	assert.Equal(t, []string{"[0]", "[1]", "[10]", "[11]", "[12]", "[2]"}, sortedAsText(provedOrders(t, func(w *sim.World, r *node) {
		tens := 10 * w.Choose(2)
		chooser := newNode(w, "chooser", func(*node, int) fsm.NodeReactOutcome {
			r.tell(tens + w.Choose(3))
			return done
		})
		chooser.tell(0)
	})))
}

func sortedAsText(orders []string) []string {
	slices.SortFunc(orders, func(a, b string) int { return slices.Compare([]byte(a[:len(a)-1]), []byte(b[:len(b)-1])) })
	return orders
}

func TestEventCanComeBetweenAStepAndWhatItSends(t *testing.T) {
	assert.Equal(t, []string{"[1 2 3]", "[1 3 2]", "[3 1 2]"}, provedOrders(t, func(w *sim.World, r *node) {
		record := r.react
		r.react = func(n *node, input int) fsm.NodeReactOutcome {
			if input == 1 {
				n.tell(2)
			}
			return record(n, input)
		}
		w.Sender("first", r.post(1))
		w.Sender("second", r.post(3))
	}))
}

// countingLamp attaches a lamp whose Dim only a closure counts.
func countingLamp(w *sim.World) (count *int) {
	count = new(int)
	hooks := &fsm.Recorder{OnDim: func() (fsm.LampDimOutcome, error) {
		*count = min(*count+1, 3)
		return fsm.LampDimDimmed, nil
	}}
	lamp := dispatch.Attach(w.Dispatcher(), fsm.NewLampMachine(hooks))
	w.AnyTime("hand", sim.Post(lamp, fsm.LampEventTouch()).MayBeRejected())
	return count
}

func TestDataInAClosureIsNoFalsePass(t *testing.T) {
	small := sim.MaxWork(500_000)
	assert.Equal(t, sim.BrokenInvariant, refutation(t, func(w *sim.World) {
		count := countingLamp(w)
		never(w, func() bool { return *count == 3 })
	}, small).Kind)

	proof := search(t, func(w *sim.World) { countingLamp(w) }, small)
	assert.Equal(t, sim.Undecided, proof.Verdict)
	assert.Contains(t, proof.Reason, "testfsm.Recorder.OnDim holds a closure")
	assert.Contains(t, proof.Covered, "departs from the ordinary one")

	sim.Prove(t, func(w *sim.World) { w.Track(countingLamp(w)) })
}

func TestDataThatWasForgottenIsCaught(t *testing.T) {
	// The node goes round and round, and does something else the fifth time.
	forgetful := func(fifth fsm.NodeReactOutcome, declare func(*sim.World, *node, *int)) sim.Scenario {
		return func(w *sim.World) {
			count := 0
			n := newNode(w, "n", func(*node, int) fsm.NodeReactOutcome {
				if count = min(count+1, 5); count == 5 {
					return fifth
				}
				return same
			})
			w.MayRestIn("Idle")
			w.AnyTime("anyone", n.post(1))
			declare(w, n, &count)
		}
	}
	small := sim.MaxWork(200_000)
	forgets := func(*sim.World, *node, *int) {}
	proof := search(t, forgetful(done, forgets), small)
	assert.Equal(t, sim.Undecided, proof.Verdict)
	assert.Contains(t, proof.Reason, `two states look equal, but behave differently at "anyone queues Tell(n: 1) for n; n in Idle gets Tell(n: 1) [done] -> Done"`)
	assert.Equal(t, sim.Misstep, refutation(t, forgetful(0, forgets), small).Kind)
	assert.Equal(t, 6, sim.Prove(t, forgetful(done, func(w *sim.World, _ *node, count *int) { w.Track(count) })).States)
}

func TestHiddenCountOfThousandsIsCaught(t *testing.T) {
	proof := search(t, func(w *sim.World) {
		count := 0
		w.MayRestIn("Idle")
		w.AnyTime("anyone", newNode(w, "n", func(*node, int) fsm.NodeReactOutcome {
			count++
			return map[bool]fsm.NodeReactOutcome{false: same, true: done}[count == 5000]
		}).post(1))
	}, sim.MaxWork(10_000))
	assert.Equal(t, sim.Undecided, proof.Verdict)
}

func TestInvariantIsCheckedEvenWithoutAMachine(t *testing.T) {
	assert.Equal(t, sim.BrokenInvariant, refutation(t, func(w *sim.World) { never(w, func() bool { return true }) }).Kind)
}

func TestExcludedDataMakesNoStates(t *testing.T) {
	proof := sim.Prove(t, func(w *sim.World) {
		r := newRecorder(w, "r")
		w.Exclude(&r.seen)
		w.AnyTime("anyone", r.post(1))
	})
	assert.Equal(t, 1, proof.States)
	assert.PanicsWithValue(t, "sim: Track needs pointers to variables, and was given a int", func() { search(t, func(w *sim.World) { w.Track(1) }) })
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for want, hide := range map[string]func(*sim.World, *node){
		"*os.File, cannot be read": func(w *sim.World, _ *node) { w.Track(&os.Stdin) },
		"chan int, cannot be read": func(w *sim.World, _ *node) {
			full := make(chan int, 1)
			full <- 1
			w.Track(&full)
		},
		"reads the clock":    func(w *sim.World, _ *node) { never(w, func() bool { return w.Now().Year() > 2000 }) },
		"dispatcher's Stats": func(w *sim.World, _ *node) { never(w, func() bool { return w.Dispatcher().Stats().Queued > 9 }) },
	} {
		scenario := func(endless bool) sim.Scenario {
			return func(w *sim.World) {
				r := newRecorder(w, "r")
				w.Exclude(&r.seen)
				hide(w, r)
				threeSenders(w, r, 1)
				if endless {
					w.AnyTime("anyone", r.post(9))
				}
			}
		}
		proof := search(t, scenario(true), sim.MaxWork(50_000))
		assert.Equal(t, sim.Undecided, proof.Verdict, want)
		assert.Contains(t, proof.Reason, want)
		assert.Equal(t, sim.Proved, search(t, scenario(false)).Verdict, "all its runs can be made")
	}
}

func TestWhatAJobHoldsIsPartOfTheState(t *testing.T) {
	// Both orders of the two senders leave the same data. They differ only in what the job has captured.
	assert.Equal(t, []string{"[1]", "[2]"}, provedOrders(t, func(w *sim.World, r *node) {
		pool := w.ReliablePool(1)
		n := newNode(w, "n", func(_ *node, input int) fsm.NodeReactOutcome {
			work := func(context.Context) (int, error) { return input, nil }
			_, _ = commit.Submit(context.Background(), pool, r.Ref, work, func(n int, _ error) fsm.NodeEvent { return fsm.NodeEventTell(n) })
			return done
		})
		w.Sender("first", n.post(1))
		w.Sender("second", n.post(2))
	}))
}

func TestWhatAWaitingJobHoldsIsPartOfTheState(t *testing.T) {
	over := make(chan struct{})
	close(over)
	assert.Equal(t, []string{"[0]", "[1]"}, provedOrders(t, func(w *sim.World, r *node) {
		w.RunJobsOn(w.ReliablePool(1))
		n := newNode(w, "n", func(_ *node, input int) fsm.NodeReactOutcome {
			return map[int]fsm.NodeReactOutcome{0: working, worked: done}[input]
		})
		n.work = func(ctx context.Context) error {
			onStack := w.Choose(2)
			err := commit.Wait(ctx, over)
			r.tell(onStack)
			return err
		}
		n.tell(0)
	}))
}

// timeouts returns the orders of the time-outs of some nodes. Each is started by its own sender, or else all in one step.
func timeouts(t *testing.T, together bool, lengths ...time.Duration) []string {
	return provedOrders(t, func(w *sim.World, r *node) {
		for i, length := range lengths {
			n := newNode(w, fmt.Sprint("n", i), func(_ *node, input int) fsm.NodeReactOutcome {
				if input == 0 {
					return waiting
				}
				r.tell(i)
				return done
			})
			n.long = length
			if together {
				n.tell(0)
			} else {
				w.Sender("starter", n.post(0))
			}
		}
	})
}

func TestTimeoutsComeInEveryOrderThatTheirLengthsAllowAndNoOther(t *testing.T) {
	assert.Len(t, timeouts(t, false, time.Second, time.Hour, 14*24*time.Hour), 6)
	// Each starts no earlier than the one before, but may start any time later.
	assert.Equal(t, []string{"[0 1]"}, timeouts(t, true, time.Second, time.Second))
	assert.Equal(t, []string{"[0 1]", "[1 0]"}, timeouts(t, true, time.Second+1, time.Second))
	assert.Equal(t, []string{"[0 1 2]", "[0 2 1]"}, timeouts(t, true, time.Second, time.Hour, time.Minute))
}

func TestTimeoutsOfANewMachineCountFromItsAttachment(t *testing.T) {
	for patience, wantsDim := range map[time.Duration]bool{time.Hour - 1: true, time.Hour: false} {
		proof := sim.Prove(t, func(w *sim.World) {
			dispatch.Attach(w.Dispatcher(), fsm.NewLampMachine(&fsm.Recorder{Wait: patience}))
		})
		assert.Equal(t, wantsDim, proof.Reached[sim.Pair{Machine: "Lamp", State: "Bright", Event: "Dim"}], patience)
	}
}

func TestLinksHaveExactlyTheirFaults(t *testing.T) {
	for faults, want := range map[sim.Faults][]string{
		{}:                            {"[1 2]"},
		{Reorder: true}:               {"[1 2]", "[2 1]"},
		{Drop: true}:                  {"[1 2]", "[1]", "[2]", "[]"},
		{Drop: true, Capacity: 1}:     {"[1]", "[]"},
		{Duplicate: true}:             {"[1 1 1]", "[1 1 2]", "[1 2 2]", "[1 2]"},
		{Reorder: true, Drop: true}:   {"[1 2]", "[1]", "[2 1]", "[2]", "[]"},
		{Drop: true, Duplicate: true}: {"[1 1 1]", "[1 1 2]", "[1 1]", "[1 2 2]", "[1 2]", "[1]", "[2 2 2]", "[2 2]", "[2]", "[]"},
	} {
		scenario := func(w *sim.World, r *node) {
			r.react = func(n *node, input int) fsm.NodeReactOutcome {
				n.seen = append(n.seen, input)[:min(len(n.seen)+1, 3)]
				return same
			}
			link := sim.Link(w.Network(faults), r.Ref)
			_ = link.Send(fsm.NodeEventTell(1))
			_ = link.Send(fsm.NodeEventTell(2))
		}
		assert.Equal(t, want, provedOrders(t, scenario), "%+v", faults)

		sampled := map[string]bool{}
		sim.Run(t, func(w *sim.World) {
			r := newRecorder(w, "r")
			scenario(w, r)
			w.AtRest("", func() error { sampled[fmt.Sprint(r.seen)] = true; return nil })
		}, sim.MaxWork(0))
		assert.Equal(t, want, sortedKeys(sampled), "random runs with %+v", faults)
	}
}

func TestCrashLosesTheQueueTheJobsAndWhatIsNotSaved(t *testing.T) {
	assert.Equal(t, []string{"[1 2]", "[2]", "[]"}, provedOrders(t, func(w *sim.World, r *node) {
		w.Sender("user", r.post(1), r.post(2))
		sim.MayCrash(w, r.Ref, 1, func(snapshot []byte) (*fsm.NodeMachine, error) {
			r.seen = nil
			return r.restore(snapshot)
		})
	}))

	twice := func(w *sim.World) {
		w.RunJobsOn(w.ReliablePool(1))
		n := newNode(w, "n", func(_ *node, input int) fsm.NodeReactOutcome {
			return map[int]fsm.NodeReactOutcome{0: working, worked: done}[input]
		})
		n.work = func(context.Context) error { n.seen = append(n.seen, 1); return nil }
		w.Sender("user", n.post(0))
		w.MayRestIn("Idle")
		sim.MayCrash(w, n.Ref, 1, n.restore)
		never(w, func() bool { return len(n.seen) == 2 })
	}
	want := []string{
		"user queues Tell(n: 0) for n", "n in Idle gets Tell(n: 0) [working] -> Working", "job 1 (Working/Worked) of n does its work",
		"n crashes in Working, and is restarted", "job 2 (Working/Worked) of n does its work",
	}
	assert.Equal(t, want, refutation(t, twice).Trace)
	assert.Equal(t, want, failure(t, twice, sim.MaxWork(0)).Trace)
}
