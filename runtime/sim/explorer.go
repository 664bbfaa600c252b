package sim

import (
	"github.com/fsmgen/fsmgen/runtime/sim/internal/memory"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// explorer runs one scenario many times.
type explorer struct {
	scenario      Scenario
	maxSteps      int
	coverage      *coverage
	watchdog      *watchdog
	payloadReader *memory.Reader
	// blocked is the run in which a job has blocked, or nil. Repeating that would take
	// the job limit each time, so it stands in for every later run.
	blocked *run
	// These are set once they have been in the World of any run.
	hasEnvironment, readsClock, readsStats bool
	// These are the buffers of a run that passed, for the next run to reuse.
	spareLines  []line
	spareMoves  []order.Move
	spareOutbox outbox
}

func newExplorer(scenario Scenario, maxSteps int, dog *watchdog) *explorer {
	return &explorer{scenario: scenario, maxSteps: maxSteps, coverage: newCoverage(), watchdog: dog, payloadReader: memory.NewReader(treatWarily)}
}

func (e *explorer) newRun(s strategy, sendsLate bool) *run {
	r := &run{strategy: s, maxSteps: e.maxSteps}
	r.order.SendsLate = sendsLate
	r.record = record{moves: e.spareMoves, sendsLate: sendsLate}
	r.world = newWorld(r, &catalog{reader: e.payloadReader}, e.coverage, e.watchdog)
	r.world.trace.lines = e.spareLines
	r.world.outbox = e.spareOutbox
	e.spareOutbox = outbox{}
	e.spareLines = nil
	e.spareMoves = nil
	return r
}

// play makes one run of the scenario, and returns it as it ended.
func (e *explorer) play(s strategy, sendsLate bool) *run {
	if e.blocked != nil {
		return e.blocked
	}
	r := e.newRun(s, sendsLate)
	r.play(e.scenario)
	if e.watchdog.blocked() != nil {
		e.blocked = r
	}
	e.hasEnvironment = e.hasEnvironment || r.world.hasEnvironment
	e.readsClock = e.readsClock || r.world.readsClock
	e.readsStats = e.readsStats || r.world.readsStats
	return r
}

// recycle takes the buffers of a run that is no longer needed.
func (e *explorer) recycle(r *run) {
	e.spareLines = r.world.trace.lines[:0]
	e.spareMoves = r.record.moves[:0]
	e.spareOutbox = outbox{effects: r.world.outbox.effects[:0], queued: r.world.outbox.queued[:0]}
}

// repeatEvery is how often a run that passed is made twice, to check that it comes out
// the same. That many runs at the start are all made twice.
const repeatEvery = 16

// sample tries one seed after another, until it has made the given number of runs or one has failed.
func (e *explorer) sample(firstSeed uint64, runs int) Report {
	span := e.measureSpan()
	var report Report
	for report.Runs < runs && report.Failure == nil {
		seed := firstSeed + uint64(report.Runs)
		r := e.play(newRandomStrategy(seed, span), false)
		if r.world.failed() || report.Runs < repeatEvery || report.Runs%repeatEvery == 0 {
			again := e.play(newRandomStrategy(seed, span), false)
			report.Failure = compareRuns(r.world, again.world)
		}
		switch {
		case e.blocked != nil:
			report.Failure = e.blocked.world.failure()
		case !r.world.failed():
			e.recycle(r)
		case report.Failure == nil:
			report.Failure = e.explain(r)
		}
		if report.Failure != nil {
			report.Failure.Seed = seed
			report.Failure.Replay = ""
		}
		report.Runs++
		report.Steps += r.world.monitor.steps
	}
	return report
}

// measureSpan returns how many moves the scenario takes when nothing disturbs it,
// so that the random strategy can aim a disturbance at any part of a run.
func (e *explorer) measureSpan() int {
	// These runs have an explorer of their own, so that they do not count towards coverage.
	pilot := newExplorer(e.scenario, e.maxSteps, e.watchdog)
	span := 1
	for seed := range uint64(8) {
		r := pilot.play(newRandomStrategy(seed, 0), false)
		span = max(span, len(r.record.moves))
	}
	e.blocked = pilot.blocked
	return span
}

// explain shrinks a run that went wrong, and describes the result.
func (e *explorer) explain(original *run) *Failure {
	r := shrink(original, e.play)
	if e.blocked == nil {
		if shown := e.replay(r.record); shown != nil {
			return shown
		}
	}
	failure := r.world.failure()
	failure.Replay = r.record.token()
	return failure
}

// replay makes a recorded run, and returns its failure, if it has one.
func (e *explorer) replay(recorded record) *Failure {
	s := newReplayStrategy(recorded)
	r := e.newRun(s, recorded.sendsLate)
	if recorded.sendsLate || recorded.lap > 0 {
		r.maxSteps = max(r.maxSteps, 2*len(recorded.moves)+2) // A search may go deeper than a random run.
	}
	// Hooks may change a payload after it was sent, so this run turns each into text at once.
	r.world.trace.snapshots = true
	r.play(e.scenario)
	if !r.world.failed() {
		return nil
	}
	failure := r.world.failure()
	failure.Replay = s.record.token()
	return failure
}

// failure describes a run that went wrong.
func (w *World) failure() *Failure {
	p := w.checker.problem
	f := &Failure{Kind: p.kind, Message: p.message, Trace: w.trace.describe(), Cycle: w.trace.cycle, Stack: w.checker.panicStack}
	n := newNarrator(w)
	f.Steps = n.narrate(f.Trace)
	f.Participants = n.participants
	return f
}

// compareRuns returns a failure if two runs of one seed differ, and otherwise nil.
func compareRuns(first, second *World) *Failure {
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
	n := newNarrator(first)
	texts := first.trace.describe()
	steps := n.narrate(texts)[:common]
	texts = append(texts[:common], "first time:  "+next(first), "second time: "+next(second))
	for _, text := range texts[common:] {
		steps = append(steps, story.Step{From: n.scenario(), To: n.scenario(), Text: text, Fault: story.Failed})
	}
	return &Failure{
		Kind:         Unrepeatable,
		Trace:        texts,
		Steps:        steps,
		Participants: n.participants,
		Message: "the same seed gave two different runs; look for a goroutine, the wall clock, a map's order, " +
			"or state that outlives a run",
	}
}
