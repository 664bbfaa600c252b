package random

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// stepInfo is what a hook can ask for.
type stepInfo struct {
	message
	from, to string
	// restored is set for the jobs of a machine from Restore, which no step has started.
	restored bool
}

// noStep is what a duration hook sees outside a step.
var noStep = stepInfo{message: message{event: always}}

func (info stepInfo) fail(cause, hook string) *failure {
	return &failure{cause: cause, state: info.from, kind: info.name, hook: hook}
}

// arc is a rule with its outcome chosen.
type arc struct {
	*rule
	source  *state
	outcome string
	target  target
}

func (a arc) transition() transition { return transitionOf(a.holder, a.source, a.target) }

// stepResult says what a step did. verb is "" if it failed.
type stepResult struct {
	verb, from, to string
	arcs           []arc
}

// step handles one event, or the always rules, as "A step" in docs/api.md says.
func (in *interpreter) step(m message) (stepResult, *failure) {
	info := stepInfo{message: m, from: in.State()}
	did := stepResult{verb: "ignore", from: info.from, to: info.from}
	if m.run != nil && !in.takeResult(m) {
		return did, nil
	}
	rules, failed := in.decide(info)
	if failed != nil {
		return stepResult{}, failed
	}
	did.verb = verbOf(rules)
	if did.verb == "ignore" {
		m.run.finish()
	}
	if did.verb != "on" {
		return did, nil
	}
	queued := len(in.raised)
	did.arcs, failed = in.chooseArcs(rules, info)
	if failed == nil {
		did.to, failed = in.take(did.arcs, info)
	}
	if failed != nil {
		in.raised = in.raised[:queued]
		return stepResult{}, failed
	}
	return did, nil
}

// decide runs the guards, and returns the rules that win. A reject is a failure.
func (in *interpreter) decide(info stepInfo) ([]*rule, *failure) {
	s := search{active: in.active, event: info.event, seen: in.seen, applies: func(r *rule) (bool, *failure) { return in.applies(r, info) }}
	rules, failed := s.decide(in.root)
	if failed == nil && verbOf(rules) == "reject" {
		failed = info.fail("rejected", "")
		failed.reason = rules[0].reason
		in.seen.noteReject(rules[0])
	}
	return rules, failed
}

func (in *interpreter) applies(r *rule, info stepInfo) (bool, *failure) {
	for _, c := range r.conditions {
		holds := in.active[c.in]
		if c.guard != nil {
			var err error
			holds, err = in.w.Guard(c.guard.name, in.arguments(c.guard, info)...)
			if err != nil {
				in.seen.note("guard fails")
				return false, info.fail("hook", c.guard.name)
			}
		}
		if holds == c.not {
			return false, nil
		}
	}
	in.seen.noteConditions(r)
	return true, nil
}

// chooseArcs drops each rule that could leave a state that an earlier one leaves, and runs the hooks of the others.
func (in *interpreter) chooseArcs(rules []*rule, info stepInfo) (arcs []arc, failed *failure) {
	claimed := stateSet{}
	for _, r := range rules {
		a := arc{rule: r, source: in.active.sourceBelow(r.holder)}
		mayLeave := stateSet{}
		for _, t := range r.targets {
			maps.Copy(mayLeave, transitionOf(r.holder, a.source, t).exitSet(in.active))
		}
		if slices.ContainsFunc(in.states, func(s *state) bool { return mayLeave[s] && claimed[s] }) {
			in.seen.note("conflict")
			continue
		}
		a.outcome, a.target, failed = in.chooseOutcome(r, info)
		if failed != nil {
			return nil, failed
		}
		maps.Copy(claimed, a.transition().exitSet(in.active))
		arcs = append(arcs, a)
	}
	return arcs, nil
}

func (in *interpreter) chooseOutcome(r *rule, info stepInfo) (outcome string, t target, failed *failure) {
	if r.call == nil {
		return "", r.targets[0], nil
	}
	choice, err := in.w.Hook(r.call.name, len(r.call.outcomes), in.arguments(r.call, info)...)
	switch {
	case err != nil:
		in.seen.note("arc's hook fails")
		return "", target{}, info.fail("hook", r.call.name)
	case r.call.outcomes == nil:
		return "", r.targets[0], nil
	case choice < 1 || choice > len(r.call.outcomes):
		in.seen.note("bad outcome")
		return "", target{}, info.fail("outcome", r.call.name)
	}
	outcome = r.call.outcomes[choice-1]
	t = r.targets[choice-1]
	if t.keyword == "reject" {
		in.seen.note("reject outcome")
		failed = info.fail("rejected", r.call.name)
		failed.outcome = outcome
	}
	return outcome, t, failed
}

