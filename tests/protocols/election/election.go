// Package election is one term of Raft's leader election. The bug is to vote without saving the vote, and so to vote again after a crash.
package election

//go:generate go tool fsmgen gen .

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type node struct {
	number int
	peers  []dispatch.Sender[NodeEvent]
	bug    bool

	votedOnDisk bool
	voted       bool
	supporters  map[int]bool
}

func (n *node) HasVoted(context.Context) (bool, error) { return n.voted, nil }

func (n *node) AskForVotes(context.Context) error {
	n.useVote()
	for i, peer := range n.peers {
		if i == n.number {
			continue
		}
		if err := peer.Send(NodeEventRequestVote(n.number)); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) SendVote(_ context.Context, candidate int) error {
	n.useVote()
	return n.peers[candidate].Send(NodeEventVote(n.number))
}

func (n *node) useVote() {
	n.voted = true
	if !n.bug {
		n.votedOnDisk = true
	}
}

func (n *node) Count(_ context.Context, voter int) (NodeCountOutcome, error) {
	n.supporters[voter] = true
	votes := len(n.supporters) + 1 // A candidate votes for itself.
	if 2*votes > len(n.peers) {
		return NodeCountMajority, nil
	}
	return NodeCountTooFew, nil
}

// restart forgets all that was only in memory. The node comes back as a follower.
func (n *node) restart() *NodeMachine {
	n.voted = n.votedOnDisk
	clear(n.supporters)
	return NewNodeMachine(n)
}

// Scenario returns some nodes, of which the first two may stand for election, and the others may crash once.
// With bug, a crash loses the node's vote.
func Scenario(nodes int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		w.Track() // The functions below change only hooks and machines.
		network := w.Network(sim.Faults{Reorder: true, Drop: true, Duplicate: true})
		hooks := make([]*node, nodes)
		for i := range hooks {
			hooks[i] = &node{number: i, bug: bug, supporters: map[int]bool{}}
		}
		machines := make([]*NodeMachine, nodes)
		for i := range machines {
			machines[i] = NewNodeMachine(hooks[i])
			ref := dispatch.AttachAs(w.Dispatcher(), fmt.Sprint("node ", i), machines[i])
			for _, peer := range hooks {
				peer.peers = append(peer.peers, sim.Link(network, ref))
			}
			if i < 2 {
				w.AnyTime("its impatience", sim.Post(ref, NodeEventStand()))
				continue
			}
			sim.MayCrash(w, ref, 1, func([]byte) (*NodeMachine, error) {
				machines[i] = hooks[i].restart()
				return machines[i], nil
			})
		}

		w.Invariant("one leader", func() error {
			leaders := 0
			for _, m := range machines {
				if m.State() == NodeStateLeader {
					leaders++
				}
			}
			if leaders > 1 {
				return errors.New("two nodes lead in the same term")
			}
			return nil
		})
	}
}
