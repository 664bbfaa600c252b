package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"
)

// Dispatcher is a queue of events and the goroutine that handles them. Its
// methods are safe on any goroutine.
type Dispatcher struct {
	manual   bool
	executor Executor
	// calls holds *call values for reuse. Each dispatcher has its own pool,
	// because a channel cannot leave the testing/synctest bubble that made it.
	calls    sync.Pool
	reporter reporter
	watchdog watchdog

	_     cacheLinePad
	queue queue

	_        cacheLinePad
	runner   runner
	schedule schedule
}

// cacheLinePad keeps the fields that senders write and the fields that the runner
// writes on different cache lines. Otherwise each write would stall the other core.
type cacheLinePad [128]byte

// New starts a dispatcher. Close ends it.
func New(options ...Option) *Dispatcher {
	c := config{limit: defaultLimit, clock: systemClock{}, slowStep: time.Second}
	for _, option := range options {
		option(&c)
	}
	d := &Dispatcher{manual: c.manual, executor: cmp.Or[Executor](c.executor, goroutinePerJob{})}
	d.reporter = reporter{logger: c.logger, onError: c.onError, monitors: c.monitors}
	d.queue.init(c.limit, &d.runner.progress)
	d.schedule.init(c.clock, &d.queue)
	d.watchdog.init(c.slowStep, &d.queue, &d.reporter)
	d.runner = runner{queue: &d.queue, schedule: &d.schedule, watchdog: &d.watchdog, reporter: &d.reporter, manual: c.manual}
	if !c.manual {
		d.runner.start()
	}
	return d
}

// Do runs f on the dispatcher's goroutine, in its turn, and waits as Call does.
// It is the way to read machines, and what their hooks hold, from outside.
func (d *Dispatcher) Do(ctx context.Context, f func(ctx context.Context) error) error {
	return d.callWork(ctx, nil, &funcEvent{machine: "dispatcher", name: "Do", f: f}, false)
}

// callWork queues one step for a sender from outside, and waits for its result. m is the machine
// that the step is for, or nil. isEvent is set if the step fires an event.
func (d *Dispatcher) callWork(ctx context.Context, m *member, w work, isEvent bool) error {
	c, err := d.beginCall(ctx)
	if err != nil {
		return err
	}
	q := &d.queue
	q.mu.Lock()
	err = d.admit(ctx, m)
	if err == nil {
		e := q.push(w)
		e.call = c
		e.isEvent = isEvent
	}
	q.mu.Unlock()
	if err != nil {
		return err
	}
	return d.finishCall(ctx, c)
}

// Step handles the next event of a Manual dispatcher, and reports whether there was
// one. Attaching, detaching and each time-out that has fallen due count as events.
// Call it from one goroutine at a time, and not from a hook.
func (d *Dispatcher) Step() bool {
	if !d.manual {
		panic("dispatch: Step needs the option Manual")
	}
	return d.runner.stepOnce()
}

// Drain waits until no event or job is queued or running. It does not wait for
// time-outs that are not yet due. If a job lasts as long as its state, use Settle.
func (d *Dispatcher) Drain(ctx context.Context) error {
	err := d.waitUntil(ctx, drained)
	if err == nil || ctx.Err() == nil {
		return err
	}
	if live := d.queue.liveJobCount(); live > 0 {
		return fmt.Errorf("dispatch: Drain was waiting for the jobs of active states (%d), which Settle does not: %w", live, err)
	}
	return err
}

// Settle is Drain, except that it does not wait for a `run` job while its state lasts. It does
// wait for those that have been cancelled, so after Detach it waits until the machine is released.
func (d *Dispatcher) Settle(ctx context.Context) error { return d.waitUntil(ctx, settled) }

func (d *Dispatcher) waitUntil(ctx context.Context, level idleLevel) error {
	if err := d.checkMayWaitForAll(ctx); err != nil {
		return err
	}
	idle := d.queue.whenIdle(level)
	if idle == nil {
		return nil
	}
	return d.watchdog.wait(ctx, idle)
}

// Close refuses new events from outside, finishes those accepted and all that
// they cause, jobs included, and stops. Meanwhile only machines that await a job
// have their time-outs fired, since one of those may be what cancels the job.
// The jobs that machines declare with `run` are cancelled, and their results discarded.
// If ctx ends first, the dispatcher goes on closing, and Close can be called again.
func (d *Dispatcher) Close(ctx context.Context) error {
	if err := d.checkMayWaitForAll(ctx); err != nil {
		return err
	}
	stopped := d.queue.beginClosing()
	return d.watchdog.wait(ctx, stopped)
}

// Now returns the time on the clock of time-outs.
func (d *Dispatcher) Now() time.Time {
	if d.schedule.driver != nil {
		return d.schedule.epoch.Add(d.Uptime())
	}
	return d.schedule.clock.Now()
}

// Uptime returns how long ago New was called, on the clock of time-outs.
func (d *Dispatcher) Uptime() time.Duration {
	if driver := d.schedule.driver; driver != nil {
		return driver.Uptime()
	}
	return d.schedule.uptime()
}

// Stats is a dispatcher's figures at one moment.
type Stats struct {
	// Queued is the queue's depth, without the event being handled.
	Queued int
	// Blocked is how many senders wait because the queue is full.
	Blocked int
	// Jobs is how many promised results are still to come.
	Jobs int
	// Machines is how many machines are attached.
	Machines int
	// Timers is how many time-outs have started and are not yet due.
	Timers int

	// Events and Timeouts count those fired so far, whether or not they succeeded.
	Events, Timeouts uint64
	// Failures counts the failures that went to the error handler.
	Failures uint64
	// SlowSteps counts the steps that were logged as slow.
	SlowSteps uint64
}

// Stats returns the current figures. It does not wait for the queue.
func (d *Dispatcher) Stats() Stats {
	// A time-out moves from the schedule to the queue. Reading them in that
	// order means that it is never missing from both figures.
	timers := d.schedule.waitingCount()
	queued, blocked, promises := d.queue.counts()
	if driver := d.schedule.driver; driver != nil {
		var taken int
		taken, timers = driver.Backlog()
		queued += taken
	}
	return Stats{
		Queued:    queued,
		Blocked:   blocked,
		Jobs:      promises,
		Machines:  d.runner.members.len(),
		Timers:    timers,
		Events:    d.runner.progress.events.Load(),
		Timeouts:  d.runner.progress.timeouts.Load(),
		Failures:  d.reporter.failures.Load(),
		SlowSteps: d.watchdog.slowSteps.Load(),
	}
}
