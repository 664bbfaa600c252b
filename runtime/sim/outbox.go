package sim

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// outbox gathers what an action does outside its machine.
type outbox struct {
	effects []order.Effect
	// senders has those that the action has added.
	senders []sender
	queued  []dispatch.Queued
}

func (o *outbox) add(e order.Effect) { o.effects = append(o.effects, e) }

// collectEffects ends an action. It takes over what the action has queued, and the senders that it has added.
func (w *World) collectEffects() []order.Effect {
	o := &w.outbox
	// Only now is it known which machines may crash. A message that a crash can lose must be seen to be in the queue.
	for i, e := range o.effects {
		if e.Kind == order.Transmit && e.Traits&order.Drops == 0 && w.members.all[e.Action.Machine].restart != nil {
			o.effects[i].Traits |= order.Early
		}
	}
	o.queued = w.controls.TakeQueued(o.queued[:0])
	for _, step := range o.queued {
		action := w.actionFor(item{step: step, queuedBy: w.trace.actor})
		o.add(order.Effect{Kind: order.Queue, Action: action})
		if step.StartsTimeouts() {
			o.add(order.Effect{Kind: order.StartTimer, Action: order.Stopwatch(action.Machine)})
		}
	}
	for _, s := range o.senders {
		w.addScript(s)
	}
	o.senders = o.senders[:0]
	return o.effects
}

// actionFor keeps an item, and returns the action that stands for it.
func (w *World) actionFor(it item) order.Action {
	if it.call != nil {
		it.cause = w.cause
		return order.Action{Kind: order.Call, ID: w.data.calls.add(it, w.catalog.isShared)}
	}
	m := w.members.of(it.step.Owner)
	if w.catalog.isShared {
		if number, ok := w.catalog.numberIfPlain(it, &w.members); ok {
			return order.Action{Kind: order.Event, Machine: m.number, ID: number}
		}
	}
	return order.Action{Kind: order.Held, Machine: m.number, ID: m.held.add(it, w.catalog.isShared)}
}

func (w *World) addScript(s sender) {
	// A Do can come before the step of an earlier message, and a crash can come between the sending and the step.
	if slices.ContainsFunc(s.messages, func(m Message) bool { return m.call != nil || w.members.of(m.to).restart != nil }) {
		s.traits |= order.Early
	}
	w.outbox.effects = slices.Grow(w.outbox.effects, len(s.messages)+1)
	w.outbox.add(order.Effect{Kind: order.AddSender})
	for _, m := range s.messages {
		it := item{step: dispatch.Queued{Owner: m.to, Event: m.ev}, sender: s.name, mayBeRejected: m.mayBeRejected, lasts: s.traits&order.Optional != 0}
		if m.call != nil {
			it.call = &call{f: m.call, sender: s.name}
			it.sender += " " + m.description
		}
		traits := s.traits
		if m.waits {
			traits |= order.Waits
		}
		w.outbox.add(order.Effect{Kind: order.Script, Action: w.actionFor(it), Traits: traits})
	}
}
