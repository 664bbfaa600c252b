package supervisor

import (
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
)

// minTick lets very many pauses that end close together share a sweep.
const minTick = time.Millisecond

// Paused is something that waits for a time to pass.
type Paused interface {
	// IsCancelled reports whether it need not wait any longer.
	IsCancelled() bool
	// EndPause is called once: when the time has passed, or with false if it was cancelled before that.
	EndPause(hasPassed bool)
}

// timers decides when the supervisor's one time-out, Tick, is next due.
type timers struct {
	sweepInterval time.Duration
	nextTick      time.Duration
	pauses        []pause
}

type pause struct {
	paused Paused
	until  time.Duration
}

// Pause calls p.EndPause after a time. Until then the run does not count as stalled.
func (s *Supervisor) Pause(p Paused, length time.Duration) {
	until := s.Uptime() + length
	s.timers.pauses = append(s.timers.pauses, pause{paused: p, until: until})
	if until < s.timers.nextTick {
		s.timers.nextTick = until
		s.driver.Send(lifecycle.SupervisorEventTick()) // Its step sets the time-out anew.
	}
}

// nextInterval sets the time of the next Tick, and returns how far off that is.
func (t *timers) nextInterval(now time.Duration) time.Duration {
	t.nextTick = now + t.sweepInterval
	for _, p := range t.pauses {
		t.nextTick = min(t.nextTick, p.until)
	}
	return max(t.nextTick-now, minTick)
}

func (t *timers) endPauses(now time.Duration) {
	t.pauses = slices.DeleteFunc(t.pauses, func(p pause) bool {
		hasPassed := p.until <= now
		isOver := hasPassed || p.paused.IsCancelled()
		if isOver {
			p.paused.EndPause(hasPassed)
		}
		return isOver
	})
}
