package plan

import (
	"errors"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/runtime/vm"
)

// Settings are the options of one vertex. Package engine documents each at the function that sets it.
type Settings struct {
	// Plugin is nil until the default has been filled in.
	Plugin      vm.Plugin
	MaxFailures int
	// MaxAttempts and Concurrency are 0 for no limit.
	MaxAttempts int
	Concurrency int
	// Tolerance is the percentage of tasks that may fail.
	Tolerance float64
	// HeartbeatTimeout is 0 for none.
	HeartbeatTimeout time.Duration
	RetryPause       time.Duration
	// Speculation is nil if it is off.
	Speculation *Speculation
}

// Speculation says when a vertex looks for slow attempts. Its defaults are filled in.
type Speculation struct {
	// Interval is the time between looks. After a look that has started an attempt, it is Pause.
	Interval, Pause time.Duration
	// LoneTaskLimit is how long the task of a one-task vertex runs before it is duplicated, and 0 means never.
	LoneTaskLimit time.Duration
}

// newSettings applies options, in order, to the defaults.
func newSettings(options []func(*Settings)) Settings {
	s := Settings{MaxFailures: 4, RetryPause: 100 * time.Millisecond}
	for _, option := range options {
		option(&s)
	}
	return s
}

func (s *Settings) check() error {
	switch {
	case s.MaxFailures < 1:
		return fmt.Errorf("MaxFailures must be at least 1, not %d", s.MaxFailures)
	case !(s.Tolerance >= 0 && s.Tolerance <= 100):
		return fmt.Errorf("the percentage of Tolerate must be from 0 to 100, not %v", s.Tolerance)
	case s.MaxAttempts < 0 || s.Concurrency < 0 || s.RetryPause < 0 || s.HeartbeatTimeout < 0:
		return errors.New("MaxAttempts, Concurrency, RetryPause and HeartbeatTimeout cannot be negative")
	case s.Speculation != nil && min(s.Speculation.Interval, s.Speculation.Pause, s.Speculation.LoneTaskLimit) < 0:
		return errors.New("the times of Speculation cannot be negative")
	}
	return nil
}

// Tolerates reports whether a vertex of so many tasks can succeed with so many failed.
func (s *Settings) Tolerates(failed, tasks int) bool {
	return float64(failed)*100 <= s.Tolerance*float64(tasks)
}

// HasBuiltInManager reports whether the manager is one of package vm, whose needs the engine knows.
func (s *Settings) HasBuiltInManager() bool {
	switch s.Plugin.(type) {
	case nil, vm.ImmediateStart, vm.RootInput, vm.InputReady, vm.Shuffle, *vm.ImmediateStart, *vm.RootInput, *vm.InputReady, *vm.Shuffle:
		return true
	}
	return false
}

// followsOneToOneSources reports whether the manager takes the task count from the vertex's one-to-one sources.
func (s *Settings) followsOneToOneSources() bool {
	switch s.Plugin.(type) {
	case vm.InputReady, *vm.InputReady:
		return true
	}
	return false
}

// awaitsBroadcasts is false if the user has named ImmediateStart or a plugin of their own, which then decides alone.
func (s *Settings) awaitsBroadcasts() bool {
	switch s.Plugin.(type) {
	case vm.ImmediateStart, *vm.ImmediateStart:
		return false
	}
	return s.HasBuiltInManager()
}

// sweepInterval is how often the vertex's attempts must be looked at. A time-out is noticed at most half of its length late.
func (s *Settings) sweepInterval() time.Duration {
	interval := time.Hour
	if s.HeartbeatTimeout > 0 {
		interval = min(interval, s.HeartbeatTimeout/4)
	}
	if s.Speculation != nil {
		interval = min(interval, s.Speculation.Interval)
	}
	return interval
}
