package engine

import (
	"runtime"
	"time"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// Option changes a default of a run.
type Option func(*config)

type config struct {
	slots           int
	launcher        Launcher
	commitPerVertex bool
	tempDir         string
	history         History
	inputVersion    string
	// abandoning is set by DAG.Abandon.
	abandoning bool
	defaults   []VertexOption
	monitors   []dispatch.Option
	dispatcher *dispatch.Dispatcher
	executor   commit.Executor
}

func newConfig(options []Option) config {
	c := config{slots: runtime.GOMAXPROCS(0)}
	for _, option := range options {
		option(&c)
	}
	return c
}

// WithSlots sets how many attempts work at once. The default is GOMAXPROCS. An attempt
// that waits for input gives its slot up meanwhile; each vertex has at most n under way.
func WithSlots(n int) Option { return func(c *config) { c.slots = n } }

// WithLauncher sets what runs attempts. The default is Local.
func WithLauncher(l Launcher) Option { return func(c *config) { c.launcher = l } }

// CommitPerVertex commits each output when its vertex or group succeeds. By default all wait for the whole DAG.
func CommitPerVertex() Option { return func(c *config) { c.commitPerVertex = true } }

// WithTempDir sets the folder in which a run makes its own for intermediate data. The default is os.TempDir.
func WithTempDir(dir string) Option { return func(c *config) { c.tempDir = dir } }

// WithHistory records the run, and goes on from where earlier runs with this history stopped. inputVersion is any text that changes
// when the input, or the meaning of the tasks' code, does. If it or the DAG differs from the first run's, Start fails with ErrOtherHistory.
//
// A run that fails, or whose context ends, then keeps its finished work for the next. Run.Kill and DAG.Abandon end the DAG for good.
func WithHistory(h History, inputVersion string) Option {
	return func(c *config) { c.history, c.inputVersion = h, inputVersion }
}

// WithDefaults applies options to every vertex, before its own.
func WithDefaults(options ...VertexOption) Option {
	return func(c *config) { c.defaults = append(c.defaults, options...) }
}

// WithMonitor shows every step to a monitor, such as a dispatch.TransitionLog. It runs on the dispatcher, so it
// must not wait for the run. With WithDispatcher, give it to that instead.
func WithMonitor(m dispatch.Monitor) Option {
	return func(c *config) { c.monitors = append(c.monitors, dispatch.WithMonitor(m)) }
}

// WithDispatcher puts the run's machines on a dispatcher of yours, such as the simulator's. By default it has its own.
func WithDispatcher(d *dispatch.Dispatcher) Option { return func(c *config) { c.dispatcher = d } }

// WithExecutor sets what runs attempts, initializers, managers and commits. By default each starts at once.
func WithExecutor(e commit.Executor) Option { return func(c *config) { c.executor = e } }

// VertexOption changes a default of a vertex.
type VertexOption func(*settings)

type settings struct {
	plugin           vm.Plugin
	maxFailures      int
	maxAttempts      int
	tolerance        float64
	concurrency      int
	heartbeatTimeout time.Duration
	retryPause       time.Duration
	speculation      *Speculation
}

func newSettings(lists ...[]VertexOption) settings {
	s := settings{maxFailures: 4, retryPause: 100 * time.Millisecond}
	for _, options := range lists {
		for _, option := range options {
			option(&s)
		}
	}
	return s
}

// ManagedBy sets the vertex's manager. The default is vm.Default's choice.
func ManagedBy(plugin vm.Plugin) VertexOption { return func(s *settings) { s.plugin = plugin } }

// MaxFailures sets at which failed attempt a task fails. The default is 4. Attempts that are killed do not count, nor do those of earlier runs.
func MaxFailures(n int) VertexOption { return func(s *settings) { s.maxFailures = n } }

// MaxAttempts limits a task's attempts in one run, killed ones too. Re-runs that the engine
// itself causes, because it has released data or a source has changed, do not count. The default, 0, is no limit.
func MaxAttempts(n int) VertexOption { return func(s *settings) { s.maxAttempts = n } }

// RetryPause sets how long a task waits after its first failure. It doubles with each further one, up to 1,024 times.
// The default is 100 ms, and 0 retries at once.
func RetryPause(d time.Duration) VertexOption { return func(s *settings) { s.retryPause = d } }

// Tolerate lets the vertex succeed with up to this percentage of its tasks failed, whose output is then left out.
func Tolerate(percent float64) VertexOption { return func(s *settings) { s.tolerance = percent } }

// Concurrency limits how many of the vertex's attempts are under way. The default, 0, leaves it to the slots.
func Concurrency(n int) VertexOption { return func(s *settings) { s.concurrency = n } }

// HeartbeatTimeout fails an attempt that for so long has not read, written or called Task.Progress.
// One that is told to stop, and stays silent as long again without returning, is given up. The default, 0, is never.
func HeartbeatTimeout(d time.Duration) VertexOption {
	return func(s *settings) { s.heartbeatTimeout = d }
}

// Speculate gives slow attempts a twin. The first of the two to succeed wins.
func Speculate(how Speculation) VertexOption { return func(s *settings) { s.speculation = &how } }
