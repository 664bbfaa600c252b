package dispatch

import "math"

// runner is the work taken from the queue, and how far it has got. All of it is
// kept here, not in locals, so that work goes on from the same place after a panic.
type runner struct {
	// The slices change only under d.mu, so that the watchdog can read them.
	batch []turn
	taken []lane
	// startedBefore counts the events of earlier batches.
	startedBefore uint64

	// The runner is in batch[at], of which done events have started.
	at, done int
	finished bool
	// exitReported is set while the goroutine unwinds from a Goexit that the error handler has heard of.
	exitReported bool
}

// run is the dispatcher's goroutine.
func (d *Dispatcher) run(asleep bool) {
	d.noteGoroutine()
	ended := false
	defer func() {
		if !ended {
			go d.run(false) // A hook has called runtime.Goexit.
		}
	}()
	for !ended {
		if asleep {
			<-d.wake
		}
		for d.work(math.MaxInt) {
		}
		asleep, ended = true, d.finished
	}
}

// Step handles the next event of a Manual dispatcher, and reports whether there was
// one. Attaching, detaching and each time-out that has fallen due count as events.
// Call it from one goroutine at a time, and not from a hook.
func (d *Dispatcher) Step() bool {
	if !d.manual {
		panic("dispatch: Step needs the option Manual")
	}
	return d.work(1)
}

// work handles at most so many events of the next turn, and reports whether there was one.
func (d *Dispatcher) work(most int) (worked bool) {
	if d.at < len(d.batch) && d.done == d.batch[d.at].count {
		d.at, d.done = d.at+1, 0
	}
	if d.at >= len(d.batch) && !d.refill() {
		return false
	}
	t, returned := &d.batch[d.at], false
	defer func() {
		worked = true
		if !returned {
			d.recovered(t, Recovered(recover()))
		}
	}()
	t.lane.handle(d, min(most, t.count-d.done), t.call)
	returned = true
	return true
}

func (d *Dispatcher) recovered(t *turn, panicked *PanicError) {
	if d.exitReported {
		d.exitReported = false
		return
	}
	panicked.tookEffect = t.lane.panicTookEffect()
	machine, event := t.lane.names(-1)
	if t.call != nil {
		t.call.answer(panicked)
	}
	d.report(&Failure{Machine: machine, Event: event, Err: panicked})
}

// refill takes all that is queued. If there is nothing, the runner is asleep or has finished.
func (d *Dispatcher) refill() bool {
	d.mu.Lock()
	for _, l := range d.taken {
		l.release()
	}
	if d.phase != open && d.promises == 0 && len(d.order) == 0 {
		d.release()
	}
	d.batch = d.takeOrder(emptied(d.batch))
	d.taken, d.filled = d.filled, d.taken[:0]
	for _, l := range d.taken {
		l.take()
	}
	d.at, d.done, d.startedBefore = 0, 0, d.counts.started()
	if len(d.batch) > 0 {
		d.asleep = false
		d.watch()
		d.mu.Unlock()
		return true
	}
	d.asleep = true
	finishing := d.phase == closed
	if finishing {
		d.watchdog.stop()
	}
	if d.promises == 0 && d.idle != nil {
		defer close(d.idle)
		d.idle = nil
	}
	d.mu.Unlock()
	if finishing {
		d.finish()
	}
	return false
}

// rouse wakes the runner if it sleeps. d.mu is held.
func (d *Dispatcher) rouse() {
	if d.asleep {
		d.asleep = false
		if !d.manual {
			d.wake <- struct{}{}
		}
	}
}

// releaseBatch keeps the queue short while very many machines leave.
const releaseBatch = 256

// release queues the leaving of some machines. That is the last work. d.mu is held.
func (d *Dispatcher) release() {
	d.phase = closed
	for m, n := d.members.first, 0; m != nil && n < releaseBatch; m, n = m.after, n+1 {
		m.detach()
	}
}

func (d *Dispatcher) finish() {
	d.finished = true
	d.timing.Lock()
	d.replaceAlarmAndUnlock(nil)
	close(d.stopped)
}
