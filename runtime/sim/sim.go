package sim

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

// seedVariable names the environment variable that makes Run and Explore replay one seed.
const seedVariable = "FSMGEN_SIM_SEED"

// coverageVariable names the environment variable with the path of a file, to which
// Run and Explore add the arcs that they have taken. `fsmdraw --coverage` reads it.
const coverageVariable = "FSMGEN_COVERAGE"

// Scenario builds the system afresh for each run.
type Scenario func(*World)

// Option changes a default of Run and Explore.
type Option func(*config)

type config struct {
	firstSeed uint64
	runs      int
	maxSteps  int
	jobLimit  time.Duration
}

// Runs sets how many seeds are tried. The default is 1,000.
func Runs(n int) Option { return func(c *config) { c.runs = n } }

// FirstSeed sets the seed to count up from. The default is 1, so a test always tries the same runs.
func FirstSeed(seed uint64) Option { return func(c *config) { c.firstSeed = seed } }

// MaxSteps sets after how many steps a run counts as never coming to rest. The default is 10,000.
func MaxSteps(n int) Option { return func(c *config) { c.maxSteps = n } }

// JobLimit sets how long a job may work, in real time, before it counts as blocked. The default is 10 seconds.
func JobLimit(limit time.Duration) Option { return func(c *config) { c.jobLimit = limit } }

// Report is what the runs found.
type Report struct {
	// Failure is the first failure, or nil.
	Failure *Failure
	// Runs counts the seeds that were tried.
	Runs int
	// Steps counts the events that were handled, including time-outs.
	Steps int
	// Untaken lists the arcs that no run took, of the machines that were attached.
	Untaken []Arc
	// Reached holds each state and event that met in some run, even if the event was
	// ignored. It leaves out raised events. With regions, it has a pair for each active leaf.
	Reached map[Pair]bool
}

// T is the part of a *testing.T that Run needs.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Run explores a scenario, and fails the test with the seed and trace of the first
// run that goes wrong. Otherwise it logs the arcs that were never taken.
func Run(t T, scenario Scenario, options ...Option) Report {
	t.Helper()
	report, err := Explore(scenario, options...)
	switch {
	case err != nil:
		t.Fatalf("%v", err)
	case report.Failure != nil:
		t.Fatalf("%v", report.Failure)
	default:
		t.Logf("%d runs, %d steps%s", report.Runs, report.Steps, describeUntaken(report.Untaken))
	}
	return report
}

// Explore is Run without a test. The error is about the options or the environment, not the scenario.
func Explore(scenario Scenario, options ...Option) (Report, error) {
	c, err := newConfig(options)
	if err != nil {
		return Report{}, err
	}
	dog := &watchdog{limit: c.jobLimit}
	defer dog.stop()
	e := newExplorer(scenario, c.maxSteps, dog)
	report := e.explore(c.firstSeed, c.runs)
	if path := os.Getenv(coverageVariable); path != "" && report.Failure == nil {
		if err := e.coverage.save(path); err != nil {
			return report, fmt.Errorf("sim: %s: %w", coverageVariable, err)
		}
	}
	return report, nil
}

// newConfig applies the options, and then the environment.
func newConfig(options []Option) (config, error) {
	c := config{firstSeed: 1, runs: 1000, maxSteps: 10_000, jobLimit: 10 * time.Second}
	for _, option := range options {
		option(&c)
	}
	if c.runs < 1 || c.maxSteps < 1 {
		return config{}, fmt.Errorf("sim: Runs and MaxSteps must be at least 1, not %d and %d", c.runs, c.maxSteps)
	}
	if c.jobLimit <= 0 {
		return config{}, fmt.Errorf("sim: JobLimit must be positive, not %v", c.jobLimit)
	}
	if text := os.Getenv(seedVariable); text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return config{}, fmt.Errorf("sim: %s must be a seed: %w", seedVariable, err)
		}
		c.firstSeed = seed
		c.runs = 1
	}
	return c, nil
}

// explorer runs one scenario many times.
type explorer struct {
	scenario Scenario
	maxSteps int
	coverage *coverage
	watchdog *watchdog
	// blocked is the run in which a job has blocked, or nil. Repeating that would take
	// the job limit each time, so it stands in for every later run.
	blocked *World
	// spareLines and spareMoves are the buffers of a run that passed, for the next run to reuse.
	spareLines []line
	spareMoves []move
}

