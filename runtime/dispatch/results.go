package dispatch

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// This file fires a job's result again when its step has failed, since the job's state is still waiting
// for it. The result is kept in one of the machine's timers, and each further failure restarts that
// timer, as with a time-out. It ends when the result takes effect, or when the machine discards it.

// resultRetry is the action of such a timer.
type resultRetry[E Event] struct {
	timer *machineTimer[E]
	job   string
	// attempts counts how often the result has been fired.
	attempts int
}

var _ contract.ResultRetrier[Event] = (*machineJobs[Event])(nil)

// FireAgain implements [contract.ResultRetrier].
func (m *machineJobs[E]) FireAgain(job string, result E) {
	t := (*machineTimers[E])(m).unusedTimer()
	t.name = "" // No time-out has this name.
	t.inUse = true
	t.ev = result
	t.event = result.String()
	t.action = &resultRetry[E]{timer: t, job: job, attempts: 1}
	t.backOff = firstRetry
	s := &m.d.schedule
	s.startTimer(&t.timer, s.uptime(), firstRetry)
}

func (r *resultRetry[E]) run(ctx context.Context) (err error) {
	t := r.timer
	returned := false
	defer func() {
		if returned && (err == nil || tookEffect(err)) || !returned && t.panicTookEffect() {
			t.ref.d.schedule.stopTimer(&t.timer)
			t.inUse = false
		}
	}()
	r.attempts++
	result := envelope[E]{ref: t.ref, ev: t.ev}
	result.announce()
	err = t.ref.machine.Fire(ctx, t.ev)
	returned = true
	return err
}

func (r *resultRetry[E]) panicTookEffect() bool { return r.timer.panicTookEffect() }

func (r *resultRetry[E]) timerName() string { return "the result of " + r.job }

func (r *resultRetry[E]) attemptCount() int { return r.attempts }

// retries returns the results of the machine that wait to be fired again.
func (r *Ref[E]) retries() []*resultRetry[E] {
	var waiting []*resultRetry[E]
	for t := r.timers; t != nil; t = t.next {
		if retry, ok := t.action.(*resultRetry[E]); ok && t.inUse {
			waiting = append(waiting, retry)
		}
	}
	return waiting
}

// hurryRetries makes the waiting result of a job that has been cancelled due at once, so that what it holds is closed promptly.
func (r *Ref[E]) hurryRetries(job string) {
	s := &r.d.schedule
	for _, retry := range r.retries() {
		if retry.job == job {
			s.stopTimer(&retry.timer.timer)
			s.startTimer(&retry.timer.timer, s.uptime(), 0)
		}
	}
}
