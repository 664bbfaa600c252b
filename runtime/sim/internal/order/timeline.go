package order

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Timeline is the Clock of a real run, in which each moment has a definite time. The zero value is at time 0.
type Timeline struct {
	now time.Duration
	// alarms is sorted by time, and then by the order of starting.
	alarms []alarm
	// byMachine has the same alarms, so that one can be found without a search through all.
	byMachine [][]alarm
	starts    int
	// attached has the time at which each running Stopwatch began, by machine.
	attached map[int32]time.Duration
}

type alarm struct {
	timer Action
	at    time.Duration
	start int
}

func (a alarm) compare(b alarm) int { return cmp.Or(cmp.Compare(a.at, b.at), a.start-b.start) }

// Now returns the time since the run began.
func (t *Timeline) Now() time.Duration { return t.now }

// Timers returns how many timers are running.
func (t *Timeline) Timers() int { return len(t.alarms) }

// Next returns the timer that falls due first, and how long that will take. There must be one.
func (t *Timeline) Next() (timer Action, wait time.Duration) {
	return t.alarms[0].timer, max(t.alarms[0].at-t.now, 0)
}

// Pass moves the time forward. The caller must then expire timers until MayAct reports true.
func (t *Timeline) Pass(wait time.Duration) { t.now = Sum(t.now, wait) }

// Sum adds two durations, of which the first is not negative. It does not overflow.
func Sum(a, b time.Duration) time.Duration {
	if b > math.MaxInt64-a {
		return math.MaxInt64
	}
	return a + b
}

// MayAct implements Clock.
func (t *Timeline) MayAct() bool { return len(t.alarms) == 0 || t.alarms[0].at > t.now }

// Act implements Clock.
func (*Timeline) Act() {}

// Expire implements Clock.
func (t *Timeline) Expire(timer Action) { t.Stop(timer) }

// Settle implements Clock.
func (*Timeline) Settle() {}

// Start implements Clock.
func (t *Timeline) Start(timer Action, length time.Duration, sinceAttach bool) {
	if timer.IsStopwatch() {
		if t.attached == nil {
			t.attached = map[int32]time.Duration{}
		}
		t.attached[timer.Machine] = t.now
		return
	}
	from := t.now
	if sinceAttach {
		from = t.attached[timer.Machine]
	}
	t.starts++
	added := alarm{timer, Sum(from, length), t.starts}
	place, _ := slices.BinarySearchFunc(t.alarms, added, alarm.compare)
	t.alarms = slices.Insert(t.alarms, place, added)
	for int(timer.Machine) >= len(t.byMachine) {
		t.byMachine = append(t.byMachine, nil)
	}
	t.byMachine[timer.Machine] = append(t.byMachine[timer.Machine], added)
}

// Stop implements Clock.
func (t *Timeline) Stop(timer Action) {
	if int(timer.Machine) >= len(t.byMachine) {
		return
	}
	own := t.byMachine[timer.Machine]
	i := slices.IndexFunc(own, func(a alarm) bool { return a.timer == timer })
	if i < 0 {
		return
	}
	if place, _ := slices.BinarySearchFunc(t.alarms, own[i], alarm.compare); place == 0 {
		t.alarms = t.alarms[1:]
	} else {
		t.alarms = slices.Delete(t.alarms, place, place+1)
	}
	t.byMachine[timer.Machine] = slices.Delete(own, i, i+1)
}
