package sqlstore

import (
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// These catch a number without a unit, such as 30, which would be nanoseconds.
const (
	minJobLimit  = time.Millisecond
	minRetention = time.Second
)

// Option changes a default of [New].
type Option func(*config)

type config struct {
	// clock is nil if the database server's clock is used.
	clock        clock
	onError      func(error)
	stepLimit    time.Duration
	jobs         jobConfig
	logsPayloads bool
	retention    retention
}

func defaultConfig(dialect Dialect) config {
	c := config{
		onError:   func(err error) { slog.Error("sqlstore", "error", err) },
		stepLimit: 30 * time.Second,
		jobs:      jobConfig{workers: 16, lease: 30 * time.Second, limit: 5 * time.Minute, grace: 5 * time.Second},
	}
	if dialect == SQLite {
		c.clock = time.Now
		c.stepLimit = 3 * time.Second // It is shorter because a step holds the only write lock.
	}
	return c
}

// WithClock sets the clock by which deadlines are set and checked.
// The default is the server's clock, or time.Now in SQLite. Passing nil keeps it.
func WithClock(now func() time.Time) Option {
	return func(c *config) {
		if now != nil {
			c.clock = now
		}
	}
}

// WithErrorHandler sets the function that receives the errors which no call returns: those of
// time-outs, of jobs, of deferred events and of SweepEvery. The default logs them with log/slog.
//
// The handler runs after the store's own transaction has ended, so it may use the database.
// Under FireIn it runs while the caller's transaction is still open. One call of Sweep or
// SweepEvery never runs it twice at once.
func WithErrorHandler(handle func(error)) Option {
	return func(c *config) { c.onError = handle }
}

// WithStepLimit sets how long the step of a time-out or of a job's result may take. Each function that the step passes to
// [AfterCommit] has the same limit. The default is 30 seconds, or 3 seconds in SQLite.
func WithStepLimit(limit time.Duration) Option {
	return func(c *config) { c.stepLimit = limit }
}

// WithJobWorkers sets how many jobs the store runs at once in this process. The default is 16.
func WithJobWorkers(workers int) Option {
	return func(c *config) { c.jobs.workers = workers }
}

// WithJobLease sets how long the jobs of a replica that has died wait before another
// starts them. A live replica renews its leases, so jobs may take longer. The default is 30 seconds.
func WithJobLease(lease time.Duration) Option {
	return func(c *config) { c.jobs.lease = lease }
}

// WithJobLimit sets how long one attempt at a job may take. Then its context ends,
// and if it fails it is tried again, as with [Retry]. The default is 5 minutes.
func WithJobLimit(limit time.Duration) Option {
	return func(c *config) { c.jobs.limit = limit }
}

// WithShutdownGrace sets how long running jobs may go on after the context of [Store.Run] has ended. The default is 5 seconds.
func WithShutdownGrace(grace time.Duration) Option {
	return func(c *config) { c.jobs.grace = grace }
}

// WithLoggedPayloads makes the log record each event's payload.
func WithLoggedPayloads() Option {
	return func(c *config) { c.logsPayloads = true }
}

// WithLogRetention makes [Store.Run] prune the log entries that have reached an age of a second or more. By default they are kept for ever.
func WithLogRetention(age time.Duration) Option {
	return func(c *config) { c.retention.log = age }
}

// WithEventIDRetention makes [Store.Run] prune the event ids that have reached an age of a second or more. By default they are kept for ever.
func WithEventIDRetention(age time.Duration) Option {
	return func(c *config) { c.retention.eventIDs = age }
}

func (c config) check(t Table) error {
	switch {
	case c.onError == nil:
		return errors.New("the error handler must not be nil")
	case c.stepLimit <= 0:
		return fmt.Errorf("the step limit must be positive, not %v", c.stepLimit)
	case c.jobs.workers <= 0:
		return fmt.Errorf("the number of job workers must be positive, not %d", c.jobs.workers)
	case c.jobs.lease < minLease:
		return fmt.Errorf("the job lease must be at least %v, not %v", minLease, c.jobs.lease)
	case c.jobs.limit < minJobLimit:
		return fmt.Errorf("the job limit must be at least %v, not %v", minJobLimit, c.jobs.limit)
	case c.retention.log != 0 && c.retention.log < minRetention:
		return fmt.Errorf("the log's retention must be at least %v, not %v", minRetention, c.retention.log)
	case c.retention.eventIDs != 0 && c.retention.eventIDs < minRetention:
		return fmt.Errorf("the event ids' retention must be at least %v, not %v", minRetention, c.retention.eventIDs)
	case c.retention.log > 0 && t.Log == "":
		return fmt.Errorf("WithLogRetention: %w", errNoLog)
	case c.retention.eventIDs > 0 && t.EventIDs == "":
		return fmt.Errorf("WithEventIDRetention: %w", errNoEventIDs)
	case c.jobs.grace < 0:
		return fmt.Errorf("the shutdown grace must not be negative, and is %v", c.jobs.grace)
	}
	return nil
}
