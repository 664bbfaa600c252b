package dispatch

import (
	"slices"
	"sync"
	"time"
)

// Clock is the source of time for time-outs.
type Clock interface {
	// Now returns the current time. It must not wait or use the dispatcher, which may hold a lock.
	Now() time.Time
	// At calls f once, on any goroutine, as soon as the time is t or later. f does not block.
	At(t time.Time, f func()) (stop func())
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) At(t time.Time, f func()) (stop func()) {
	timer := time.AfterFunc(time.Until(t), f)
	return func() { timer.Stop() }
}

// ManualClock is a Clock that moves only when told to. The zero value is ready to
// use. After Advance, a Drain waits for every time-out that has fallen due.
type ManualClock struct {
	mu  sync.Mutex
	now time.Time
	// alarms is sorted by time, and then by the order of the calls of At.
	alarms []*manualAlarm
}

type manualAlarm struct {
	at   time.Time
	ring func()
}

// Now implements Clock.
func (c *ManualClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// At implements Clock.
func (c *ManualClock) At(t time.Time, f func()) (stop func()) {
	a := &manualAlarm{at: t, ring: f}
	c.mu.Lock()
	c.alarms = slices.Insert(c.alarms, c.countDueBy(t), a)
	c.mu.Unlock()
	c.Advance(0) // The alarm may be due already.
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.alarms = slices.DeleteFunc(c.alarms, func(other *manualAlarm) bool { return other == a })
	}
}

// Advance moves the clock forward in one jump, and calls the functions that have fallen due.
func (c *ManualClock) Advance(by time.Duration) {
	c.mu.Lock()
	c.now = c.now.Add(by)
	n := c.countDueBy(c.now)
	due := slices.Clone(c.alarms[:n])
	c.alarms = c.alarms[n:]
	c.mu.Unlock()
	for _, a := range due {
		a.ring()
	}
}

// countDueBy returns how many alarms are set for t or earlier. c.mu must be held.
func (c *ManualClock) countDueBy(t time.Time) int {
	n := 0
	for n < len(c.alarms) && !c.alarms[n].at.After(t) {
		n++
	}
	return n
}

// Next returns how long it is until the next alarm, if one is set. A dispatcher may
// leave an alarm set for a time-out that has stopped.
func (c *ManualClock) Next() (wait time.Duration, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.alarms) == 0 {
		return 0, false
	}
	return c.alarms[0].at.Sub(c.now), true
}
