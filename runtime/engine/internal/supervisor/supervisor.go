// Package supervisor runs the machines and jobs of one run.
//
// Every change of a run's state is a step of a machine on one dispatcher, and each step holds the
// supervisor's lock. Whatever may be slow, such as a user's code, is a job. A job touches none of the
// run's state, and its result comes back as an event. Since the supervisor counts all steps and jobs,
// it can tell when nothing more will happen: then the run has stalled, or is ready to be cleaned up.
//
// Unless a method says otherwise, only a step may call it.
package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Run is what the supervisor needs from the run that it supervises.
type Run interface {
	// TakeResult follows the end of an attempt's job.
	TakeResult(id model.AttemptID)
	// Sweep looks for attempts that are silent or slow.
	Sweep(now time.Duration)
	// HasSlotsInUse reports whether an attempt is working, or about to be launched.
	HasSlotsInUse() bool
	// HandleStall is called when the DAG has not ended and nothing more will happen by itself.
	HandleStall()
	// StopAttempts follows the end of the DAG.
	StopAttempts()
	// CleanUp is called when the DAG has ended and the run is idle. If it reports false, it is called again at the next such time.
	CleanUp() (begun bool)
	// Finish is called in the same way when the cleaning up is over.
	Finish() (finished bool)
	// Warn tells the user of a fault that does not end the run.
	Warn(text string)
	// FailInternally reports a step that was rejected or has panicked.
	FailInternally(where string, err error)
}

// Config says where a supervisor runs things.
type Config struct {
	// Name is that of the DAG.
	Name string
	// Dispatcher and Executor are nil for the supervisor to make its own. Monitors are for a dispatcher of its own.
	Dispatcher *dispatch.Dispatcher
	Executor   commit.Executor
	Monitors   []dispatch.Monitor
	// Logger is nil for slog.Default.
	Logger *slog.Logger
	// SweepInterval is the longest time between calls of Run.Sweep.
	SweepInterval time.Duration
}

// Supervisor runs the machines and jobs of one run.
type Supervisor struct {
	// mu guards all of the run's state. Each step holds it, so a reader never sees half of one.
	mu      sync.Mutex
	name    string
	run     Run
	driver  Driver[lifecycle.SupervisorEvent]
	machine *lifecycle.SupervisorMachine

	dispatcher     *dispatch.Dispatcher
	ownsDispatcher bool
	isWatched      bool
	logger         *slog.Logger
	// observations holds the calls to monitors and to the logger that are to follow the current step.
	observations []func()

	jobs   jobs
	idle   idleCheck
	timers timers
	done   chan struct{}
}

// New returns a supervisor whose jobs see the values of ctx.
func New(ctx context.Context, config Config, run Run) *Supervisor {
	s := &Supervisor{
		name:           config.Name,
		run:            run,
		dispatcher:     config.Dispatcher,
		ownsDispatcher: config.Dispatcher == nil,
		isWatched:      config.Dispatcher != nil || len(config.Monitors) > 0,
		logger:         config.Logger,
		jobs:           newJobs(ctx, config.Executor),
		timers:         timers{sweepInterval: config.SweepInterval},
		done:           make(chan struct{}),
	}
	if s.ownsDispatcher {
		s.dispatcher = newDispatcher(config)
	}
	s.machine = lifecycle.NewSupervisorMachine(hooks{s})
	return s
}

// Attach puts the supervisor's own machine on the dispatcher. From then on its Tick may come.
func (s *Supervisor) Attach() { s.driver.Attach(s, "run "+s.name, s.machine, hooks{s}) }

func newDispatcher(config Config) *dispatch.Dispatcher {
	// A step that fails ends the run, whose error says so. So nothing needs to be logged.
	options := []dispatch.Option{dispatch.WithErrorHandler(func(*dispatch.Failure) {}), dispatch.WithLogger(config.Logger)}
	for _, monitor := range config.Monitors {
		options = append(options, dispatch.WithMonitor(monitor))
	}
	return dispatch.New(options...)
}

// Between calls f between two steps, so that it can read or change the run's state. It is for code outside steps.
func (s *Supervisor) Between(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// IsWatched reports whether a monitor could see the run's machines.
func (s *Supervisor) IsWatched() bool { return s.isWatched }

// NameOf returns the name under which to attach a machine. If nobody could see it, it is empty, which saves a run of many tasks from making them.
func (s *Supervisor) NameOf(machine fmt.Stringer) string {
	if !s.isWatched {
		return ""
	}
	return machine.String()
}

// LogWarning logs once the step has let go of the lock, so that a handler can ask for the run's status.
func (s *Supervisor) LogWarning(message string, args ...any) {
	logger := cmp.Or(s.logger, slog.Default())
	s.observations = append(s.observations, func() { logger.WarnContext(s.jobs.lasting, message, args...) })
}

// Now returns the time of day by the dispatcher's clock.
func (s *Supervisor) Now() time.Time { return s.dispatcher.Now() }

// Uptime returns a time that never goes back, by the dispatcher's clock.
func (s *Supervisor) Uptime() time.Duration { return s.dispatcher.Uptime() }

// Call has the dispatcher call next in a step of its own. It is for jobs, and fails once the run is done.
func (s *Supervisor) Call(about string, next func()) error {
	return s.driver.TrySend(lifecycle.SupervisorEventCall(about, next))
}

// DAGEnded starts the end of the run.
func (s *Supervisor) DAGEnded() { s.driver.Send(lifecycle.SupervisorEventDAGEnded()) }

// Done is closed when the run is over. It is safe on any goroutine.
func (s *Supervisor) Done() <-chan struct{} { return s.done }

// Close lets go of all that the supervisor holds, and closes Done. If the dispatcher is the user's, it calls detachMachines.
func (s *Supervisor) Close(detachMachines func()) {
	s.jobs.close()
	if !s.ownsDispatcher {
		s.driver.Detach()
		detachMachines()
		close(s.done)
		return
	}
	// Closing a dispatcher waits for every job, and one that was given up may never return.
	mayHang := s.jobs.givenUp > 0
	if mayHang {
		close(s.done)
	}
	go func() {
		_ = s.dispatcher.Close(context.Background()) // Only the context could fail it.
		if !mayHang {
			close(s.done)
		}
	}()
}
