package dispatch

import (
	"cmp"
	"errors"
	"log/slog"
	"sync/atomic"
)

// reporter tells the program what the dispatcher does, through the error handler, the
// monitors and the logger. It keeps a panic in a handler or monitor from going further.
type reporter struct {
	logger   *slog.Logger
	onError  func(*Failure)
	monitors []Monitor
	failures atomic.Uint64
}

func (r *reporter) log() *slog.Logger { return cmp.Or(r.logger, slog.Default()) }

// report hands a failure to the error handler. If there is none, or it panics, the failure is logged.
func (r *reporter) report(f *Failure) {
	r.failures.Add(1)
	if r.onError == nil {
		r.logFailure("event failed", f)
		return
	}
	defer func() {
		value := recover()
		if value != nil {
			r.logFailure("event failed", f)
			r.logFailure("error handler panicked", &Failure{Machine: f.Machine, Event: f.Event, Retry: f.Retry, Err: Recovered(value)})
		}
	}()
	r.onError(f)
}

func (r *reporter) logFailure(message string, f *Failure) {
	logger := r.log().With("machine", f.Machine, "event", f.Event, "error", f.Err)
	if f.Retry {
		logger = logger.With("retry", true)
	}
	var panicked *PanicError
	if errors.As(f.Err, &panicked) {
		logger = logger.With("stack", string(panicked.Stack))
	}
	logger.Error(message)
}

// monitored reports whether there are any monitors. Callers check it before they
// convert an event to an interface, which allocates.
func (r *reporter) monitored() bool { return len(r.monitors) > 0 }

func (r *reporter) attached(m Member, machine Inspector) {
	r.tellMonitors(m, attachName, func(monitor Monitor) { monitor.Attached(m, machine) })
}

func (r *reporter) handling(m Member, ev Event, timeout bool) {
	r.tellMonitors(m, ev.String(), func(monitor Monitor) { monitor.Handling(m, ev, timeout) })
}

func (r *reporter) stepped(m Member, t Transition) {
	r.tellMonitors(m, t.Event.String(), func(monitor Monitor) { monitor.Stepped(m, t) })
}

func (r *reporter) discarded(m Member, result Event) {
	r.tellMonitors(m, result.String(), func(monitor Monitor) {
		if interested, ok := monitor.(DiscardMonitor); ok {
			interested.Discarded(m, result)
		}
	})
}

func (r *reporter) detached(m Member) {
	r.tellMonitors(m, detachName, func(monitor Monitor) { monitor.Detached(m) })
}

// tellMonitors calls tell with each monitor. A panic is reported as a failure of m and event.
func (r *reporter) tellMonitors(m Member, event string, tell func(Monitor)) {
	for _, monitor := range r.monitors {
		func() {
			defer func() {
				value := recover()
				if value != nil {
					r.report(&Failure{Machine: m.Name(), Event: event, Err: Recovered(value)})
				}
			}()
			tell(monitor)
		}()
	}
}
