package sim

import (
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// Bounds says how far the systematic search of [Run] has got.
type Bounds struct {
	// States counts those that it has compared, and AllStates is set if it has seen every one, with nothing hidden.
	States    int
	AllStates bool
	// Runs counts the runs that it has then made one by one.
	Runs int
	// Departures is the number up to which it has made every run, or -1. A departure is a choice other than the ordinary
	// one, in which steps go first, then jobs, senders and time-outs, nothing fails, and World.Choose returns 0.
	Departures int
	// Complete is set if it has made every run that there is. With time-outs it never is, since it tries only some moments.
	Complete bool
}

// tree makes the runs of a scenario one by one, those with the fewest departures first. It
// compares no states, so nothing can be hidden from it. But it meets the same state again and again.
type tree struct {
	explorer *explorer
	budget   *budget
	// sendsLate is for the runs' order.State.
	sendsLate bool
	bounds    Bounds
	// moves counts those after each run's last departure, which is the size of the tree so far.
	moves int
}

// branch is a run that has been made.
type branch struct {
	departures []departure
	// options has the number of options at each choice after the last departure.
	options []int32
}

// departure takes an option other than the first at one of a run's choices. Those are its moves and its calls of World.Choose.
type departure struct{ choice, option int32 }

// search returns the first run that fails, or nil.
func (t *tree) search() *run {
	t.bounds = Bounds{States: t.bounds.States, AllStates: t.bounds.AllStates, Departures: -1, Complete: true}
	t.moves = 0
	// The one child of this branch is the ordinary run.
	level := []branch{{departures: []departure{{choice: -2}}, options: []int32{2}}}
	for ; len(level) > 0; t.bounds.Departures++ {
		var next []branch
		for _, parent := range level {
			for departures := range parent.children {
				if t.budget.check() != nil {
					t.bounds.Complete = false
					return nil
				}
				r, made := t.make(departures)
				if r.world.refusedLate {
					t.sendsLate = false
					return t.search()
				}
				if r.world.failed() {
					return r
				}
				t.explorer.recycle(r)
				next = append(next, made)
			}
		}
		level = next
	}
	t.bounds.Departures--
	return nil
}

// children yields the departures of each run that has one more than b, after all of b's.
func (b branch) children(yield func([]departure) bool) {
	first := b.departures[len(b.departures)-1].choice + 1
	for i, options := range b.options {
		for option := int32(1); option < options; option++ {
			if !yield(append(slices.Clip(b.departures), departure{first + int32(i), option})) {
				return
			}
		}
	}
}

func (t *tree) make(departures []departure) (*run, branch) {
	s := &treeStrategy{ahead: departures[2:], budget: t.budget}
	r := t.explorer.play(s, t.sendsLate)
	t.budget.spendOnSetUp(r.setUpEffects)
	t.bounds.Runs++
	t.moves += len(s.options)
	if s.wasCut || s.hasStrayed || len(s.ahead) > 0 || r.startedTimers {
		t.bounds.Complete = false
	}
	return r, branch{departures, s.options}
}

// treeStrategy makes the ordinary choice, except for some departures.
type treeStrategy struct {
	ahead  []departure
	budget *budget
	// choices counts those that have been made, and options is for the run's branch.
	choices int32
	options []int32
	moves   []order.Move
	// wasCut is set if the run was too long, and hasStrayed if it has not repeated the one that it departs from.
	wasCut, hasStrayed bool
}

// needsOptions reports whether the next choice is a departure, or may be one in a later run.
func (s *treeStrategy) needsOptions() bool {
	return len(s.ahead) == 0 || s.ahead[0].choice == s.choices
}

func (s *treeStrategy) chooseNumber(n int) (option int) {
	switch {
	case len(s.ahead) == 0:
		s.options = append(s.options, int32(min(n, forever)))
	case s.needsOptions():
		option = int(s.ahead[0].option)
		s.hasStrayed = s.hasStrayed || option >= n
		s.ahead = s.ahead[1:]
	}
	s.choices++
	return min(option, n-1)
}

func (s *treeStrategy) chooseMove(r *run) (order.Move, bool) {
	// The ordinary moves are not fair, so a run that goes on and on is no failure.
	if r.mustBeFair() || len(r.record.moves) > r.maxSteps {
		s.wasCut = true
		return order.Move{}, false
	}
	s.budget.spend(1)
	ordinary := r.ordinaryMove()
	if !s.needsOptions() {
		s.choices++
		return ordinary, true
	}

	s.moves = r.order.AppendMoves(append(s.moves[:0], ordinary))
	for _, action := range r.jobActions {
		s.moves = append(s.moves, order.JobMove(action))
	}
	if r.timeline.Timers() > 0 && r.advances < eagerAdvances {
		s.moves = append(s.moves, r.advanceMove())
		if _, wait := r.timeline.Next(); wait > time.Millisecond {
			s.moves = append(s.moves, order.Move{Kind: order.Advance, Wait: -time.Millisecond})
		}
	}
	if again := slices.Index(s.moves[1:], ordinary); again >= 0 {
		s.moves = slices.Delete(s.moves, again+1, again+2)
	}
	s.budget.spend(int(r.order.Parts()) / 32)
	return s.moves[s.chooseNumber(len(s.moves))], true
}