// take runs the rest of a step, from its before hooks to its observers, and returns the new state.
func (in *interpreter) take(arcs []arc, info stepInfo) (to string, failed *failure) {
	var transitions []transition
	around := stateSet{}
	for _, a := range arcs {
		transitions = append(transitions, a.transition())
		for _, s := range a.source.lineage() {
			around[s] = true
		}
	}
	c := changeOf(transitions, in.active, in.history)
	info.to = in.nameOf(c.next)
	for _, phase := range []struct {
		at     moment
		states stateSet
	}{{beforeExit, c.left}, {beforeEnter, c.entered}, {beforeEach, around}} {
		if failed := in.runHooks(phase.at, phase.states, info); failed != nil {
			return "", failed
		}
	}
	in.noteArcs(arcs, c)
	info.run.finish()
	in.arcsTaken++
	in.alwaysDue = true
	in.complete(func() {
		in.move(c, info)
		if in.w.Observed {
			in.noteVisits(arcs[0].source, c)
			if in.describesSources() {
				in.w.Note("arcs %s", in.describeArcs(arcs, info.event))
			}
			in.w.Visit("observer", info.from, info.String(), outcomeOf(arcs), info.to)
		}
	})
	return info.to, nil
}

// move leaves and enters states. Even if a hook panics, the machine ends in the new state, with its timers and jobs.
func (in *interpreter) move(c change, info stepInfo) {
	wasLive := in.live()
	if len(c.left) > 0 {
		in.due = slices.Clone(in.deferred)
	}
	defer func() {
		in.active = c.next
		in.history = c.history
		ended := maps.Clone(wasLive)
		begun := in.live()
		for s := range wasLive {
			if begun[s] && !c.left[s] {
				delete(ended, s)
				delete(begun, s)
			}
		}
		in.stopTimers(ended)
		in.endJobs(ended, c.left)
		in.startTimers(begun, info)
		in.addJobs(c.entered, info)
		in.startJobs()
	}()
	in.runHooks(onExit, c.left, info)
	in.active = c.next
	in.runHooks(onEnter, c.entered, info)
}

// start enters the initial states. Their timers have been running since RunTimers.
func (in *interpreter) start() *failure {
	info := stepInfo{message: message{event: always}, to: in.State()}
	if failed := in.runHooks(beforeEnter, in.active, info); failed != nil {
		in.seen.note("start refused")
		return failed
	}
	in.started = true
	in.alwaysDue = true
	in.addJobs(in.active, info)
	defer in.startJobs()
	in.complete(func() { in.runHooks(onEnter, in.active, info) })
	return nil
}

// runHooks runs the hooks that some states have for a moment. Only before hooks can fail.
func (in *interpreter) runHooks(at moment, states stateSet, info stepInfo) *failure {
	ordered := in.ordered(states)
	if at == beforeExit || at == onExit {
		slices.Reverse(ordered)
	}
	for _, s := range ordered {
		for _, c := range s.calls[at] {
			if c.role == stateHook {
				in.w.Visit(c.name, in.arguments(c, info)...)
				continue
			}
			if _, err := in.w.Hook(c.name, 0, in.arguments(c, info)...); err != nil {
				in.seen.note(string(at) + " fails")
				return info.fail("hook", c.name)
			}
		}
	}
	return nil
}

func (in *interpreter) arguments(c *call, info stepInfo) (args []string) {
	for _, p := range c.args {
		in.seen.noteArgument(c.role, p)
		switch {
		case p.goType == eventType:
			args = append(args, info.String())
		case p.goType == stateType && p.name == "from":
			args = append(args, info.from)
		case p.goType == stateType:
			args = append(args, info.to)
		default:
			args = append(args, info.values[slices.Index(info.params, p)])
		}
	}
	return args
}

func outcomeOf(arcs []arc) string {
	var outcomes []string
	for _, a := range arcs {
		if a.outcome != "" {
			outcomes = append(outcomes, a.outcome)
		}
	}
	return strings.Join(outcomes, "+")
}

func (in *interpreter) describeArcs(arcs []arc, e *event) string {
	return join(arcs, " ", func(a arc) string {
		from := in.configurationAt(a.source)
		to := changeOf([]transition{a.transition()}, from, histories{}).next
		fields := []string{in.nameOf(from), e.name, "", a.outcome, in.nameOf(to)}
		if a.call != nil {
			fields[2] = a.call.name
		}
		if in.describesSources() {
			fields = append(fields, a.source.stored, join(a.conditions, ", ", condition.String))
		}
		return fmt.Sprintf("%q", fields)
	})
}

// describesSources reports whether the machine is sure to have Arc.Source, Arc.Guard and StepArcs.
func (s *spec) describesSources() bool {
	return s.hasRegions() || s.root.names(always) || s.hasRule(func(r *rule) bool { return r.conditions != nil })
}

// visitNames returns the names to ask StaysIn about: an unknown one, the machine's and each state's.
// Stores ask that only of plain machines.
func (s *spec) visitNames() []string {
	if !s.features.isPlain() {
		return nil
	}
	names := []string{"no such state"}
	for _, st := range s.states {
		names = append(names, st.stored)
	}
	return names
}

// noteVisits logs which visits went on through the arc that has just led away from a leaf.
func (in *interpreter) noteVisits(from *state, c change) {
	for _, name := range in.visitNames() {
		i := slices.IndexFunc(from.lineage(), func(s *state) bool { return s.stored == name })
		leftNothing := len(c.left) == 0
		touchesFinal := from.final || in.active.sourceBelow(in.root).final
		stays := leftNothing || i >= 0 && !c.left[from.lineage()[i]] && !touchesFinal
		known := leftNothing || touchesFinal || i >= 0
		in.w.Note("stays in %q: %t, known: %t", name, stays, known)
	}
}
