package sim

import (
	"errors"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/memory"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/search"
)

// method says how a search goes about a scenario. It starts with every short cut,
// and starts again without one as soon as the scenario does something that rules it out.
type method struct {
	// splits makes each machine a part of its own. No step may then touch another machine's data.
	splits bool
	// restores gets to a state by putting its data back into one World. Otherwise a new World replays a run.
	restores bool
	// sendsLate is for the order.State.
	sendsLate bool
	sight     sight
	// givesTimes lets hooks read the clock, at one of the times that each replay could have. It is for a search that proves nothing.
	givesTimes bool
}

// sight is how much of a state a search reads. With less than all, it can find failures, but it proves nothing.
type sight uint8

const (
	seesAll sight = iota
	// seesUnguarded leaves out what treatWarily does, and seesOutline all that readOutline does.
	seesUnguarded
	seesOutline
)

// These errors rule out a short cut.
var (
	errSharesData     = errors.New("the machines share data")
	errCannotRestore  = errors.New("the state cannot be restored")
	errCannotSendLate = errors.New("a machine has refused a late message")
)

// hiddenError says why a search cannot be sure that it sees the whole state.
type hiddenError string

func (e hiddenError) Error() string { return string(e) }

const (
	errReadsClock = hiddenError("a hook or a check reads the clock, and a proof has no definite times")
	errReadsStats = hiddenError("a hook or a check reads the dispatcher's Stats, which a proof does not keep")
)

// system lets a search run a scenario's hooks, for one set of the scenario's own choices. It implements search.System and host.
type system struct {
	explorer *explorer
	method   method
	budget   *budget
	limits   search.Limits
	setup    *choices
	catalog  *catalog
	reader   *memory.Reader
	start    search.Start

	// world is the one that is restored. Otherwise it is only the first.
	world *World
	// members and settings count those that world had after setting up.
	members, settings int
	parts             []partStates
	// changed is for loadChanged.
	changed []int
	// choices answers World.Choose, and is nil while a scenario is setting up.
	choices *choices
	// ways is what choices points to during a call of Outcomes.
	ways choices
	// time is that of the present action, if the method gives times.
	time    time.Duration
	serials int
	bytes   int
	// isAnyRestless is set once a local state has had jobs, or has not been known to rest well.
	isAnyRestless bool
	// ledger notes which parts point to which objects, if there are several.
	ledger memory.Ledger
	// judged counts the calls of Judge, and checksWrite is set once a check has changed the data of one of several parts.
	judged      int
	checksWrite bool
	// isInexact is set if anything has been hidden from a search with less than all sight.
	isInexact bool
}

// partStates has the local states of one part.
type partStates struct {
	numbers map[memory.Fingerprint]uint32
	locals  []localState
	// judgements has one for each local state. It leaves out the checks and the goals if the part is one of several.
	judgements []search.Judgement
	// loaded is the one that the World is in, or unloaded.
	loaded uint32
	// restored is the snapshot that the World has exactly, down to its addresses. It is nil after a step.
	restored memory.Snapshot
	// base is the snapshot from which the latest action began. The next snapshot shares what it can with it.
	base memory.Snapshot
}

const unloaded = ^uint32(0)

type localState struct {
	fingerprint memory.Fingerprint
	snapshot    memory.Snapshot
	jobs        []order.Action
}

func newSystem(e *explorer, m method, b *budget, limits search.Limits, setup *choices) *system {
	s := &system{explorer: e, method: m, budget: b, limits: limits, isInexact: m.givesTimes, setup: setup, catalog: &catalog{reader: e.payloadReader, isShared: true}}
	s.reader = memory.NewReader(treatWarily)
	if m.sight == seesAll {
		s.reader = memory.NewReader(treatFully)
	}
	return s
}