func newExplorer(scenario Scenario, maxSteps int, dog *watchdog) *explorer {
	return &explorer{scenario: scenario, maxSteps: maxSteps, coverage: newCoverage(), watchdog: dog}
}

// repeatEvery is how often a run that passed is made twice, to check that it comes out
// the same. That many runs at the start are all made twice.
const repeatEvery = 16

// explore tries one seed after another, until it has made the given number of runs or one has failed.
func (e *explorer) explore(firstSeed uint64, runs int) Report {
	span := e.measureSpan()
	var report Report
	for report.Runs < runs && report.Failure == nil {
		seed := firstSeed + uint64(report.Runs)
		w := e.run(newRandomStrategy(seed, span))
		if w.failed() || report.Runs < repeatEvery || report.Runs%repeatEvery == 0 {
			again := e.run(newRandomStrategy(seed, span))
			report.Failure = compareRuns(seed, w, again)
		}
		switch {
		case e.blocked != nil:
			report.Failure = e.blocked.failure(seed)
		case !w.failed():
			e.spareLines = w.trace.lines[:0]
			e.spareMoves = w.record.moves[:0]
		case report.Failure == nil:
			report.Failure = e.explain(seed, w)
		}
		report.Runs++
		report.Steps += w.monitor.steps
	}
	report.Untaken = e.coverage.untaken()
	report.Reached = e.coverage.reached()
	return report
}

// run makes one run of the scenario, and returns the world as it ended.
func (e *explorer) run(s strategy) *World {
	if e.blocked != nil {
		return e.blocked
	}
	w := newWorld(s, e.coverage, e.watchdog)
	w.trace.lines = e.spareLines
	w.record.moves = e.spareMoves
	e.spareLines = nil
	e.spareMoves = nil
	w.run(e.scenario, e.maxSteps)
	if e.watchdog.blocked() != nil {
		e.blocked = w
	}
	return w
}

// measureSpan returns how many moves the scenario takes when nothing disturbs it,
// so that the random strategy can aim a disturbance at any part of a run.
func (e *explorer) measureSpan() int {
	// These runs have an explorer of their own, so that they do not count towards coverage.
	pilot := newExplorer(e.scenario, e.maxSteps, e.watchdog)
	span := 1
	for seed := range uint64(8) {
		w := pilot.run(newRandomStrategy(seed, 0))
		span = max(span, len(w.record.moves))
	}
	e.blocked = pilot.blocked
	return span
}

// explain shrinks a run that went wrong, and describes the result.
func (e *explorer) explain(seed uint64, original *World) *Failure {
	w := shrink(original, e.run)
	if e.blocked != nil {
		return w.failure(seed)
	}
	// Hooks may change a payload after it was sent, so one more run turns each into text at once.
	shown := newWorld(newReplayStrategy(w.record), e.coverage, e.watchdog)
	shown.trace.snapshots = true
	shown.run(e.scenario, e.maxSteps)
	if shown.failed() {
		w = shown
	}
	return w.failure(seed)
}

// failure describes a run that went wrong.
func (w *World) failure(seed uint64) *Failure {
	p := w.checker.problem
	return &Failure{Kind: p.kind, Message: p.message, Seed: seed, Trace: w.trace.describe(), Stack: w.checker.panicStack}
}

// compareRuns returns a failure if two runs of one seed differ, and otherwise nil.
func compareRuns(seed uint64, first, second *World) *Failure {
	common := first.trace.commonPrefix(&second.trace)
	sameTrace := common == len(first.trace.lines) && common == len(second.trace.lines)
	sameVerdict := first.failed() == second.failed()
	if sameTrace && sameVerdict {
		return nil
	}
	next := func(w *World) string {
		if common < len(w.trace.lines) {
			return w.trace.describe()[common]
		}
		return "the run ends"
	}
	return &Failure{
		Kind:  Unrepeatable,
		Seed:  seed,
		Trace: append(first.trace.describe()[:common], "first time:  "+next(first), "second time: "+next(second)),
		Message: "the same seed gave two different runs; look for a goroutine, the wall clock, a map's order, " +
			"or state that outlives a run",
	}
}
