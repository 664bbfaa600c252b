package sim

// This file is how a system recognises a local state, and how it gets a World back into one.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/memory"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/search"
)

func (s *system) prepareReader(w *World) {
	s.reader.Reset()
	s.reader.Handles = w.members.numbers
	s.reader.Excluded = w.data.excluded
	s.reader.Trusted = w.data.trusted
}

// read returns the fingerprint of a part.
func (s *system) read(w *World, part int) memory.Fingerprint {
	s.prepareReader(w)
	switch {
	case s.method.sight == seesOutline:
		w.readOutline(s.reader)
	case s.method.splits:
		w.readMachine(s.reader, w.members.all[part])
	default:
		w.readAll(s.reader)
	}
	s.budget.spendOnReading(s.reader.Size())
	return s.reader.Fingerprint()
}

// capture returns the number of the local state that a part is in, and adds that state if it is new.
func (s *system) capture(w *World, part int) (uint32, error) {
	fingerprint := s.read(w, part)
	if err := s.checkSight(w); err != nil {
		return 0, err
	}
	if s.method.restores && !s.canRestore(w) {
		return 0, errCannotRestore
	}
	p := &s.parts[part]
	number, isKnown := p.numbers[fingerprint]
	if !isKnown {
		number = uint32(len(p.locals))
		p.numbers[fingerprint] = number
		s.add(w, part, fingerprint)
	}
	p.loaded = number
	if !isKnown && s.method.splits && s.ledger.Note(part, p.locals[number].snapshot) {
		return 0, errSharesData
	}
	return number, nil
}

// add adds a local state. It must follow read.
func (s *system) add(w *World, part int, fingerprint memory.Fingerprint) {
	p := &s.parts[part]
	l := localState{fingerprint: fingerprint}
	j := search.Judgement{MayRest: true, RestsWell: len(w.checker.atRest) == 0 && len(w.members.all) > 0}
	s.bytes += 200
	if s.method.restores {
		var size int
		l.snapshot, size = s.reader.Save(p.base)
		s.bytes += size
	}
	machines := w.members.all
	if s.method.splits {
		machines = machines[part : part+1]
	} else {
		j.Raised, j.Met = w.checker.raised, w.checker.met
	}
	l.jobs = w.jobs.appendActions(nil, machines)
	j.HasJobs = len(l.jobs) > 0
	for _, m := range machines {
		j.MayRest = j.MayRest && w.checker.mayRest(m)
		j.RestsWell = j.RestsWell && j.MayRest && w.controls.Promises(m.ref) == 0
	}
	s.isAnyRestless = s.isAnyRestless || j.HasJobs || !j.RestsWell
	p.locals = append(p.locals, l)
	p.judgements = append(p.judgements, j)
}

// checkSight returns an error if the reader has met something that a proof would have to see.
func (s *system) checkSight(w *World) error {
	var hidden hiddenError
	switch r := s.reader; {
	case r.Hidden != "":
		hidden = hiddenError(r.Hidden + ", cannot be read; if it decides nothing, tag it `sim:\"-\"` or pass it to World.Exclude")
	case s.catalog.hidden != "":
		hidden = hiddenError("a message on the network has " + s.catalog.hidden + ", which cannot be read")
	case r.Closure != "" && w.data.trustsClosures:
		hidden = hiddenError(r.Closure + " holds a closure that was made during a run, whose variables cannot be seen; keep them in a struct instead")
	case r.Closure != "":
		hidden = hiddenError(r.Closure + " holds a closure, whose variables cannot be seen; pass those that change to World.Track, or call that with none")
	default:
		return nil
	}
	return s.blind(hidden)
}

// blind returns the error for something that is hidden. A search that proves nothing only takes note.
func (s *system) blind(hidden hiddenError) error {
	if s.method.sight == seesAll {
		return hidden
	}
	s.isInexact = true
	return nil
}

// canRestore must follow read. It reports whether a snapshot holds all of the state, which a coroutine's stack or
// a closure's variables are not. The closures of Do and MayCrash are taken on trust only after a call of Track.
func (s *system) canRestore(w *World) bool {
	if s.reader.HasChannels || !s.hasSameRoots(w) {
		return false
	}
	if len(w.data.calls.items) > 0 && !w.data.trustsClosures {
		return false
	}
	for _, m := range w.members.all {
		if m.restart != nil && !w.data.trustsClosures {
			return false
		}
		if slices.ContainsFunc(m.jobs, func(j *job) bool { return j.phase == jobIsPaused || !j.isDeclared() }) {
			return false
		}
	}
	return true
}

