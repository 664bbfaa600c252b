package dispatch

import (
	"slices"
	"sync"
	"time"
)

// Clock is the time that time-outs run on.
type Clock interface {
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
	mu     sync.Mutex
	now    time.Time
	alarms []*alarm
}

type alarm struct {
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
	a := &alarm{t, f}
	c.mu.Lock()
	i := 0
	for i < len(c.alarms) && !c.alarms[i].at.After(t) {
		i++
	}
	c.alarms = slices.Insert(c.alarms, i, a)
	c.mu.Unlock()
	c.Advance(0)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.alarms = slices.DeleteFunc(c.alarms, func(other *alarm) bool { return other == a })
	}
}

// Advance moves the clock on in one jump, and calls what has fallen due.
func (c *ManualClock) Advance(by time.Duration) {
	c.mu.Lock()
	c.now = c.now.Add(by)
	var due []*alarm
	for len(c.alarms) > 0 && !c.alarms[0].at.After(c.now) {
		due, c.alarms = append(due, c.alarms[0]), c.alarms[1:]
	}
	c.mu.Unlock()
	for _, a := range due {
		a.ring()
	}
}

// Next returns how long it is until the next alarm, if one is set. A dispatcher may leave one set for a time-out that has stopped.
func (c *ManualClock) Next() (wait time.Duration, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.alarms) == 0 {
		return 0, false
	}
	return c.alarms[0].at.Sub(c.now), true
}
