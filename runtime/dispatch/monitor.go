package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
)

// Member is an attached machine's Ref, whatever its event type.
type Member interface{ Name() string }

// Transition is a step that has taken an arc, by stored names. With regions, it may have taken
// several, and its states are leaves joined by +. The event of an always rule prints as "always".
type Transition struct {
	From  string
	Event Event
	// Outcome is "" on a single arc.
	Outcome, To string
}

// LogValue describes the arc to log/slog, without the event's payload.
func (t Transition) LogValue() slog.Value {
	return slog.GroupValue(slog.String("from", t.From), slog.String("event", fmt.Sprint(t.Event)), slog.String("outcome", t.Outcome), slog.String("to", t.To))
}

// Monitor watches a dispatcher from its goroutine. If it panics, the error
// handler gets the panic, and the machine and the other monitors go on as usual.
type Monitor interface {
	// Attached is called before the machine starts, and before its first event.
	Attached(m Member, machine Inspector)
	// Handling is called before an event from the queue, a time-out or a job's result is fired.
	Handling(m Member, ev Event, timeout bool)
	// Stepped is called for each step that takes an arc, including those of always
	// rules and of raised and deferred events.
	Stepped(m Member, t Transition)
	// Detached is called when the dispatcher releases the machine.
	Detached(m Member)
}

// DiscardMonitor is an optional interface that a [Monitor] may implement.
type DiscardMonitor interface {
	// Discarded is called with each result of a `run` job that the machine discards.
	Discarded(m Member, result Event)
}

// TransitionLog is a Monitor that logs each arc taken.
type TransitionLog struct {
	// Logger defaults to slog.Default, and Level to Info.
	Logger *slog.Logger
	Level  slog.Level
	// Payloads adds each event's parameters, which may be secret.
	Payloads bool
}

// Stepped implements Monitor.
func (l TransitionLog) Stepped(m Member, t Transition) {
	ctx := context.Background()
	logger := cmp.Or(l.Logger, slog.Default())
	if !logger.Enabled(ctx, l.Level) {
		return
	}
	attrs := []slog.Attr{slog.String("machine", m.Name()), slog.String("from", t.From), slog.String("event", t.Event.String())}
	if t.Outcome != "" {
		attrs = append(attrs, slog.String("outcome", t.Outcome))
	}
	attrs = append(attrs, slog.String("to", t.To))
	if l.Payloads {
		attrs = append(attrs, slog.Group("payload", t.Event.Payload()...))
	}
	logger.LogAttrs(ctx, l.Level, "transition", attrs...)
}

// Attached implements Monitor.
func (TransitionLog) Attached(Member, Inspector) {}

// Handling implements Monitor.
func (TransitionLog) Handling(Member, Event, bool) {}

// Detached implements Monitor.
func (TransitionLog) Detached(Member) {}