// hasSameRoots reports whether a World has only the machines and settings that it had after setting up.
func (s *system) hasSameRoots(w *World) bool {
	return len(w.members.all) == s.members && w.settings() == s.settings
}

// loadAll gives each part exactly the data of a snapshot, so that isUntouched can tell what a step changes.
func (s *system) loadAll(locals []uint32) {
	for part, local := range locals {
		if p := &s.parts[part]; p.loaded != local || p.restored == nil {
			p.load(local)
		}
	}
}

// loadChanged is enough for checks, which only read. It first lists the parts, since a branch for each would be hard to predict.
func (s *system) loadChanged(locals []uint32) {
	changed := s.changed[:len(locals)]
	count := 0
	for part, local := range locals {
		changed[count] = part
		if s.parts[part].loaded != local {
			count++
		}
	}
	for _, part := range changed[:count] {
		s.parts[part].load(locals[part])
	}
}

func (p *partStates) load(local uint32) {
	snapshot := p.locals[local].snapshot
	snapshot.Restore(p.restored)
	p.restored = snapshot
	p.loaded = local
}

// isUntouched reports whether the part is still exactly as it was restored.
func (p *partStates) isUntouched() bool { return p.restored != nil && p.restored.IsCurrent() }

func (p *partStates) unload() {
	p.loaded = unloaded
	p.restored = nil
}

// visit calls f with a World that is in a state.
func (s *system) visit(at search.Position, part int, f func(*World) error) error {
	if err := s.budget.check(); err != nil {
		return err
	}
	if s.checksWrite {
		return errSharesData
	}
	if s.method.restores {
		s.loadAll(at.Locals)
		s.parts[part].base = s.parts[part].locals[at.Locals[part]].snapshot
		return f(s.world)
	}
	history := at.History.Steps()
	var times []time.Duration
	if s.method.givesTimes {
		s.budget.spend(len(history))
		if times = timesOf(s.start.Effects, history); times == nil {
			return nil
		}
	}
	return s.replay(outcomesOf(history), times, func(*World, int) bool { return true }, f)
}

func outcomesOf(steps []search.Step) (outcomes []*search.Outcome) {
	for _, step := range steps {
		if step.Outcome != nil {
			outcomes = append(outcomes, step.Outcome)
		}
	}
	return outcomes
}

// replay performs actions in a new World, and then calls f. It stops at the first
// that does not have its recorded outcome or that agrees denies, so that hooks only ever see real runs. times is nil, or from timesOf.
func (s *system) replay(outcomes []*search.Outcome, times []time.Duration, agrees func(w *World, step int) bool, f func(*World) error) error {
	w, effects := s.newWorld()
	defer w.close()
	if !slices.Equal(effects, s.start.Effects) {
		return s.blind("the scenario has set up two different systems; look for a map's order, or state that outlives a run")
	}
	var ways choices
	for i, o := range outcomes {
		s.setTime(times, i)
		ways.follow(o.Choices)
		effects, isPossible := s.perform(w, o, &ways)
		isSame := isPossible && !w.failed() && ways.made == len(o.Choices) && slices.Equal(effects, o.Effects)
		if err := s.checkQuestions(w); err != nil {
			return err
		}
		if !isSame || !agrees(w, i) {
			return s.differs(w)
		}
	}
	s.setTime(times, len(outcomes))
	return f(w)
}

func (s *system) setTime(times []time.Duration, action int) {
	if times != nil {
		s.time = times[action]
	}
}

// forgottenAdvice follows the news that states which look equal are not.
const forgottenAdvice = "so something keeps data that cannot be seen; pass the variables of closures, checks and packages to World.Track, and exclude only what decides nothing"

// differs returns the error for an action that has not done what it did in a state with the same fingerprint.
func (s *system) differs(w *World) error {
	return s.blind(hiddenError(fmt.Sprintf("two states look equal, but behave differently at %q, %s", strings.Join(w.trace.describe(), "; "), forgottenAdvice)))
}
