package sim

import (
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// run takes one World from its start to its end, in definite time. Whatever found a failure, a run is what reports it.
type run struct {
	world    *World
	order    order.State
	timeline order.Timeline
	strategy strategy
	maxSteps int

	// due has the channels with a message that must be delivered in the end.
	due channelSet
	// jobActions is what the jobs can do now.
	jobActions []order.Action
	// advances counts the times that the clock has moved, and startedTimers is set if it has ever had a reason to.
	advances      int
	startedTimers bool
	// owed has the goals that have yet to be met.
	owed   uint32
	record record
	// setUpEffects measures the size of the scenario.
	setUpEffects int
	// scratch is for listing a channel's moves.
	scratch []order.Move
}

// strategy makes all the choices of a run.
type strategy interface {
	// chooseMove returns a move that is possible, or false to break off the run.
	chooseMove(*run) (order.Move, bool)
	// chooseNumber answers World.Choose.
	chooseNumber(n int) int
}

const (
	// jumpSizes is the number of sizes by which the clock can overshoot an alarm. Size 0 is not at all.
	// The others go from a millisecond to three days, each four times the one before.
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

func jump(size int) time.Duration {
	if size == 0 {
		return 0
	}
	return time.Millisecond << (2 * (size - 1))
}

func (r *run) choose(n int) int {
	choice := r.strategy.chooseNumber(n)
	r.record.numbers = append(r.record.numbers, choice)
	if choice > 0 {
		r.world.trace.add(line{kind: numberChosen, by: r.world.trace.actor, number: choice})
	}
	return choice
}

func (r *run) now() time.Duration { return r.timeline.Now() }

func (r *run) backlog() (queued, timers int) {
	return len(r.order.Part(order.QueuePart)), r.timeline.Timers()
}

// play builds the scenario, and makes moves until the system is at rest or something has gone wrong.
func (r *run) play(scenario Scenario) {
	w := r.world
	defer w.close()
	r.order.Clock = &r.timeline
	effects := w.setUp(scenario)
	r.setUpEffects = len(effects)
	r.order.SetUp(effects)
	r.owed = w.checker.owedAtStart
	r.settle()
	for !w.failed() {
		m, ok := r.strategy.chooseMove(r)
		switch {
		case !ok:
			return
		case m.Kind == order.Stop:
			w.checkRest()
			w.checker.failOwed(r.owed, "nothing more has to")
			return
		case w.monitor.steps >= r.maxSteps || len(r.record.moves)/movesPerStep >= r.maxSteps:
			w.checker.failStillBusy(r.owed)
		default:
			r.make(m)
		}
	}
}

func (r *run) make(m order.Move) {
	w := r.world
	r.record.moves = append(r.record.moves, m)
	r.order.ForgetChanges()
	switch m.Kind {
	case order.Advance:
		r.advances++
		_, wait := r.timeline.Next()
		r.pass(max(order.Sum(wait, m.Wait), 0))
	case order.Pass:
		r.pass(m.Wait)
	default:
		if m.Kind == order.Duplicate || m.Kind == order.Drop {
			w.traceFault(m)
		}
		action, needed := m.Needs()
		w.overtakes = action.Route == order.Direct && !r.queueIsEmpty()
		r.order.Begin(&m)
		var effects []order.Effect
		if needed {
			effects = w.do(action)
		}
		r.order.Finish(effects)
	}
	r.queueTimeouts()
	w.checker.checkInvariants()
	r.settle()
}

func (r *run) pass(wait time.Duration) {
	r.world.trace.addWait(wait)
	r.timeline.Pass(wait)
}

func (r *run) queueTimeouts() {
	for !r.timeline.MayAct() {
		timer, _ := r.timeline.Next()
		r.world.trace.add(line{kind: timeoutQueued, machine: r.world.members.all[timer.Machine].ref, label: r.world.catalog.timerNames[timer.ID]})
		r.order.Begin(&order.Move{Kind: order.Expire, Action: timer})
		r.order.Finish(nil)
		r.startedTimers = true
	}
}

// settle works out what can happen next. Its cost does not depend on the number of channels.
func (r *run) settle() {
	w := r.world
	r.queueTimeouts()
	r.startedTimers = r.startedTimers || r.timeline.Timers() > 0
	for _, channel := range r.order.Changed() {
		r.due.put(channel, channel != order.QueuePart && r.order.IsDue(channel))
	}
	r.jobActions = w.jobs.appendActions(r.jobActions[:0], w.jobs.owners)
	raised, met := w.checker.judgeGoals()
	r.owed = (r.owed | raised) &^ met
}

func (r *run) queueIsEmpty() bool { return len(r.order.Part(order.QueuePart)) == 0 }

func (r *run) stepMove() order.Move {
	return order.Move{Kind: order.Step, Action: r.order.Part(order.QueuePart)[0].Action}
}

// movesOf lists a channel's moves, until its next call.
func (r *run) movesOf(channel int32) []order.Move {
	r.scratch = r.order.AppendMovesOf(r.scratch[:0], channel)
	return r.scratch
}

// isIdle reports whether nothing but a time-out is due to happen.
func (r *run) isIdle() bool {
	return r.queueIsEmpty() && len(r.jobActions) == 0 && len(r.due.list) == 0
}

// mayEnd reports whether the run is over, unless something happens that need not.
func (r *run) mayEnd() bool {
	if !r.isIdle() {
		return false
	}
	return r.timeline.Timers() == 0 || r.advances > eagerAdvances+idleAdvances && r.owed == 0 && r.world.checker.mayAllRest()
}

func (r *run) mayAdvance() bool {
	return r.timeline.Timers() > 0 && (r.advances < eagerAdvances || r.isIdle())
}

// advanceMove moves the clock to its next alarm, or beyond that while the run winds down.
func (r *run) advanceMove() order.Move {
	if r.advances < eagerAdvances {
		return order.Move{Kind: order.Advance}
	}
	return order.Move{Kind: order.Advance, Wait: jump((r.advances + 1) % jumpSizes)}
}

// mustBeFair reports whether nothing may be held back any longer, or the simulator itself could be why the run does not end.
func (r *run) mustBeFair() bool {
	return r.world.monitor.steps > r.maxSteps/2 || r.world.jobs.pollsSinceStep > maxPolls
}

// ordinaryMove returns the move that is made if nothing is delayed and nothing fails.
func (r *run) ordinaryMove() order.Move {
	switch {
	case !r.queueIsEmpty():
		return r.stepMove()
	case len(r.jobActions) > 0:
		finished := slices.IndexFunc(r.jobActions, func(a order.Action) bool { return a.Kind == order.DeliverJob })
		return order.JobMove(r.jobActions[max(finished, 0)])
	case len(r.due.list) > 0:
		moves := r.movesOf(r.due.list[0])
		return moves[slices.IndexFunc(moves, func(m order.Move) bool { return m.Role == order.Due })]
	case r.mayEnd():
		return order.Move{Kind: order.Stop}
	}
	return r.advanceMove()
}

// channelSet is a set of channels. Its order depends only on the calls that have made it.
type channelSet struct {
	list []int32
	// places has each channel's index in list plus one, or 0.
	places []int32
}

func (s *channelSet) put(channel int32, isMember bool) {
	for int(channel) >= len(s.places) {
		s.places = append(s.places, 0)
	}
	place := s.places[channel]
	switch {
	case isMember && place == 0:
		s.list = append(s.list, channel)
		s.places[channel] = int32(len(s.list))
	case !isMember && place > 0:
		last := s.list[len(s.list)-1]
		s.list[place-1] = last
		s.places[last] = place
		s.list = s.list[:len(s.list)-1]
		s.places[channel] = 0
	}
}
