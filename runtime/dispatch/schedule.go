package dispatch

import (
	"container/heap"
	"math"
	"sync"
	"time"
)

// schedule holds the timers of all machines, under one alarm of the clock. It queues each
// time-out as it falls due, however busy the runner is. Its times are durations since epoch.
//
// Most timers are stopped or rescheduled long before they are due. Neither of those touches
// the heap, so they cost the same however many timers there are. A timer's place in the heap
// is corrected only when it reaches the top.
type schedule struct {
	clock Clock
	epoch time.Time
	// driver, if there is one, takes the place of the heap and the alarm.
	driver Driver

	// attaching is set while a machine that is being attached starts its first timers. Those count
	// from attachedAt, when Attach was called. Only the runner uses these three fields.
	attaching  bool
	attachedAt time.Duration
	// needsAlarm is set if one of those timers has entered the heap.
	needsAlarm bool

	// mu guards the remaining fields, and those of each timer that say so.
	// It is never held during a call of the clock.
	mu   sync.Mutex
	heap timerHeap
	// waiting counts the timers in the state timerWaiting.
	waiting int
	// starts counts the starts of timers, to give each a number.
	starts uint64
	// alarm is nil when none is set.
	alarm *alarm

	_ cacheLinePad
	// due is where time-outs go when they fall due.
	due timeoutBuffer
}

// alarm is a pending call from the clock.
type alarm struct {
	at time.Duration
	// stop is nil until Clock.At has returned.
	stop func()
}

// deadline is when a timer is due. Timers that are due together fire in the order of their starts.
type deadline struct {
	at    time.Duration
	start uint64
}

func (d deadline) before(other deadline) bool {
	return d.at < other.at || d.at == other.at && d.start < other.start
}

func (s *schedule) init(clock Clock, q *queue) {
	s.clock = clock
	s.epoch = clock.Now()
	s.due.queue = q
	s.due.schedule = s
}

func (s *schedule) uptime() time.Duration {
	if _, ok := s.clock.(systemClock); ok {
		// This reads only the monotonic clock, which takes half as long as time.Now.
		return time.Since(s.epoch)
	}
	return s.clock.Now().Sub(s.epoch)
}

// unknownTime stands for a time that was not read from the clock.
const unknownTime time.Duration = math.MinInt64

// beginAttach makes timers count from the given time, if it is known, until endAttach.
func (s *schedule) beginAttach(at time.Duration) {
	s.attaching = true
	s.attachedAt = at
}

// endAttach sets the alarm for the timers that were started since beginAttach. Several of them may
// already be due, and setting the alarm only now lets them join the queue in the right order.
func (s *schedule) endAttach() {
	s.attaching = false
	if s.needsAlarm {
		s.needsAlarm = false
		s.setAlarm()
	}
}

// startTime returns the time from which a timer counts if a machine starts it now.
func (s *schedule) startTime() time.Duration {
	if s.attaching && s.attachedAt != unknownTime {
		return s.attachedAt
	}
	return s.uptime()
}

// startTimer starts or restarts t, to be due when after has passed since from.
func (s *schedule) startTimer(t *timer, from, after time.Duration) {
	at := from + max(after, 0)
	if at < from {
		at = math.MaxInt64 // The sum has overflowed.
	}
	s.mu.Lock()
	s.setState(t, timerWaiting)
	s.starts++
	t.due = deadline{at: at, start: s.starts}
	if s.driver != nil {
		s.mu.Unlock()
		s.driver.StartTimer(t.owner.ref(), t.action.timerName(), max(after, 0), s.attaching && s.attachedAt != unknownTime)
		return
	}
	if t.index >= 0 && t.heapKey.before(t.due) {
		// The alarm rings no later than t's old deadline, and that is soon enough to move it.
		s.mu.Unlock()
		return
	}
	s.removeFromHeap(t)
	t.heapKey = t.due
	heap.Push(&s.heap, t)
	s.mu.Unlock()

	if s.attaching {
		s.needsAlarm = true
	} else {
		s.setAlarm()
	}
}

// stopTimer stops t. If its time-out is already in the queue, that will be skipped.
func (s *schedule) stopTimer(t *timer) {
	s.mu.Lock()
	s.setState(t, timerStopped)
	s.mu.Unlock()
	if s.driver != nil {
		s.driver.StopTimer(t.owner.ref(), t.action.timerName())
	}
}

