package dispatch

import (
	"log/slog"
	"time"
)

// Option changes a default of New.
type Option func(*config)

type config struct {
	limit    int
	clock    Clock
	logger   *slog.Logger
	onError  func(*Failure)
	slowStep time.Duration
	monitors []Monitor
	executor Executor
	manual   bool
}

// defaultLimit is deep enough that a fast sender does not fill the queue while the runner wakes up.
const defaultLimit = 1 << 14

// WithQueueLimit sets how many queued events make Post and Call wait. The default
// is 16,384. It panics if n is less than 1.
func WithQueueLimit(n int) Option {
	if n < 1 {
		panic("dispatch: the queue limit must be at least 1")
	}
	return func(c *config) { c.limit = n }
}

// WithClock sets the clock of time-outs. The default is the system's.
func WithClock(clock Clock) Option { return func(c *config) { c.clock = clock } }

// WithLogger sets where slow steps, and by default failures, are logged. The default is slog.Default.
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.logger = logger } }

// WithErrorHandler sets the function that gets each panic, and each failure that no caller
// is waiting for. It runs on the dispatcher's goroutine, like a hook. The default logs them.
func WithErrorHandler(handle func(*Failure)) Option { return func(c *config) { c.onError = handle } }

// WithSlowStep sets how long a step may run, in real time, before it is logged and
// counted. The default is a second, and 0 turns this off. Deadlocks are noticed whatever the limit.
func WithSlowStep(limit time.Duration) Option { return func(c *config) { c.slowStep = limit } }

// WithMonitor adds a monitor, such as a TransitionLog.
func WithMonitor(m Monitor) Option { return func(c *config) { c.monitors = append(c.monitors, m) } }

// WithExecutor sets what runs the jobs that machines declare with `run`, such as
// a *commit.Pool. By default each job gets a goroutine of its own.
func WithExecutor(e Executor) Option { return func(c *config) { c.executor = e } }

// Manual starts no goroutine. Events are handled only by Step, so that a simulator
// decides when. A call that would have to wait returns ErrWouldDeadlock.
func Manual() Option { return func(c *config) { c.manual = true } }
