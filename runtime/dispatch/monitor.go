package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
)

// Member is an attached machine's Ref, whatever its event type.
type Member interface{ Name() string }

// Transition is an arc that was taken, by stored names.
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
// handler hears of it, and the machine and the other monitors go on as usual.
type Monitor interface {
	Attached(m Member, machine Inspector)
	// Handling comes before an event from the queue, or a time-out, is fired.
	Handling(m Member, ev Event, timeout bool)
	// Stepped comes for each arc taken, those of raised events too.
	Stepped(m Member, t Transition)
	Detached(m Member)
}

func (d *Dispatcher) announce(m Member, ev Event, timeout bool) {
	if _, isChore := ev.(chore); isChore {
		return
	}
	d.tellMonitors(m, ev, func(monitor Monitor) { monitor.Handling(m, ev, timeout) })
}

// tellMonitors calls tell with each monitor. A panic is reported as a failure of m and ev, and goes no further.
func (d *Dispatcher) tellMonitors(m Member, ev Event, tell func(Monitor)) {
	for _, monitor := range d.monitors {
		func() {
			defer func() {
				value := recover()
				if value != nil {
					d.report(&Failure{Machine: m.Name(), Event: ev.String(), Err: Recovered(value)})
				}
			}()
			tell(monitor)
		}()
	}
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
	ctx, logger := context.Background(), cmp.Or(l.Logger, slog.Default())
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
