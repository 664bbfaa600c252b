package sim

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/memory"
)

// members numbers the machines of a World, in the order in which it hears of them.
type members struct {
	all []*member
	// numbers finds a machine by the address of its Ref. The World and its dispatcher are in
	// it too, so that a search can recognise all three in another copy of the system.
	numbers           map[memory.Address]int
	world, dispatcher memory.Address
}

const (
	worldNumber = -2 - iota
	dispatcherNumber
)

// member is all that the World keeps for one machine. A search reads and restores it with the machine.
type member struct {
	number int32
	ref    dispatch.Member `sim:"-"`
	// inspector is nil until the machine has been attached, and once it is detached.
	inspector dispatch.Inspector
	// detached is the machine once it is detached. Checks can still read it, so it stays a part of the state.
	detached dispatch.Inspector
	// chart and deferrer are the same machine, or nil if it does not have those features.
	chart    contract.Statechart        `sim:"-"`
	deferrer contract.DeferralInspector `sim:"-"`
	coverage *machineCoverage           `sim:"-"`
	// tracedDeferred is how many deferred events the trace has accounted for.
	tracedDeferred int `sim:"-"`

	// jobs has those that have not been delivered, oldest first.
	jobs []*job
	held slots
	// restart is from MayCrash.
	restart func(snapshot []byte) (dispatch.Inspector, error) `sim:"-"`
}

func addressOf[T any](pointer T) memory.Address { return reflect.ValueOf(pointer).UnsafePointer() }

func (ms *members) init(w *World) {
	ms.world = addressOf(w)
	ms.dispatcher = addressOf(w.dispatcher)
	ms.numbers = map[memory.Address]int{ms.world: worldNumber, ms.dispatcher: dispatcherNumber}
}

// of returns the record of a Ref, and adds one if it is new.
func (ms *members) of(ref dispatch.Member) *member {
	number, known := ms.numbers[addressOf(ref)]
	if !known {
		number = len(ms.all)
		ms.numbers[addressOf(ref)] = number
		ms.all = append(ms.all, &member{number: int32(number), ref: ref})
	}
	return ms.all[number]
}

// translate returns this World's counterpart of a pointer of another's, or the pointer itself if it is to neither.
func (ms *members) translate(address memory.Address, from *members) memory.Address {
	switch number, known := from.numbers[address]; {
	case !known:
		return address
	case number == worldNumber:
		return ms.world
	case number == dispatcherNumber:
		return ms.dispatcher
	default:
		return addressOf(ms.all[number].ref)
	}
}

// state returns the stored name of an attached machine's state.
func (m *member) state() string {
	_, state, _ := m.inspector.Status()
	return state
}

// lastState is state for a machine that may have been detached. It returns "" if the machine was never started.
func (m *member) lastState() string {
	inspector := cmp.Or(m.inspector, m.detached)
	if inspector == nil {
		return ""
	}
	_, state, _ := inspector.Status()
	return state
}

// deferred returns the names of the events that the machine holds.
func (m *member) deferred() []string {
	if m.deferrer == nil {
		return nil
	}
	var names []string
	m.deferrer.DeferredNames(func(event string) { names = append(names, event) })
	return names
}

// item is a step that is queued, or a message that has yet to be sent.
type item struct {
	step dispatch.Queued
	// sender names whoever sends a message. For a Do, it also says what they do.
	sender        string
	mayBeRejected bool
	// lasts is set if the message may come again and again.
	lasts bool
	// queuedBy is who has sent a step straight to the queue. Only the trace needs it.
	queuedBy actor `sim:"-"`
	// call is set for a Do, and cause is the World's when that was added.
	call  *call `sim:"-"`
	cause int
}

func (it *item) isZero() bool { return it.step.Owner == nil && it.call == nil }

// slots holds items under numbers.
type slots struct {
	items []item
	// free lists the empty slots in a run. A search keeps no list, and always takes the first, so that equal states look equal.
	free      []int32 `sim:"-"`
	listsFree bool
}

func (s *slots) add(it item, inSearch bool) int32 {
	s.listsFree = !inSearch
	slot := -1
	if inSearch {
		slot = slices.IndexFunc(s.items, func(other item) bool { return other.isZero() })
	} else if last := len(s.free) - 1; last >= 0 {
		slot = int(s.free[last])
		s.free = s.free[:last]
	}
	if slot < 0 {
		slot = len(s.items)
		s.items = append(slices.Grow(s.items, 4), item{})
	}
	s.items[slot] = it
	return int32(slot)
}

func (s *slots) remove(slot int32) {
	s.items[slot] = item{}
	if s.listsFree {
		s.free = append(s.free, slot)
		return
	}
	for len(s.items) > 0 && s.items[len(s.items)-1].isZero() {
		s.items = s.items[:len(s.items)-1]
	}
}
