// Package order decides what may happen next in a simulated system. It holds all that lies
// between the machines: the dispatcher's queue, the senders, the network's links and the timers.
//
// It runs no hook, and knows events only by number. A [Move] changes the [State], and may ask
// for an [Action], such as a machine's step. Whoever performs that reports its [Effect] values back.
// Random runs, replays and every search go through the same State, so a move means the same in all.
//
// # Late sending
//
// An event from outside can join the queue at any moment, and each moment is a state of its own.
// But only its place in the queue matters. So with [State.SendsLate] an event stays with its sender until
// its step. It may then go ahead of whatever was queued after it could have been sent. That allows
// the same orders of steps in far fewer states. It adds only those in which an event arrives at the very instant of a time-out.
package order

import "time"

// Action is something that only the real system can do.
type Action struct {
	Kind  ActionKind
	Route Route
	// Machine is the number of the machine that the action concerns. What ID numbers depends on the Kind.
	Machine, ID int32
}

// ActionKind is a kind of Action.
type ActionKind uint8

// These are the kinds of action.
const (
	// Event is a step whose event is known by its value. Held is one whose event or work the machine's record holds.
	Event ActionKind = iota + 1
	Held
	// Timeout is the step of a time-out. It also identifies that time-out's timer.
	Timeout
	// Call calls a function of the scenario's.
	Call
	Crash
	// For these three, ID is the job's place among its machine's jobs.
	RunJob
	FailJob
	DeliverJob
)

// Route says how an event reaches its machine.
type Route uint8

const (
	// FromQueue takes the step of an event that has been queued.
	FromQueue Route = iota
	// ToQueue only sends an event. If the machine accepts it, the action has a Queue effect.
	ToQueue
	// Direct sends an event and takes its step.
	Direct
)

// Stopwatch returns the timer that measures how long ago a machine was attached. It never falls due.
func Stopwatch(machine int32) Action { return Action{Kind: Timeout, Machine: machine, ID: -1} }

// IsStopwatch reports whether a timer is from Stopwatch.
func (a Action) IsStopwatch() bool { return a.ID < 0 }

// Effect is something that an action has done outside its machine.
type Effect struct {
	Kind   EffectKind
	Action Action
	// Traits are those of the message, for Transmit and Script.
	Traits Traits
	// Link and Capacity are for Transmit. A Capacity of 0 is no limit.
	Link, Capacity int32
	// Length and SinceAttach are for StartTimer. SinceAttach makes the timer count from the start of its machine's Stopwatch.
	Length      time.Duration
	SinceAttach bool
}

// EffectKind is a kind of Effect.
type EffectKind uint8

// These are the kinds of effect.
const (
	// Queue adds a step to the dispatcher's queue.
	Queue EffectKind = iota
	// Transmit puts a message on a link.
	Transmit
	// AddSender adds a sender, and each Script that follows gives it a message.
	AddSender
	Script
	StartTimer
	// StopTimer also removes the time-out from the queue, if it has fallen due.
	StopTimer
	// LoseQueue removes all the queued steps of the action's machine.
	LoseQueue
)

// Clock runs the timers. Each is identified by the action of its time-out.
type Clock interface {
	// MayAct reports whether there can be a moment before the next time-out falls due.
	MayAct() bool
	// Act begins a move at such a moment, and Expire one in which a timer falls due. Settle ends either.
	Act()
	Expire(timer Action)
	Settle()
	// Start starts a timer that is not running. Stop does nothing to one that is not.
	Start(timer Action, length time.Duration, sinceAttach bool)
	Stop(timer Action)
}
