package sim

import (
	"math/rand/v2"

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
		o := walk.Outcomes[step]
		part := s.partOf(o)
		j := walk.Judgements[step]
		return s.read(w, part) == s.parts[part].locals[o.Next].fingerprint && w.checker.raised == j.Raised && w.checker.met == j.Met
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

func (s *system) partOf(o *search.Outcome) int {
	if s.method.splits {
		return int(o.Action.Machine)
	}
	return 0
}
