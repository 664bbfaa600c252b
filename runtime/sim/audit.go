package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/search"
)

const (
	usualAuditRun = 100
	// A hidden count shows only after many laps. In a search of up to fewStates, one long run makes those.
	longAuditRun = 10_000
	fewStates    = 10_000
)

// audit makes random runs through the states that a search has found, each in a new World. Every step and check must
// do just what the search has assumed. The runs reach states by other ways than the search did, and go round cycles.
func (s *system) audit(states *search.Search, isFirst bool) error {
	random := rand.New(rand.NewPCG(1, 2))
	for left := min(50*s.serials, 2000) + s.serials/64; left > 0; {
		walk := states.Walk(random, usualAuditRun)
		if err := s.auditRun(walk); err != nil {
			return err
		}
		left -= len(walk.Outcomes) + 1
	}
	if !isFirst || s.method.sight != seesAll || states.Progress().States > fewStates {
		return nil
	}
	return s.auditRun(states.Walk(random, longAuditRun))
}

func (s *system) auditRun(walk search.Walk) error {
	if s.budget.spent+len(walk.Outcomes) > s.budget.limit {
		return errWork
	}
	agrees := func(w *World, step int) bool {
		j := walk.Judgements[step]
		return s.isAfter(w, walk.Outcomes[step]) && w.checker.raised == j.Raised && w.checker.met == j.Met
	}
	return s.replay(walk.Outcomes, nil, agrees, func(w *World) error {
		if walk.HasEnded {
			w.checkRest()
		}
		if w.failed() {
			return s.differs(w)
		}
		return nil
	})
}

// follows reports whether a new World goes through just the states and effects of some steps.
func (s *system) follows(steps []search.Step) bool {
	steps = slices.DeleteFunc(steps, func(step search.Step) bool { return step.Move.Kind == order.Drop })
	// timesOf gives the time of one more action, so that takes the place of the last.
	for len(steps) > 0 && steps[len(steps)-1].Outcome == nil {
		steps = steps[:len(steps)-1]
	}
	outcomes := outcomesOf(steps)
	var times []time.Duration
	if s.method.givesTimes {
		if times = timesOf(s.start.Effects, steps[:len(steps)-1]); times == nil {
			return false
		}
		times = append(times, times[len(times)-1])
	}
	hasArrived := false
	agrees := func(w *World, step int) bool { return s.isAfter(w, outcomes[step]) }
	err := s.replay(outcomes, times, agrees, func(*World) error {
		hasArrived = true
		return nil
	})
	return err == nil && hasArrived
}

// isAfter reports whether a World is in the local state that an outcome leads to.
func (s *system) isAfter(w *World, o *search.Outcome) bool {
	part := 0
	if s.method.splits {
		part = int(o.Action.Machine)
	}
	return s.read(w, part) == s.parts[part].locals[o.Next].fingerprint
}
