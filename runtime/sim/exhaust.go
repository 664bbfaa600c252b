package sim

import (
	"errors"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/search"
)

// exhaustion is a search through all the states of a scenario, for each set of the choices that it makes while setting up.
type exhaustion struct {
	explorer *explorer
	method   method
	budget   *budget
	limits   search.Limits

	// progress has the sum of the states of all the sets so far, and the rest of the latest one's figures.
	progress search.Progress
	// setups counts the sets of choices that have been finished.
	setups int
	// mayCycle and isInexact are set if that was so for any of them.
	mayCycle, isInexact bool
}

// maxFalseCycles is how many cycles a search with less than all sight may find, which real runs do not follow, before it gives up.
const maxFalseCycles = 8

// run returns the first failure. An error says why the search is incomplete.
func (x *exhaustion) run() (*Failure, error) {
	var setup choices
	for {
		finished := x.progress
		failure, err := x.searchSetup(&setup)
		switch {
		case errors.Is(err, errSharesData), x.method.splits && errors.As(err, new(hiddenError)):
			// What seems to be hidden may only have been shared.
			x.progress = finished
			x.method.splits = false
		case errors.Is(err, errCannotRestore):
			x.method.splits = false
			x.method.restores = false
		case errors.Is(err, errCannotSendLate):
			x.method.sendsLate = false
		case errors.Is(err, errReadsClock) && x.method.sight != seesAll:
			x.method.givesTimes = true
			x.progress = finished
		case failure != nil || err != nil:
			return failure, err
		default:
			x.setups++
			if !setup.advance() {
				return nil, nil
			}
			if err := x.budget.check(); err != nil {
				return nil, err
			}
		}
	}
}

func (x *exhaustion) searchSetup(setup *choices) (*Failure, error) {
	s := newSystem(x.explorer, x.method, x.budget, x.limits, setup)
	defer s.close()
	if err := s.open(); err != nil {
		return nil, err
	}
	earlier := x.progress.States
	limits := x.limits
	limits.States -= earlier
	limits.Tick = func(p search.Progress) {
		p.States += earlier
		x.limits.Tick(p)
	}
	states := search.New(s, limits)

	witness, err := states.Run()
	if s.checksWrite {
		return nil, errSharesData
	}
	if errors.Is(err, errSharesData) || errors.Is(err, errCannotRestore) || errors.Is(err, errCannotSendLate) {
		return nil, err
	}
	x.progress = states.Progress()
	x.progress.States += earlier
	x.mayCycle = x.mayCycle || states.MayCycle()
	defer func() { x.isInexact = x.isInexact || s.isInexact }()
	if err := s.checkQuestions(s.world); err != nil {
		return nil, err
	}
	if witness != nil {
		return x.confirm(s, witness)
	}
	if errors.As(err, new(hiddenError)) {
		return nil, err
	}

	// A cycle among the states that have been found is a failure, even if a limit has kept the search from the rest.
	failure, cycleErr := x.searchCycles(s, states)
	if failure != nil || err != nil || cycleErr != nil {
		return failure, firstError(err, cycleErr)
	}
	if x.method.sight == seesOutline || x.method.givesTimes {
		return nil, nil
	}
	return nil, s.audit(states, x.setups == 0)
}

func firstError(first, second error) error {
	if first != nil {
		return first
	}
	return second
}

func (x *exhaustion) searchCycles(s *system, states *search.Search) (*Failure, error) {
	falseCycles := 0
	for witness, err := range states.Cycles() {
		if err != nil {
			return nil, err
		}
		failure, err := x.confirm(s, witness)
		falseCycles++
		if failure != nil || x.method.sight == seesAll || falseCycles == maxFalseCycles {
			return failure, err
		}
		s.isInexact = true
	}
	return nil, nil
}

// confirm makes a real run of what the search has found, and returns its failure.
func (x *exhaustion) confirm(s *system, witness *search.Witness) (*Failure, error) {
	e := x.explorer
	unconfirmed := hiddenError("a failure did not happen again in a real run, " + forgottenAdvice)
	// Any real run that breaks a check is a failure. But a cycle is one only if it is fair, and only the search knows that.
	if witness.Cycle != nil && !s.follows(unroll(witness, e.maxSteps)) {
		return nil, unconfirmed
	}
	record, ok := recordOf(witness, s.start, s.setup.taken, e.maxSteps)
	if !ok {
		return nil, hiddenError("a failure needs time-outs that are too long or too close together to be given definite times")
	}
	if failure := e.replay(record); failure != nil {
		return failure, nil
	}
	return nil, unconfirmed
}
