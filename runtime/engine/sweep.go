package engine

import (
	"context"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/shift"
)

// delayed is an attempt that may ask for a slot at a time.
type delayed struct {
	attempt *attemptRun
	until   time.Duration
}

func (s *shiftRun) delay(a *attemptRun, pause time.Duration) {
	until := s.run.dispatcher.Uptime() + pause
	s.delayed = append(s.delayed, delayed{a, until})
	a.task.vertex.pausing++
	if until < s.nextTick {
		s.nextTick = until
		s.send(shift.EventTick()) // That sets the timer anew.
	}
}

// minTick lets very many delays that end close together share a sweep.
const minTick = time.Millisecond

func (s *shiftRun) TickInterval(context.Context) time.Duration {
	now := s.run.dispatcher.Uptime()
	s.nextTick = now + s.tick
	for _, d := range s.delayed {
		s.nextTick = min(s.nextTick, d.until)
	}
	return max(s.nextTick-now, minTick)
}

func (s *shiftRun) Sweep(context.Context) error {
	now := s.run.dispatcher.Uptime()
	s.delayed = slices.DeleteFunc(s.delayed, func(d delayed) bool {
		if d.until > now && !d.attempt.dismissed {
			return false
		}
		d.attempt.task.vertex.pausing--
		if d.until <= now {
			d.attempt.askForSlot()
		}
		return true
	})
	for _, v := range s.run.vertices {
		v.checkHeartbeats(now)
		v.speculate(now)
	}
	return nil
}
