package sim_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

var systems = flag.Uint64("systems", 12, "how many random systems to search in every way")

// randomSystem is a few nodes, whose reactions follow from a seed and from all that each has seen.
type randomSystem struct {
	seed uint64
	// endings collects the states in which runs end.
	endings map[string]bool
	// forbidden, if it is set, is an ending that breaks an invariant.
	forbidden string
}

// memorySize is how many inputs a node notes. After that it sends nothing more.
const memorySize = 2

func (s *randomSystem) scenario(w *sim.World) {
	random := rand.New(rand.NewPCG(s.seed, 0))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	targets := []fsm.NodeReactOutcome{same, idle}
	if oneIn(2) {
		targets = append(targets, waiting, hurrying, hurrying)
	}
	if oneIn(4) {
		targets = append(targets, working)
	}
	chooses := oneIn(4)
	// In some systems, nodes also react to the first node's memory.
	peeks := oneIn(4)

	nodes := make([]*node, 2+random.IntN(2))
	for i := range nodes {
		nodes[i] = newNode(w, fmt.Sprint("n", i), func(n *node, input int) fsm.NodeReactOutcome {
			if len(n.seen) == memorySize {
				return idle
			}
			n.seen = append(n.seen, input)
			return s.react(w, n, i, targets, chooses)
		})
		// No two time-outs must fall due at one instant, since only late sending tries an event between those.
		nodes[i].short = time.Duration(1+2*random.IntN(3)) * time.Second
		nodes[i].long = time.Duration(2+2*random.IntN(2)) * time.Second
	}
	for _, n := range nodes {
		for _, peer := range nodes {
			switch {
			case oneIn(2):
				n.peers = append(n.peers, sim.Link(w.Network(randomFaults(random)), peer.Ref))
			case peeks:
				n.peers = append(n.peers, peer)
			default:
				n.peers = append(n.peers, peer.Ref)
			}
		}
	}
	s.addOutsiders(w, random, nodes)

	describe := func() (text string) {
		for _, n := range nodes {
			text += fmt.Sprint(n.machine.State(), n.seen)
		}
		return text
	}
	w.MayRestIn("Idle", "Waiting", "Hurrying", "Working")
	w.AtRest("the ending is noted", func() error {
		s.endings[describe()] = true
		return nil
	})
	w.Invariant("the forbidden state", func() error {
		if s.forbidden != "" && describe() == s.forbidden {
			return errors.New("it is reached")
		}
		return nil
	})
}

func randomFaults(random *rand.Rand) sim.Faults {
	faults := sim.Faults{Reorder: random.IntN(2) == 0, Drop: random.IntN(2) == 0, Duplicate: random.IntN(3) == 0}
	if faults.Drop {
		faults.Capacity = random.IntN(3)
	}
	return faults
}

func (s *randomSystem) react(w *sim.World, n *node, number int, targets []fsm.NodeReactOutcome, chooses bool) fsm.NodeReactOutcome {
	history := uint64(number)
	for _, input := range n.seen {
		history = history*31 + uint64(input+9)
	}
	if first, ok := n.peers[0].(*node); ok {
		history += 1000 * uint64(len(first.seen))
	}
	random := rand.New(rand.NewPCG(s.seed, history))
	if chooses && random.IntN(3) == 0 {
		random = rand.New(rand.NewPCG(s.seed+uint64(w.Choose(2)), history))
	}
	for range []int{0, 0, 1, 1, 2}[random.IntN(5)] {
		n.tellPeer(random.IntN(len(n.peers)), random.IntN(2))
	}
	switch random.IntN(40) {
	case 0:
		n.Detach()
	case 1:
		w.Sender("a latecomer", n.post(7))
	}
	return targets[random.IntN(len(targets))]
}

func (s *randomSystem) addOutsiders(w *sim.World, random *rand.Rand, nodes []*node) {
	pick := func() *node { return nodes[random.IntN(len(nodes))] }
	for i := range 1 + random.IntN(2) {
		var messages []sim.Message
		for j := range 1 + random.IntN(2) {
			send := []func(*dispatchRef, fsm.NodeEvent) sim.Message{sim.Post[fsm.NodeEvent], sim.Call[fsm.NodeEvent]}[random.IntN(2)]
			messages = append(messages, send(pick().Ref, fsm.NodeEventTell(2+2*i+j)))
		}
		if n := pick(); random.IntN(10) == 0 {
			messages = append(messages, sim.Do("nudges", func() { n.tell(6) }))
		}
		w.Sender(fmt.Sprint("s", i), messages...)
	}
	if random.IntN(5) == 0 {
		w.AnyTime("anyone", pick().post(8))
	}
	if n := pick(); random.IntN(6) == 0 {
		sim.MayCrash(w, n.Ref, 1, n.restore)
	}
}

func (s *randomSystem) search(t *testing.T, options ...sim.Option) (sim.Proof, []string) {
	s.endings = map[string]bool{}
	return search(t, s.scenario, options...), sortedKeys(s.endings)
}

func TestEachShortCutAgreesWithAPlainSearch(t *testing.T) {
	t.Parallel()
	compared := uint64(0)
	for seed := range *systems {
		s := &randomSystem{seed: seed}
		plain, want := s.search(t, sim.WithShortCuts(false, false, false), sim.MaxStates(3000))
		if plain.Verdict == sim.Undecided {
			require.Contains(t, plain.Reason, "MaxStates", "seed %d", seed)
			continue
		}
		compared++
		require.Equal(t, sim.Proved, plain.Verdict, "seed %d: %v", seed, plain)

		for _, sendsLate := range []bool{false, true} {
			var counts []int
			for _, way := range []struct{ splits, restores bool }{{false, false}, {false, true}, {true, true}} {
				proof, got := s.search(t, sim.WithShortCuts(way.splits, way.restores, sendsLate))
				where := fmt.Sprintf("seed %d, %+v, late: %v", seed, way, sendsLate)
				require.Equal(t, sim.Proved, proof.Verdict, "%s: %v", where, proof)
				require.Equal(t, want, got, where)
				require.Equal(t, plain.Reached, proof.Reached, where)
				counts = append(counts, proof.States)
			}
			require.Len(t, slices.Compact(counts), 1, "seed %d has different numbers of states", seed)
		}

		s.endings = map[string]bool{}
		sim.Run(new(fatalities), s.scenario, sim.Runs(30), sim.MaxWork(3000))
		require.Subset(t, want, sortedKeys(s.endings), "seed %d has real runs that the proof has missed", seed)

		// Each ending must also be that of a real run.
		s.forbidden = want[int(seed)%len(want)]
		assert.Equal(t, sim.BrokenInvariant, refutation(t, s.scenario).Kind, "seed %d", seed)
	}
	assert.Greater(t, compared, *systems/2, "too many of the systems are too large to say much")
}
