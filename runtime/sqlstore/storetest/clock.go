package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

const (
	// maxPasses is how often the stores are run at one time. A step in one store can make work due in another that has had its turn.
	maxPasses = 10
	// A row that stays due hides its store's later deadlines. The clock then stops after
	// each pause to look for them. The pauses double, as those of the store's own retries do.
	firstPause = time.Second
	lastPause  = 5 * time.Minute
)

// Store is the part of a [sqlstore.Store] that a Clock needs.
type Store interface {
	RunDue(ctx context.Context) error
	NextDue(ctx context.Context) (at time.Time, ok bool, err error)
}

// Clock is a time that moves only when a test says so, and then runs the work of some stores as it falls due.
// Now and Report are safe on any goroutine. Call the other methods on that of the test.
type Clock struct {
	t      testing.TB
	stores []Store

	// mu guards the fields below.
	mu  sync.Mutex
	now time.Time
	// reported holds the errors that the test has not seen yet.
	reported []error
}

// NewClock returns a clock that stands at start, less any fraction of a millisecond, which stores do not keep.
func NewClock(t testing.TB, start time.Time) *Clock {
	c := &Clock{t: t, now: start.Truncate(time.Millisecond)}
	t.Cleanup(func() {
		if err := c.takeReported(); err != nil {
			t.Errorf("storetest: a store has reported since the clock last moved: %v", err)
		}
	})
	return c
}

// Options returns the options that make a store read this clock, and report its errors to it.
func (c *Clock) Options() []sqlstore.Option {
	return []sqlstore.Option{sqlstore.WithClock(c.Now), sqlstore.WithErrorHandler(c.Report)}
}

// Add adds stores whose work is to run. Each must read this clock. Work that is due at the same time runs in the order of the stores.
func (c *Clock) Add(stores ...Store) { c.stores = append(c.stores, stores...) }

// Now returns the time. It is for [sqlstore.WithClock].
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

func (c *Clock) set(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = now
}

// Report is for [sqlstore.WithErrorHandler]. The error counts for the current advance, or else
// for the next. If there is none, it fails the test when that ends.
func (c *Clock) Report(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reported = append(c.reported, err)
}

func (c *Clock) takeReported() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := errors.Join(c.reported...)
	c.reported = nil
	return err
}

// Advance moves the clock forward. It stops at each deadline on the way, and runs the time-outs and jobs
// that are due then. So Advance(0) runs those that are due already. The first reported error ends the test.
func (c *Clock) Advance(by time.Duration) {
	c.t.Helper()
	if err := c.advance(by, c.takeReported); err != nil {
		c.t.Fatalf("storetest: at %v: %v", c.Now(), err)
	}
}

// TryAdvance is like Advance, but goes on through the errors that are reported, and returns them joined.
// The stores retry what has failed, as they do in real time. If a store cannot be run at all, the test ends.
func (c *Clock) TryAdvance(by time.Duration) error {
	c.t.Helper()
	if err := c.advance(by, func() error { return nil }); err != nil {
		c.t.Fatalf("storetest: at %v: %v", c.Now(), err)
	}
	return c.takeReported()
}

// advance calls check after the work of each stop, and gives up if that returns an error.
func (c *Clock) advance(by time.Duration, check func() error) error {
	if by < 0 {
		return fmt.Errorf("the clock cannot go back by %v", -by)
	}
	if len(c.stores) == 0 {
		return errors.New("the clock has no store to run; call Add first")
	}
	end := c.Now().Add(by)
	pause := firstPause
	wasBusy := false
	for {
		now := c.Now()
		deadlines, err := c.runStores()
		if err = errors.Join(err, check()); err != nil {
			return err
		}
		// The deadline of a row that is stuck falls behind the clock. One that keeps up with it is new each time.
		isBusy := c.hasCurrent(deadlines)
		if isBusy && wasBusy {
			return errors.New("work keeps falling due although no time passes; look for a cycle of jobs, or of time-outs of no length")
		}
		wasBusy = isBusy
		if now.Equal(end) {
			return nil
		}

		stops := slices.DeleteFunc(slices.Clone(deadlines), func(at time.Time) bool { return !at.After(now) })
		if len(stops) < len(deadlines) {
			stops = append(stops, now.Add(pause))
			pause = min(2*pause, lastPause)
		} else {
			pause = firstPause
		}
		c.set(slices.MinFunc(append(stops, end), time.Time.Compare))
	}
}

// runStores runs what is due now, and returns the next deadline of each store that has one.
func (c *Clock) runStores() (deadlines []time.Time, err error) {
	for range maxPasses {
		for _, store := range c.stores {
			if err := store.RunDue(c.t.Context()); err != nil {
				return nil, err
			}
		}
		deadlines, err = c.nextDeadlines()
		if err != nil || !c.hasCurrent(deadlines) {
			break
		}
	}
	return deadlines, err
}

func (c *Clock) nextDeadlines() ([]time.Time, error) {
	var deadlines []time.Time
	for _, store := range c.stores {
		at, ok, err := store.NextDue(c.t.Context())
		if err != nil {
			return nil, err
		}
		if ok {
			deadlines = append(deadlines, at)
		}
	}
	return deadlines, nil
}

// hasCurrent reports whether any of the deadlines is the current time.
func (c *Clock) hasCurrent(deadlines []time.Time) bool {
	return slices.ContainsFunc(deadlines, c.Now().Truncate(time.Millisecond).Equal)
}
