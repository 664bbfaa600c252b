package dispatch

import (
	"context"
	"time"
)

// A time-out that fails is tried again after firstRetry, then twice as long each time, up to lastRetry.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = time.Minute
)

// stateOf returns stopped if the machine has stopped or restarted t since that start.
func (d *Dispatcher) stateOf(t *timer, start uint64) timerState {
	d.timing.Lock()
	defer d.timing.Unlock()
	if t.due.sequence != start {
		return stopped
	}
	return t.state
}

// expire runs a timer's action in its turn, unless an earlier event has ended its visit.
func (d *Dispatcher) expire(ctx context.Context, t *timer, start uint64) {
	state := d.stateOf(t, start)
	if state == stopped {
		return
	}
	if state == queuedLate && !t.owner.awaitsJob() {
		// It may be what ends a job that Close waits for. Otherwise it could only keep the dispatcher going.
		d.start(t, d.Uptime(), firstRetry)
		return
	}
	// These are read first, since the step may give the timer to another time-out.
	action := t.action
	event := t.event

	var err error
	returned := false
	defer func() {
		if !returned {
			panicked := Recovered(recover())
			panicked.tookEffect = action.panicTookEffect()
			d.exitReported = panicked.Value == nil
			err = panicked
		}
		if err == nil {
			return
		}
		failure := &Failure{Machine: t.owner.Name(), Event: event, Err: err}
		if !tookEffect(err) && d.stateOf(t, start) != stopped {
			d.retry(t)
			failure.Retry = true
		}
		d.report(failure)
	}()
	err = action.run(ctx)
	returned = true
}

// retry starts t again, after a longer pause than the last.
func (d *Dispatcher) retry(t *timer) {
	t.backOff = min(max(2*t.backOff, firstRetry), lastRetry)
	d.start(t, d.Uptime(), t.backOff)
}
