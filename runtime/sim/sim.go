package sim

import "fmt"

// Scenario builds the system afresh for each run.
type Scenario func(*World)

// Report is what the runs found.
type Report struct {
	// Failure is the first failure, or nil.
	Failure *Failure
	// Runs counts the seeds that were tried.
	Runs int
	// Steps counts the events that were handled in their runs, including time-outs.
	Steps int
	// Searched describes the systematic search that follows the seeds.
	Searched Bounds
	// Untaken lists the arcs that no run took, of the machines that were attached.
	Untaken []Arc
	// Reached holds each state and event that met in some run, even if the event was
	// ignored. It leaves out raised events. With regions, it has a pair for each active leaf.
	Reached map[Pair]bool
}

// T is the part of a *testing.T that Run and Prove need.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Run explores a scenario, first at random and then systematically, within bounds. It fails the test
// with the trace of the first run that goes wrong. Otherwise it logs the arcs that were never taken.
//
// If FSMGEN_SIM_FAILURES names a folder, a failure is also saved there, for fsmdraw to draw.
func Run(t T, scenario Scenario, options ...Option) Report {
	t.Helper()
	report, err := Explore(scenario, options...)
	switch {
	case err != nil:
		t.Fatalf("%v", err)
	case report.Failure != nil:
		t.Fatalf("%v\n%s", report.Failure, report.Failure.saveIfAsked(t))
	default:
		t.Logf("%d runs, %d steps%s%s", report.Runs, report.Steps, report.Searched.describe(), describeUntaken(report.Untaken))
	}
	return report
}

// workPerRun is the default work of the systematic search, for each of the first thousand seeds.
// A step in an Environment is taken to cost as much as environmentCost others.
const (
	workPerRun      = 2000
	environmentCost = 200
)

// Explore is Run without a test. The error is about the options or the environment, not the scenario.
func Explore(scenario Scenario, options ...Option) (report Report, err error) {
	c, err := newConfig(options)
	if err == nil {
		err = c.applySeed()
	}
	if err != nil {
		return Report{}, err
	}
	dog := &watchdog{limit: c.jobLimit}
	defer dog.stop()
	e := newExplorer(scenario, c.maxSteps, dog)
	if c.replay != nil {
		report = Report{Failure: e.replay(*c.replay), Runs: 1}
	} else {
		report = e.sample(c.firstSeed, c.runs)
	}

	work := workPerRun * min(c.runs, 1000)
	if e.hasEnvironment {
		work /= environmentCost
	}
	report.Searched.Departures = -1
	switch work = c.work(work); {
	case work == 0 || c.replay != nil:
	case report.Failure != nil:
		report.Failure = e.shorten(report.Failure, work)
	default:
		var t *tree
		report.Failure, t = e.hunt(work)
		report.Searched = t.bounds
	}
	report.Untaken = e.coverage.untaken()
	report.Reached = e.coverage.reached()
	if report.Failure != nil {
		return report, nil
	}
	return report, e.coverage.saveIfAsked()
}

// describe returns a part of the line that Run logs.
func (b Bounds) describe() string {
	switch {
	case b.Complete:
		return fmt.Sprintf(", and then all %d orders", b.Runs)
	case b.AllStates:
		return fmt.Sprintf(", and then all %d states", b.States)
	case b.Departures >= 0:
		return ", and then " + b.describeDepartures()
	}
	return ""
}

func (b Bounds) describeDepartures() string {
	return fmt.Sprintf("every run that departs from the ordinary one in up to %d of its choices", b.Departures)
}