// dropTimer removes a stopped timer from the heap, which would otherwise keep its machine in memory.
func (s *schedule) dropTimer(t *timer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removeFromHeap(t)
}

// isCurrent reports whether t has been neither stopped nor restarted since the start with that number.
func (s *schedule) isCurrent(t *timer, start uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.due.start == start && t.state != timerStopped
}

func (s *schedule) waitingCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiting
}

// setState changes a timer's state, and keeps the count of waiting timers. s.mu must be held.
func (s *schedule) setState(t *timer, state timerState) {
	if t.state == timerWaiting {
		s.waiting--
	}
	t.state = state
	if state == timerWaiting {
		s.waiting++
	}
}

// removeFromHeap removes t if it is there. s.mu must be held.
func (s *schedule) removeFromHeap(t *timer) {
	if t.index >= 0 {
		heap.Remove(&s.heap, t.index)
	}
}

// earliest returns the waiting timer that is due first, or nil. On the way, it removes stopped
// timers from the top of the heap, and moves rescheduled ones down. s.mu must be held.
func (s *schedule) earliest() *timer {
	for len(s.heap) > 0 {
		t := s.heap[0]
		switch {
		case t.state != timerWaiting:
			s.removeFromHeap(t)
		case t.heapKey != t.due:
			t.heapKey = t.due
			heap.Fix(&s.heap, 0)
		default:
			return t
		}
	}
	return nil
}

// setAlarm makes sure that the alarm rings no later than the earliest timer is due. It leaves
// an earlier alarm in place, since ringing once for nothing is cheaper than moving it often.
func (s *schedule) setAlarm() {
	s.mu.Lock()
	t := s.earliest()
	if t == nil || s.alarm != nil && s.alarm.at <= t.due.at {
		s.mu.Unlock()
		return
	}
	a := &alarm{at: t.due.at}
	stopOld := s.replaceAlarm(a)
	s.mu.Unlock()
	stopOld()

	stop := s.clock.At(s.epoch.Add(a.at), func() { s.ring(a) })
	s.mu.Lock()
	a.stop = stop
	replaced := s.alarm != a
	s.mu.Unlock()
	if replaced {
		// Whoever replaced the alarm could not stop it yet.
		stop()
	}
}

// replaceAlarm records a new alarm, or none. s.mu must be held. It returns a function
// that stops the old alarm, which the caller must call after it has released s.mu.
func (s *schedule) replaceAlarm(a *alarm) (stopOld func()) {
	old := s.alarm
	s.alarm = a
	if old == nil || old.stop == nil {
		return func() {}
	}
	return old.stop
}

// stop cancels the alarm, when the dispatcher has ended.
func (s *schedule) stop() {
	s.mu.Lock()
	stopOld := s.replaceAlarm(nil)
	s.mu.Unlock()
	stopOld()
}

// ring queues the time-outs that are due, and sets the next alarm. It runs on the clock's goroutine.
func (s *schedule) ring(a *alarm) {
	now := s.uptime()
	s.mu.Lock()
	if s.alarm == a {
		s.alarm = nil
	}
	for {
		t := s.earliest()
		if t == nil || t.due.at > now {
			break
		}
		s.setState(t, timerQueued)
		s.due.push(t)
	}
	s.mu.Unlock()
	s.setAlarm()
}

// timerHeap implements heap.Interface, with the least heapKey first.
type timerHeap []*timer

func (h *timerHeap) Len() int { return len(*h) }

func (h *timerHeap) Less(i, j int) bool { return (*h)[i].heapKey.before((*h)[j].heapKey) }

func (h *timerHeap) Swap(i, j int) {
	timers := *h
	timers[i], timers[j] = timers[j], timers[i]
	timers[i].index = i
	timers[j].index = j
}

func (h *timerHeap) Push(x any) {
	t, _ := x.(*timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	timers := *h
	last := len(timers) - 1
	t := timers[last]
	t.index = -1
	timers[last] = nil
	*h = timers[:last]
	if last == 0 {
		*h = emptied(*h)
	}
	return t
}
