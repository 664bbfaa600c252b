package search

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// These errors say which limit has ended a search.
var (
	ErrStates = errors.New("too many states")
	ErrMemory = errors.New("too much memory")
)

// Limits bound a search.
type Limits struct {
	States, Bytes int
	// Tick is called from time to time.
	Tick func(Progress)
}

// Progress is how far a search has got.
type Progress struct {
	// States counts those that have been found, and Waiting those of them whose moves have not been tried.
	States, Waiting int
	// Depth is the number of moves up to which every run has been checked.
	Depth int
	Bytes int
}

// Search is the states of one system.
type Search struct {
	cursor *cursor
	limits Limits
	// parents has, for each state, the one from which it was first reached.
	parents [][]uint32
	// The states below expanded have had their moves tried. Those below levelEnd are at most depth moves from the first.
	expanded, levelEnd uint32
	depth              int
	// opening counts the first states, in which the machines are still being attached and nothing else can happen.
	opening uint32
	// mayCycle is set if a move that is no fault has led back, and hasDue if any move has been due, after the opening.
	mayCycle, hasDue bool
}

// New returns a search that has found only the first state.
func New(system System, limits Limits) *Search {
	s := &Search{cursor: newCursor(system), limits: limits, levelEnd: 1}
	s.addParent(0)
	return s
}

// Progress returns how far the search has got.
func (s *Search) Progress() Progress {
	found := s.cursor.states.count
	return Progress{States: int(found - s.opening), Waiting: int(found - s.expanded), Depth: s.depth, Bytes: s.cursor.allBytes() + 4*int(found)}
}

// MayCycle reports whether a run may be able to return to a state, even without faults.
func (s *Search) MayCycle() bool { return s.mayCycle && s.hasDue }

func (s *Search) addParent(parent uint32) {
	if len(s.parents) == 0 || len(s.parents[len(s.parents)-1]) == chunkSize {
		s.parents = append(s.parents, make([]uint32, 0, min(len(s.parents), 1)*chunkSize))
	}
	last := len(s.parents) - 1
	s.parents[last] = append(s.parents[last], parent)
}

// tickEvery is how many states are expanded between two looks at the memory.
const tickEvery = 256

// Run visits the states, nearest first. It returns a shortest run that goes wrong at some moment, or nil if there is none.
func (s *Search) Run() (*Witness, error) {
	c := s.cursor
	for ; s.expanded < c.states.count; s.expanded++ {
		if s.expanded == s.levelEnd {
			s.depth++
			s.levelEnd = c.states.count
		}
		if err := s.checkLimits(); err != nil {
			return nil, err
		}
		if witness, err := s.check(s.expanded); witness != nil || err != nil {
			return witness, err
		}
		found := c.states.count
		failed, err := s.expand()
		for range c.states.count - found {
			s.addParent(s.expanded)
		}
		if err != nil {
			return nil, err
		}
		if failed != nil {
			return s.shortestWith(*failed), nil
		}
	}
	return nil, nil
}

// expand adds the states that follow the present one. It returns a step that fails, if there is one.
func (s *Search) expand() (failed *Step, err error) {
	c := s.cursor
	if c.hasShortcuts {
		earliest := c.shortcuts.follow(c.states)
		s.mayCycle = s.mayCycle || earliest <= s.expanded
		s.hasDue = s.hasDue || !c.isIdle
		return nil, nil
	}
	edges, err := c.expand()
	for _, e := range edges {
		if e.failed() {
			return new(c.step(e)), nil
		}
		s.mayCycle = s.mayCycle || e.to <= s.expanded && e.role != order.Fault
		s.hasDue = s.hasDue || e.role == order.Due || e.role == order.Hasty
	}
	if s.expanded == s.opening && len(edges) == 1 && edges[0].isNew && c.moves[0].Kind == order.Step && c.moves[0].Action.Kind == order.Held {
		s.opening++
		s.hasDue = false
	}
	return nil, err
}

func (s *Search) checkLimits() error {
	if int(s.cursor.states.count-s.opening) > s.limits.States {
		return ErrStates
	}
	if s.expanded%tickEvery != 0 {
		return nil
	}
	progress := s.Progress()
	s.limits.Tick(progress)
	if progress.Bytes > s.limits.Bytes {
		return ErrMemory
	}
	return nil
}

// check goes to a state, and returns a witness if the state is wrong in itself.
func (s *Search) check(state uint32) (*Witness, error) {
	c := s.cursor
	c.goTo(state)
	// As in any run, invariants are first checked after a move.
	if c.judgement.Failed && state > 0 {
		return &Witness{Steps: s.pathTo(state)}, nil
	}
	if !c.hasEnded() || c.judgement.RestsWell && c.owed == 0 {
		return nil, nil
	}
	fails, err := c.system.FailsAtRest(c.position())
	if err != nil || !fails && c.owed == 0 {
		return nil, err
	}
	return &Witness{Steps: s.pathTo(state), Rests: true}, nil
}

// shortestWith returns the run that ends with a failed step from the present state, unless another state as near is wrong in itself.
func (s *Search) shortestWith(last Step) *Witness {
	for state := s.expanded + 1; state < s.levelEnd; state++ {
		if witness, _ := s.check(state); witness != nil {
			return witness
		}
	}
	return &Witness{Steps: append(s.pathTo(s.expanded), last)}
}

// edgesOf goes to a state that has been expanded before, so that the system need not be asked again.
func (s *Search) edgesOf(state uint32) []edge {
	s.cursor.keepsVoid = true
	s.cursor.goTo(state)
	edges, _ := s.cursor.expand()
	return edges
}

// pathTo returns a shortest run to a state.
func (s *Search) pathTo(state uint32) []Step {
	var steps []Step
	for state != 0 {
		parent := s.parents[state>>chunkBits][state%chunkSize]
		edges := s.edgesOf(parent)
		i := slices.IndexFunc(edges, func(e edge) bool { return !e.failed() && e.to == state })
		steps = append(steps, s.cursor.step(edges[i]))
		state = parent
	}
	slices.Reverse(steps)
	return steps
}

// Walk is a run through the states of a search.
type Walk struct {
	// Judgements has that of the state after each of the Outcomes.
	Outcomes   []*Outcome
	Judgements []Judgement
	// HasEnded is set if nothing more need happen at its end.
	HasEnded bool
}

// Walk returns a random run of up to so many moves. All states must have been expanded.
func (s *Search) Walk(random *rand.Rand, moves int) (walk Walk) {
	edges := s.edgesOf(0)
	for ; moves > 0 && len(edges) > 0; moves-- {
		e := edges[random.IntN(len(edges))]
		edges = s.edgesOf(e.to)
		if e.outcome != nil {
			walk.Outcomes = append(walk.Outcomes, e.outcome)
			walk.Judgements = append(walk.Judgements, s.cursor.judgement)
		}
	}
	walk.HasEnded = s.cursor.hasEnded()
	return walk
}