// open sets up the first World. The caller must call close, even after an error.
func (s *system) open() error {
	s.findStaticFunctions()
	w, effects := s.newWorld()
	s.world = w
	s.members = len(w.members.all)
	s.settings = w.settings()
	s.start = search.Start{Parts: 1, Effects: slices.Clone(effects), Owed: w.checker.owedAtStart, SendsLate: s.method.sendsLate, NeedsHistory: !s.method.restores}
	s.start.SeesAll = s.method.sight == seesAll
	if w.hasEnvironment {
		return hiddenError("a machine runs in an Environment, whose data is out of reach")
	}
	if s.method.splits {
		isBounded := func(p pool) bool { return p.workers < unlimited }
		if s.members < 2 || w.data.trustsClosures || len(w.data.calls.items) > 0 || slices.ContainsFunc(w.jobs.pools, isBounded) {
			return errSharesData
		}
		s.start.Parts = s.members
	}
	w.checker.noteGoals()
	s.parts = make([]partStates, s.start.Parts)
	s.changed = make([]int, s.start.Parts)
	for part := range s.parts {
		s.parts[part].numbers = map[memory.Fingerprint]uint32{}
		if _, err := s.capture(w, part); err != nil {
			return err
		}
	}
	return nil
}

func (s *system) close() {
	if s.world != nil {
		s.world.close()
	}
}

// findStaticFunctions notes the function values in a spare World. One that the next World has too holds no data of a run.
func (s *system) findStaticFunctions() {
	if s.method.sight == seesOutline {
		return
	}
	w, _ := s.newWorld()
	defer w.close()
	if w.hasEnvironment {
		return
	}
	s.prepareReader(w)
	w.readAll(s.reader)
	s.reader.Static = map[memory.Address]bool{}
	for _, function := range s.reader.Closures {
		s.reader.Static[function] = true
	}
}

func (s *system) newWorld() (*World, []order.Effect) {
	w := newWorld(s, s.catalog, s.explorer.coverage, s.explorer.watchdog)
	s.choices = nil
	s.time = 0
	s.setup.rewind()
	isSetUp := false
	defer func() {
		if !isSetUp {
			w.close()
		}
	}()
	effects := w.setUp(s.explorer.scenario)
	isSetUp = true
	s.choices = new(choices)
	s.budget.spendOnSetUp(len(effects))
	s.trustClosures(w)
	return w, effects
}

// trustClosures numbers the closures that a scenario has made, if it has called Track. Then they can be told apart, here and in other Worlds.
func (s *system) trustClosures(w *World) {
	if !w.data.trustsClosures || len(s.reader.Static) == 0 {
		return
	}
	s.prepareReader(w)
	w.readAll(s.reader)
	w.data.trusted = map[memory.Address]int{}
	for _, closure := range s.reader.Closures {
		if w.data.trusted[closure] == 0 {
			w.data.trusted[closure] = len(w.data.trusted) + 1
		}
	}
}

func (s *system) choose(n int) int {
	if s.choices == nil {
		return s.setup.choose(n)
	}
	return s.choices.choose(n)
}

func (s *system) now() time.Duration { return s.time }

func (*system) backlog() (queued, timers int) { return 0, 0 }

// checkQuestions returns an error once a World has asked for something that the search has no right answer to.
func (s *system) checkQuestions(w *World) error {
	switch {
	case w.readsStats:
		return errReadsStats
	case w.readsClock && !s.method.givesTimes:
		return errReadsClock
	}
	return nil
}

func (s *system) Start() search.Start { return s.start }

func (s *system) Bytes() int { return s.bytes + 300*len(s.catalog.entries) }

func (s *system) Jobs(part int, local uint32) []order.Action { return s.parts[part].locals[local].jobs }

// manyOutcomes is the number of outcomes of one step from which the limits are checked for each.
const manyOutcomes = 256

func (s *system) Outcomes(at search.Position, part int, action order.Action) (outcomes []search.Outcome, err error) {
	ways := &s.ways
	ways.follow(nil)
	for more := true; more && err == nil; more = ways.advance() {
		err = s.visit(at, part, func(w *World) error {
			s.serials++
			outcome := search.Outcome{Action: action, Serial: s.serials}
			effects, isPossible := s.perform(w, &outcome, ways)
			if !isPossible {
				return s.differs(w)
			}
			outcome.Effects = append(outcome.Effects, effects...)
			outcome.Choices = append(outcome.Choices, ways.taken...)
			err := s.conclude(w, part, &outcome)
			outcomes = append(outcomes, outcome)
			return err
		})
		// One step can have more outcomes than a whole search may have states.
		if len(outcomes) > max(s.limits.States, manyOutcomes) {
			return nil, search.ErrStates
		}
		if len(outcomes) > manyOutcomes && s.Bytes()+200*len(outcomes) > s.limits.Bytes {
			return nil, search.ErrMemory
		}
	}
	return outcomes, err
}

