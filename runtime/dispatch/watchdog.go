package dispatch

import "time"

const (
	// looksPerLimit makes a slow or stalled step known at most a quarter past its limit.
	looksPerLimit = 4
	// stallLimit is how long a step runs before those who wait behind it are poked, and the time between pokes.
	stallLimit = time.Second
)

// watchdog finds slow steps by looking now and then whether the runner has moved
// on. Reading the time around each step would cost more than most steps do, and
// would say nothing of one that never ends.
type watchdog struct {
	timer *time.Timer
	set   bool
	// progress is the count of steps at the last look, and since is when a look first saw that count.
	progress uint64
	since    time.Time
	// logged and pokes are what has been done about the current step.
	logged bool
	pokes  int
	// poked is closed and replaced at each poke.
	poked     chan struct{}
	slowSteps uint64
}

// watch makes sure of a next look. d.mu is held.
func (d *Dispatcher) watch() {
	w := &d.watchdog
	if w.set || d.manual {
		return
	}
	limit := stallLimit
	if d.slowStep > 0 {
		limit = min(limit, d.slowStep)
	}
	w.set = true
	if w.timer == nil {
		w.timer = time.AfterFunc(limit/looksPerLimit, d.look)
	} else {
		w.timer.Reset(limit / looksPerLimit)
	}
}

func (w *watchdog) stop() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (d *Dispatcher) look() {
	machine, event, slow := d.checkStep()
	if slow {
		d.log().Warn("slow step", "machine", machine, "event", event, "limit", d.slowStep)
	}
}

// checkStep pokes the waiters if the current step has stalled, and names the step once when it has become slow.
func (d *Dispatcher) checkStep() (machine, event string, slow bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	w := &d.watchdog
	w.set = false
	if len(d.batch) == 0 {
		return "", "", false
	}
	started := d.counts.started()
	if started != w.progress || started == d.startedBefore {
		w.progress = started
		w.since = time.Now()
		w.logged = false
		w.pokes = 0
	}
	d.watch()
	running := time.Since(w.since)
	if started == d.startedBefore {
		return "", "", false // No step of this batch has started yet.
	}
	pokesDue := int(running / stallLimit)
	if pokesDue > w.pokes {
		w.pokes = pokesDue
		d.poke()
	}
	if w.logged || d.slowStep <= 0 || running < d.slowStep {
		return "", "", false
	}
	w.logged = true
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
