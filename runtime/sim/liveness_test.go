package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// twoLocks has two nodes take two locks each, and back off when one is taken. Only closures know of the locks.
func twoLocks(w *sim.World, opposite, jitters bool) (taken *[2]bool) {
	taken = new([2]bool)
	for i := range 2 {
		first := map[bool]int{true: i}[opposite]
		n := newNode(w, fmt.Sprint("n", i), func(n *node, _ int) fsm.NodeReactOutcome {
			if jitters {
				n.long = time.Duration(1+w.Choose(2)) * time.Second
			} else {
				n.seen = append(n.seen, 0) // This makes every state new.
			}
			switch hasFirst := n.machine.State() == fsm.NodeStateWorking; {
			case hasFirst && taken[1-first]:
				taken[first] = false
				return waiting
			case hasFirst:
				taken[first] = false
				return done
			case taken[first]:
				n.tell(0)
				return idle
			}
			taken[first] = true
			return working
		})
		w.Sender("starter", n.post(0))
	}
	return taken
}

func TestRandomPausesEndALivelockThatHasAWayOut(t *testing.T) {
	sim.Prove(t, func(w *sim.World) { w.Track(twoLocks(w, true, true)) })
	assert.Equal(t, sim.NeverRests, refutation(t, func(w *sim.World) {
		newNode(w, "n", func(n *node, input int) fsm.NodeReactOutcome {
			n.long = time.Duration(1+w.Choose(2)) * time.Second
			return map[bool]fsm.NodeReactOutcome{false: working, true: waiting}[input <= worked]
		}).tell(0)
	}).Kind)
}

func TestFairCyclesAreFailuresAndUnfairOnesAreNot(t *testing.T) {
	// Each node starts with the input 0.
	for name, c := range map[string]struct {
		react   func(w *sim.World, n *node, input int) fsm.NodeReactOutcome
		outside func(*sim.World, *node)
		want    sim.Kind
	}{
		"it spins": {react: func(_ *sim.World, n *node, _ int) fsm.NodeReactOutcome { n.tell(0); return same }, want: sim.NeverRests},
		"it spins until it is told to stop": {
			react: func(_ *sim.World, n *node, input int) fsm.NodeReactOutcome {
				n.tell(0)
				return []fsm.NodeReactOutcome{same, done}[input]
			},
			outside: func(w *sim.World, n *node) { w.Sender("user", n.post(1)) },
		},
		"it spins until something that need not happen": {
			react: func(_ *sim.World, n *node, input int) fsm.NodeReactOutcome {
				n.tell(0)
				return []fsm.NodeReactOutcome{same, done}[input]
			},
			outside: func(w *sim.World, n *node) { w.AnyTime("user", n.post(1)) },
			want:    sim.NeverRests,
		},
		"it spins until its time-out": {react: func(_ *sim.World, n *node, input int) fsm.NodeReactOutcome {
			n.tell(0)
			return map[int]fsm.NodeReactOutcome{0: waiting, longUp: done}[input]
		}},
		"it spins until its job ends": {react: func(_ *sim.World, n *node, input int) fsm.NodeReactOutcome {
			n.tell(0)
			return map[int]fsm.NodeReactOutcome{0: working, worked: done, failed: done}[input]
		}},
		"it spins until it is lucky": {react: func(w *sim.World, n *node, _ int) fsm.NodeReactOutcome {
			n.tell(0)
			return []fsm.NodeReactOutcome{same, done}[w.Choose(2)]
		}},
		"it retries a job that fails": {react: func(_ *sim.World, _ *node, input int) fsm.NodeReactOutcome {
			return map[int]fsm.NodeReactOutcome{0: working, worked: done, failed: waiting, longUp: working}[input]
		}},
		"it retries a job whatever it returns": {react: func(_ *sim.World, _ *node, input int) fsm.NodeReactOutcome {
			return map[int]fsm.NodeReactOutcome{0: working, worked: waiting, failed: waiting, longUp: working}[input]
		}, want: sim.NeverRests},
		"it asks again if its time-out beats the answer": {react: func(_ *sim.World, n *node, input int) fsm.NodeReactOutcome {
			switch {
			case input == 0:
				n.tell(1)
				return waiting
			case input == 1:
				n.tell(2)
			case input == longUp:
				return idle
			case n.machine.State() == fsm.NodeStateWaiting:
				return done
			default:
				n.tell(0)
			}
			return same
		}},
		"it is stuck": {react: func(*sim.World, *node, int) fsm.NodeReactOutcome { return idle }, want: sim.NeverRests},
		"it is stuck beside a heartbeat": {
			react:   func(*sim.World, *node, int) fsm.NodeReactOutcome { return idle },
			outside: func(w *sim.World, _ *node) { heartbeat(w) },
			want:    sim.NeverRests,
		},
		"it ends beside a heartbeat": {
			react: func(_ *sim.World, _ *node, input int) fsm.NodeReactOutcome {
				return map[int]fsm.NodeReactOutcome{0: waiting, longUp: done}[input]
			},
			outside: func(w *sim.World, _ *node) { heartbeat(w) },
		},
		"it ends wrongly beside a heartbeat": {
			react: func(*sim.World, *node, int) fsm.NodeReactOutcome { return done },
			outside: func(w *sim.World, _ *node) {
				heartbeat(w)
				w.AtRest("no", func() error { return assert.AnError })
			},
			want: sim.BrokenInvariant,
		},
	} {
		scenario := func(w *sim.World) {
			n := newNode(w, "n", func(n *node, input int) fsm.NodeReactOutcome { return c.react(w, n, input) })
			n.tell(0)
			if c.outside != nil {
				c.outside(w, n)
			}
		}
		if c.want == "" {
			proof := search(t, scenario)
			assert.Equal(t, sim.Proved, proof.Verdict, "%s: %v", name, proof)
		} else {
			assert.Equal(t, c.want, refutation(t, scenario).Kind, name)
		}
	}
}

