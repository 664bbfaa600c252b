package sim

import (
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// Snapshotter is a generated machine, which can be saved. E is its Event type.
type Snapshotter[E dispatch.Event] interface {
	dispatch.Machine[E]
	Snapshot() ([]byte, error)
}

// MayCrash lets a machine crash between any two steps, up to so many times. It loses its queued events, its jobs and
// its time-outs. restart then gets the machine's snapshot, and must build it again as the program would, usually
// with the generated RestoreSnapshot and new hooks. The Ref stays valid, and links keep their messages.
func MayCrash[E dispatch.Event, M Snapshotter[E]](w *World, ref *dispatch.Ref[E], times int, restart func(snapshot []byte) (M, error)) {
	w.mustBeSettingUp("MayCrash")
	m := w.members.of(ref)
	m.restart = func(snapshot []byte) (dispatch.Inspector, error) { return restart(snapshot) }
	w.outbox.add(order.Effect{Kind: order.AddSender})
	for range times {
		w.outbox.add(order.Effect{Kind: order.Script, Action: order.Action{Kind: order.Crash, Machine: m.number}, Traits: order.Optional | order.Early})
	}
}

// crash does nothing to a machine that has not started yet, or that is being detached.
func (w *World) crash(m *member) {
	if m.inspector == nil || w.controls.Refusal(m.ref) != nil {
		return
	}
	w.trace.add(line{kind: machineCrashed, machine: m.ref, from: m.state()})
	snapshot, err := m.inspector.(interface{ Snapshot() ([]byte, error) }).Snapshot()

	w.jobs.abandon(m)
	for slot := len(m.held.items) - 1; slot >= 0; slot-- {
		if slot < len(m.held.items) && m.held.items[slot].step.Owner != nil && m.held.items[slot].sender == "" {
			m.held.remove(int32(slot))
		}
	}
	w.outbox.add(order.Effect{Kind: order.LoseQueue, Action: order.Action{Machine: m.number}})

	var restarted dispatch.Inspector
	if err == nil {
		w.checker.catchPanic(func() { restarted, err = m.restart(snapshot) })
	}
	if err != nil {
		w.checker.fail(Misstep, "restart", "%s cannot be restarted: %v", m.ref.Name(), err)
	}
	if w.failed() {
		return
	}
	// The step must find the dispatcher's queue empty, and restart may have sent events.
	w.collectEffects()
	w.controls.Replace(m.ref, restarted)
	w.afterStep()
}
