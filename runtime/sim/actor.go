package sim

import "github.com/fsmgen/fsmgen/runtime/sim/internal/order"

// actor says whose code is running. A positive one is a machine's number plus one.
// It is small enough to fit in the padding of a line and of an item, which every run copies.
type actor int32

const (
	byScenario actor = -iota
	byJob
	byDo
)

func actorOf(a order.Action) actor {
	switch a.Kind {
	case order.RunJob, order.FailJob, order.DeliverJob:
		return byJob
	case order.Call:
		return byDo
	}
	return actor(a.Machine + 1)
}

func (a actor) isMachine() bool { return a > 0 }

// machine returns the number of the machine.
func (a actor) machine() int32 { return int32(a - 1) }
