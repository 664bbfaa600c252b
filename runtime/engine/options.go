package engine

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/run"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// Option changes a default of a run.
type Option func(*run.Config)

// WithSlots sets how many attempts work at once. The default is GOMAXPROCS. An attempt
// that waits for input gives its slot up meanwhile; each vertex has at most n under way.
func WithSlots(n int) Option { return func(c *run.Config) { c.Slots = n } }

// WithLauncher sets what runs attempts. The default is Local.
func WithLauncher(l Launcher) Option { return func(c *run.Config) { c.Launcher = l } }

// CommitPerVertex commits each output when its vertex or group succeeds. By default all wait for the whole DAG.
func CommitPerVertex() Option { return func(c *run.Config) { c.CommitPerVertex = true } }

// WithTempDir sets the folder in which a run makes its own for intermediate data. The default is os.TempDir.
func WithTempDir(dir string) Option { return func(c *run.Config) { c.TempDir = dir } }

// WithHistory records the run, and goes on from where earlier runs with this history stopped. inputVersion is any text that changes
// when the input, or the meaning of the tasks' code, does. If it or the DAG differs from the first run's, Start fails with ErrOtherHistory.
//
// A run that fails, or whose context ends, then keeps its finished work for the next. Run.Kill and DAG.Abandon end the DAG for good.
func WithHistory(h History, inputVersion string) Option {
	return func(c *run.Config) {
		c.History = h
		c.InputVersion = inputVersion
	}
}

// WithDefaults applies options to every vertex, before its own.
func WithDefaults(options ...VertexOption) Option {
	return func(c *run.Config) { c.Defaults = append(c.Defaults, asSetters(options)...) }
}

// WithMonitor shows every step to a monitor, such as a dispatch.TransitionLog. It runs on the dispatcher, so it
// must not wait for the run. With WithDispatcher, give the monitor to that dispatcher instead.
func WithMonitor(m dispatch.Monitor) Option {
	return func(c *run.Config) { c.Monitors = append(c.Monitors, m) }
}

// WithLogger sets where the run warns of failed attempts that it retries. It logs the first ten, and then the 100th, the 1,000th
// and so on. The default is slog.Default. Unless you use WithDispatcher, the run's slow steps are logged there too.
func WithLogger(logger *slog.Logger) Option { return func(c *run.Config) { c.Logger = logger } }

// WithDispatcher puts the run's machines on a dispatcher of yours, such as the simulator's. By default the run has its own.
func WithDispatcher(d *dispatch.Dispatcher) Option { return func(c *run.Config) { c.Dispatcher = d } }

// WithExecutor sets what runs attempts, initializers, managers and commits. By default each starts at once on a goroutine.
func WithExecutor(e commit.Executor) Option { return func(c *run.Config) { c.Executor = e } }

// VertexOption changes a default of a vertex.
type VertexOption func(*plan.Settings)

func asSetters(options []VertexOption) []func(*plan.Settings) {
	setters := make([]func(*plan.Settings), len(options))
	for i, option := range options {
		setters[i] = option
	}
	return setters
}

// ManagedBy sets the vertex's manager. The default is vm.Default's choice.
func ManagedBy(plugin vm.Plugin) VertexOption { return func(s *plan.Settings) { s.Plugin = plugin } }

// MaxFailures sets at which failed attempt a task fails. The default is 4. Attempts that are killed do not count, nor do those of earlier runs.
func MaxFailures(n int) VertexOption { return func(s *plan.Settings) { s.MaxFailures = n } }

// MaxAttempts limits a task's attempts in one run, killed ones too. Re-runs that the engine
// itself causes, because it has released data or a source has changed, do not count. The default, 0, is no limit.
func MaxAttempts(n int) VertexOption { return func(s *plan.Settings) { s.MaxAttempts = n } }

// RetryPause sets how long a task waits after its first failure. The pause doubles with each further one, up to 1,024 times the first.
// The default is 100 ms, and 0 retries at once.
func RetryPause(d time.Duration) VertexOption { return func(s *plan.Settings) { s.RetryPause = d } }

// Tolerate lets the vertex succeed with up to this percentage of its tasks failed, whose output is then left out.
func Tolerate(percent float64) VertexOption { return func(s *plan.Settings) { s.Tolerance = percent } }

// Concurrency limits how many of the vertex's attempts are under way. The default, 0, leaves it to the slots.
func Concurrency(n int) VertexOption { return func(s *plan.Settings) { s.Concurrency = n } }

// HeartbeatTimeout fails an attempt that for so long has not read, written or called Task.Progress.
// If it then stays silent as long again without returning, the run goes on without it. The default, 0, is never.
func HeartbeatTimeout(d time.Duration) VertexOption {
	return func(s *plan.Settings) { s.HeartbeatTimeout = d }
}

// Speculation says when a vertex looks for slow attempts. The zero value has Tez's defaults.
//
// Once 5% of the tasks have ended, each look duplicates the attempt for which a restart would save the most time,
// going by its Progress and the mean duration. Only attempts that have run longer than the mean count.
type Speculation struct {
	// Every is the time between looks, by default a second. After a look that has started an attempt it is Pause, by default 15 seconds.
	Every, Pause time.Duration
	// Alone is how long the task of a one-task vertex runs before it is duplicated. By default it never is.
	Alone time.Duration
}

// Speculate starts a second, speculative attempt beside one that is slow. The first of the two to succeed wins.
func Speculate(how Speculation) VertexOption {
	return func(s *plan.Settings) {
		s.Speculation = &plan.Speculation{
			Interval:      cmp.Or(how.Every, time.Second),
			Pause:         cmp.Or(how.Pause, 15*time.Second),
			LoneTaskLimit: how.Alone,
		}
	}
}
