package sim

import (
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// World is one run. Its methods are for the scenario, and for hooks and jobs as they run.
type World struct {
	dispatcher *dispatch.Dispatcher
	clock      dispatch.ManualClock
	strategy   strategy

	senders senders
	jobs    jobs
	monitor monitor
	checker checker

	// advances counts the times that the clock has moved.
	advances int
	record   record
	trace    trace
	// cleanups holds the functions given to Cleanup.
	cleanups []func()
}

func newWorld(s strategy, c *coverage, dog *watchdog) *World {
	w := &World{strategy: s}
	w.monitor = monitor{trace: &w.trace, coverage: c, byMember: map[dispatch.Member]*machine{}}
	w.jobs = jobs{trace: &w.trace, watchdog: dog}
	w.checker = checker{trace: &w.trace, monitor: &w.monitor}
	onError := func(f *dispatch.Failure) { w.checker.checkFailure(f, w.senders.currentMayBeRejected()) }
	w.dispatcher = dispatch.New(
		dispatch.Manual(), dispatch.WithClock(&w.clock), dispatch.WithExecutor(&w.jobs),
		dispatch.WithMonitor(&w.monitor), dispatch.WithErrorHandler(onError),
	)
	w.senders = senders{dispatcher: w.dispatcher, trace: &w.trace}
	return w
}

// Dispatcher returns the run's dispatcher. Use Attach, Send and Detach with it. The
// calls that wait return an error, since nothing else runs: use a Sender.
func (w *World) Dispatcher() *dispatch.Dispatcher { return w.dispatcher }

// Now returns the run's time, for hooks that need one.
func (w *World) Now() time.Time { return w.clock.Now() }

// Cleanup adds a function to call when the run is over, after the AtRest checks. The last one added is called first.
func (w *World) Cleanup(f func()) { w.cleanups = append(w.cleanups, f) }

func (w *World) cleanUp() {
	for _, f := range slices.Backward(w.cleanups) {
		f()
	}
}

// Choose returns a number from 0 to n-1, for the stand-ins of outside systems. Shrinking prefers 0.
func (w *World) Choose(n int) int {
	if n < 1 {
		panic("sim: Choose needs at least one thing to choose from")
	}
	choice := w.strategy.chooseNumber(n)
	w.record.numbers = append(w.record.numbers, choice)
	return choice
}

// move is one thing that can happen next. Its kind and id mean the same in another run of the scenario.
type move struct {
	kind moveKind
	// id is the number of the sender or job.
	id int
	// job is set for a job's move, except in a record.
	job *job
	// jump chooses by how much the clock overshoots the next alarm, so that several time-outs
	// fall due at once. It is less than jumpSizes, and 0 means not at all.
	jump int
}

// moveKind is a kind of move. The kinds are listed from the most to the least
// ordinary, and both replaying and shrinking prefer the earlier ones.
type moveKind uint8

const (
	stepDispatcher moveKind = iota
	deliverJob
	runJob
	sendMessage
	advanceClock
	// failJob is runJob with an injected failure.
	failJob
)

const (
	// jumpSizes is the number of sizes of jump. Size 0 is no jump. The others go
	// from a millisecond to three days, each four times the one before.
	jumpSizes = 16
	// After eagerAdvances moves of the clock, a run winds down. The clock then moves only when
	// nothing else can, so that a heartbeat cannot outrun its jobs. It also goes through the sizes
	// of jump in turn, so that a heartbeat cannot keep a long time-out from falling due.
	eagerAdvances = 50
	// If time-outs still fall due after idleAdvances more, and every machine may stay where it is, the run ends.
	idleAdvances = 2 * jumpSizes
	// movesPerStep bounds a run's moves by its step limit, since jobs and senders can multiply without any step.
	movesPerStep = 10
	// maxPolls is how often jobs may resume and wait again, between two steps, before they count as polling.
	maxPolls = 32
)

// run builds the scenario, and makes moves until the system is at rest or something has gone wrong.
func (w *World) run(scenario Scenario, maxSteps int) {
	defer w.cleanUp()
	scenario(w)
	possible := make([]move, 0, 8)
	for !w.failed() {
		possible = w.appendPossibleMoves(possible[:0])
		if w.isAtRest(possible) {
			w.checker.checkRest(w.jobs.paused(), w.dispatcher.Stats().Jobs)
			break
		}
		if w.monitor.steps >= maxSteps || len(w.record.moves) >= movesPerStep*maxSteps {
			w.checker.failStillBusy()
			break
		}
		// Late in a long run, or while jobs only poll, nothing is held back, or the simulator itself could be why it does not end.
		fair := w.monitor.steps > maxSteps/2 || w.jobs.pollsSinceStep > maxPolls
		m := w.strategy.chooseMove(possible, fair)
		w.record.moves = append(w.record.moves, move{kind: m.kind, id: m.id, jump: m.jump})
		w.makeMove(m)
		w.checker.checkInvariants()
	}
	w.jobs.stopPaused()
	w.checker.checkForBlocking(w.jobs.watchdog)
}

// failed reports whether something has gone wrong in the run.
func (w *World) failed() bool { return w.checker.problem != nil }

// appendPossibleMoves appends every move that is possible now. A move of the clock comes last.
func (w *World) appendPossibleMoves(moves []move) []move {
	stats := w.dispatcher.Stats()
	if stats.Queued > 0 {
		moves = append(moves, move{kind: stepDispatcher})
	}
	moves = w.jobs.appendMoves(moves)
	moves = w.senders.appendMoves(moves)
	if stats.Timers > 0 && (w.advances < eagerAdvances || len(moves) == 0) {
		if _, ok := w.clock.Next(); ok {
			moves = append(moves, move{kind: advanceClock})
		}
	}
	return moves
}

// isAtRest reports whether the run is over, given the moves that are possible.
func (w *World) isAtRest(possible []move) bool {
	if len(possible) == 0 {
		return true
	}
	onlyClock := possible[0].kind == advanceClock
	return onlyClock && w.advances > eagerAdvances+idleAdvances && w.checker.unfinishedMachine() == nil && !w.checker.holdsEvents()
}

func (w *World) makeMove(m move) {
	switch m.kind {
	case stepDispatcher:
		w.jobs.pollsSinceStep = 0
		w.senders.beforeStep()
		w.dispatcher.Step()
		w.monitor.afterStep()
		w.senders.afterStep()
	case runJob, failJob:
		err := w.jobs.run(m.job, m.kind == failJob)
		w.checker.checkForBlocking(w.jobs.watchdog)
		w.checker.checkForPanic(err)
	case deliverJob:
		w.jobs.deliver(m.job)
	case sendMessage:
		w.senders.sendNext(m.id)
	case advanceClock:
		w.advanceClock(m.jump)
	}
}

// advanceClock moves the clock to its next alarm, and further by a jump of the given size.
func (w *World) advanceClock(jump int) {
	w.advances++
	if w.advances > eagerAdvances {
		jump = w.advances % jumpSizes
	}
	wait, _ := w.clock.Next()
	if jump > 0 {
		wait += time.Millisecond << (2 * (jump - 1))
	}
	w.trace.add(line{kind: timePassed, wait: wait})
	w.clock.Advance(wait)
}
