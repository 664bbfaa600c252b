package dispatch

import "time"

// looksPerLimit makes a slow step known at most a quarter past the limit.
const looksPerLimit = 4

// watchdog finds slow steps by looking now and then whether the runner has moved
// on. Reading the time around each step would cost more than most steps do, and
// would say nothing of one that never ends.
type watchdog struct {
	timer *time.Timer
	set   bool
	// progress is the count of steps at the last look, and stuck how many looks have seen it since.
	progress  uint64
	stuck     int
	slowSteps uint64
}

// watch makes sure of a next look. d.mu is held.
func (d *Dispatcher) watch() {
	w := &d.watchdog
	if w.set || d.slowStep <= 0 || d.manual {
		return
	}
	if w.set = true; w.timer == nil {
		w.timer = time.AfterFunc(d.slowStep/looksPerLimit, d.look)
	} else {
		w.timer.Reset(d.slowStep / looksPerLimit)
	}
}

func (w *watchdog) stop() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (d *Dispatcher) look() {
	if machine, event, slow := d.findSlowStep(); slow {
		d.log().Warn("slow step", "machine", machine, "event", event, "limit", d.slowStep)
	}
}

func (d *Dispatcher) findSlowStep() (machine, event string, slow bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	w, started := &d.watchdog, d.counts.started()
	if w.set = false; len(d.batch) == 0 {
		return "", "", false
	}
	d.watch()
	if started != w.progress || started == d.startedBefore {
		w.progress, w.stuck = started, 0
		return "", "", false
	}
	if w.stuck++; w.stuck != looksPerLimit {
		return "", "", false
	}
	w.slowSteps++
	machine, event = d.namesAt(int(started-d.startedBefore) - 1)
	return machine, event, true
}

// namesAt returns the machine and event at an index of the batch.
func (d *Dispatcher) namesAt(index int) (machine, event string) {
	passed := map[lane]int{}
	for _, t := range d.batch {
		if index < t.count {
			return t.lane.names(passed[t.lane] + index)
		}
		index, passed[t.lane] = index-t.count, passed[t.lane]+t.count
	}
	return "", ""
}