func heartbeat(w *sim.World) {
	beat(w, time.Minute, nothingAtAll)
}

func nothingAtAll() {}

func TestResendingGetsThroughEveryKindOfLink(t *testing.T) {
	for _, faults := range []sim.Faults{{Drop: true, Capacity: 2}, {Drop: true, Duplicate: true}, {Drop: true, Duplicate: true, Reorder: true}} {
		scenario := func(resends bool) sim.Scenario {
			return func(w *sim.World) {
				server := newNode(w, "server", func(n *node, _ int) fsm.NodeReactOutcome { n.tellPeer(0, 1); return same })
				client := newNode(w, "client", func(n *node, input int) fsm.NodeReactOutcome {
					if input == 1 {
						return done
					}
					if resends || input == 0 {
						n.tellPeer(0, 0)
					}
					if input == longUp {
						n.tell(2)
						return idle
					}
					return waiting
				})
				client.peers = append(client.peers, sim.Link(w.Network(faults), server.Ref))
				server.peers = append(server.peers, sim.Link(w.Network(faults), client.Ref))
				client.tell(0)
				w.MayRestIn("Idle")
			}
		}
		sim.Prove(t, scenario(true))
		sim.Run(t, scenario(true), sim.Runs(100))
		found := refutation(t, scenario(false))
		assert.Equal(t, sim.NeverRests, found.Kind, "%+v", faults)
		assert.Positive(t, found.Cycle)
	}
}

func TestGoalsMustBeMetInEveryFairRun(t *testing.T) {
	// The node is asked once or twice. A forgetful one answers only the first time.
	scenario := func(forgetful, beats bool) sim.Scenario {
		return func(w *sim.World) {
			n := newNode(w, "n", func(n *node, input int) fsm.NodeReactOutcome {
				n.seen = append(n.seen, input)
				if input == 0 && (!forgetful || !slices.Contains(n.seen, 1)) {
					n.tell(1)
				}
				return same
			})
			w.MayRestIn("Idle")
			w.Sender("user", n.post(0), n.post(0))
			last := func(want int) func() bool {
				return func() bool { return len(n.seen) > 0 && n.seen[len(n.seen)-1] == want }
			}
			w.Eventually("an answer", last(1))
			w.LeadsTo("each question is answered", last(0), last(1))
			if beats {
				heartbeat(w)
			}
		}
	}
	for _, beats := range []bool{false, true} {
		sim.Prove(t, scenario(false, beats))
		sim.Run(t, scenario(false, beats), sim.Runs(50))
		for _, found := range []*sim.Failure{refutation(t, scenario(true, beats)), failure(t, scenario(true, beats), sim.MaxSteps(300))} {
			assert.Equal(t, sim.NeverHappens, found.Kind)
			assert.Contains(t, found.Message, `"each question is answered" has not happened`)
		}
	}
	assert.Contains(t, refutation(t, func(w *sim.World) { w.Eventually("pigs fly", func() bool { return false }) }).Message, "pigs fly")
}