// perform runs an outcome's action, and the checks that follow each.
func (s *system) perform(w *World, o *search.Outcome, ways *choices) (effects []order.Effect, isPossible bool) {
	a := o.Action
	if a.Kind >= order.RunJob && !slices.Contains(w.jobs.appendActions(nil, w.members.all[a.Machine:a.Machine+1]), a) {
		return nil, false
	}
	s.budget.spend(1)
	ways.rewind()
	s.choices = ways
	w.cause = o.Serial
	w.trace.lines = w.trace.lines[:0]
	settings := w.settings()
	effects = w.do(a)
	if w.settings() != settings {
		w.data.causes = append(w.data.causes, o.Serial)
	}
	if (!s.method.splits || w != s.world) && s.checkQuestions(w) == nil {
		w.checker.checkInvariants()
		w.checker.noteGoals()
	}
	return effects, true
}

// conclude finds the local state that an action has led to, and makes sure that the method still holds.
func (s *system) conclude(w *World, part int, o *search.Outcome) (err error) {
	p := &s.parts[part]
	if err := s.checkQuestions(w); err != nil {
		return err
	}
	switch {
	case w.refusedLate:
		return errCannotSendLate
	case w.failed():
		p.unload()
	case p.isUntouched() && s.hasSameRoots(w):
		o.Next = p.loaded // Many steps ignore their events, and this is far quicker than a fingerprint.
	default:
		p.unload()
		o.Next, err = s.capture(w, part)
	}
	o.Failed = w.failed()
	w.checker.problem = nil
	if err != nil || !s.method.splits {
		return err
	}
	// Other machines can also notice that one is being detached.
	if s.ledger.Note(part, p.base) || s.hasChangedParts(part) || w.controls.Refusal(w.members.all[part].ref) != nil {
		return errSharesData
	}
	return nil
}

// hasChangedParts reports whether any part but one differs from the local state that was loaded.
func (s *system) hasChangedParts(except int) bool {
	for part := range s.parts {
		p := &s.parts[part]
		if part != except && !p.isUntouched() && s.read(s.world, part) != p.locals[p.loaded].fingerprint {
			return true
		}
	}
	return false
}

// A check that writes data needs all machines in one part. Looking for that after every state would take a fifth of the time.
const (
	firstJudgedStates = 4096
	laterJudgedStates = 64
	noPart            = -1
)

func (s *system) Judge(locals []uint32) search.Judgement {
	if !s.method.splits {
		return s.parts[0].judgements[locals[0]]
	}
	c := &s.world.checker
	j := search.Judgement{MayRest: true, RestsWell: true}
	for part := 0; s.isAnyRestless && part < len(locals); part++ {
		own := s.parts[part].judgements[locals[part]]
		j.MayRest = j.MayRest && own.MayRest
		j.RestsWell = j.RestsWell && own.RestsWell
		j.HasJobs = j.HasJobs || own.HasJobs
	}
	if len(c.invariants) > 0 || len(c.goals) > 0 {
		s.loadChanged(locals)
		c.checkInvariants()
		j.Raised, j.Met = c.judgeGoals()
		j.Failed = c.problem != nil
		c.problem = nil
		s.judged++
		if s.judged <= firstJudgedStates || s.judged%laterJudgedStates == 0 {
			s.checksWrite = s.checksWrite || s.hasChangedParts(noPart)
		}
	}
	return j
}

func (s *system) FailsAtRest(at search.Position) (fails bool, err error) {
	err = s.visit(at, 0, func(w *World) error {
		s.budget.spend(1)
		w.checkRest()
		fails = w.failed()
		w.checker.problem = nil
		if s.method.splits && s.hasChangedParts(noPart) {
			return errSharesData
		}
		return s.checkQuestions(w)
	})
	if !s.method.splits {
		s.parts[0].unload() // A check may have changed what is tracked.
		s.parts[0].judgements[at.Locals[0]].RestsWell = !fails
	}
	return fails, err
}
