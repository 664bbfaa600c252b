// Package sim finds the orderings that break a system of machines, in go test and
// with their real hooks. It steps a real dispatcher, and chooses from a seed when
// outside events, time-outs and job results enter its queue, and which jobs fail.
//
//	sim.Run(t, func(w *sim.World) {
//		ref := dispatch.Attach(w.Dispatcher(), order.New(hooks))
//		w.Sender("customer", sim.Call(ref, order.EventPay(5, "visa")))
//	})
//
// For a run to repeat, hooks and jobs must not start goroutines, read the wall
// clock, or act in the order of a map. See docs/simulator.md.
package sim

import (
	"fmt"
	"os"
	"strconv"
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
}

// Runs sets how many seeds are tried. The default is 1,000.
func Runs(n int) Option { return func(c *config) { c.runs = n } }

// FirstSeed sets the seed to count up from. The default is 1, so a test always tries the same runs.
func FirstSeed(seed uint64) Option { return func(c *config) { c.firstSeed = seed } }

// MaxSteps sets after how many steps a run counts as never coming to rest. The default is 10,000.
func MaxSteps(n int) Option { return func(c *config) { c.maxSteps = n } }

// Report is what the runs found.
type Report struct {
	// Failure is the first, or nil.
	Failure *Failure
	Runs    int
	// Steps counts the events that were handled, time-outs too.
	Steps int
	// Untaken lists the arcs that no run took, of the machines that were attached.
	Untaken []Arc
	// Reached holds each pair that an event from the queue came to in some run, those that are ignored too.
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

// repeatEvery is how often a run is made twice, to see that it comes out the same.
const repeatEvery = 16

// Explore is Run without a test. The error is about the options or the environment, not the scenario.
func Explore(scenario Scenario, options ...Option) (Report, error) {
	c := config{firstSeed: 1, runs: 1000, maxSteps: 10_000}
	for _, option := range options {
		option(&c)
	}
	if c.runs < 1 || c.maxSteps < 1 {
		return Report{}, fmt.Errorf("sim: Runs and MaxSteps must be at least 1, not %d and %d", c.runs, c.maxSteps)
	}
	if text := os.Getenv(seedVariable); text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return Report{}, fmt.Errorf("sim: %s must be a seed: %w", seedVariable, err)
		}
		c.firstSeed, c.runs = seed, 1
	}
	e := &explorer{config: c, scenario: scenario, coverage: newCoverage()}
	span := e.measureSpan()
	var report Report
	for ; report.Runs < c.runs && report.Failure == nil; report.Runs++ {
		seed := c.firstSeed + uint64(report.Runs)
		w := e.play(newDice(seed, span))
		report.Steps += w.steps
		if w.problem != nil || report.Runs < repeatEvery || report.Runs%repeatEvery == 0 {
			report.Failure = compare(seed, w, e.play(newDice(seed, span)))
		}
		if w.problem == nil {
			e.spareTrace, e.spareMoves = w.trace[:0], w.record.moves[:0]
		} else if report.Failure == nil {
			report.Failure = e.retell(e.shrink(w)).failure(seed)
		}
	}
	report.Untaken, report.Reached = e.coverage.untaken(), e.coverage.reached()
	if path := os.Getenv(coverageVariable); path != "" && report.Failure == nil {
		if err := e.coverage.save(path); err != nil {
			return report, fmt.Errorf("sim: %s: %w", coverageVariable, err)
		}
	}
	return report, nil
}

type explorer struct {
	config
	scenario Scenario
	coverage *coverage
	// spareTrace and spareMoves are the buffers of a run that passed, for the next to use.
	spareTrace []line
	spareMoves []move
	// retelling turns payloads into text at once, since hooks may change them later.
	retelling bool
}

// measureSpan finds how long the scenario runs undisturbed, so that a disturbance can be aimed anywhere in it.
func (e *explorer) measureSpan() int {
	pilot := &explorer{config: e.config, scenario: e.scenario, coverage: newCoverage()}
	span := 1
	for seed := range uint64(8) {
		span = max(span, len(pilot.play(newDice(seed, 0)).record.moves))
	}
	return span
}

// retell makes a run again, to be shown.
func (e *explorer) retell(w *World) *World {
	e.retelling = true
	if again := e.play(newScript(w.record)); again.problem != nil {
		return again
	}
	return w
}
