package random

import (
	"slices"
	"strings"
)

// coverage counts how often the interpreter has met each case.
type coverage map[string]int

// requiredCases must all occur, or the walks prove too little.
var requiredCases = []string{
	"plain machine", "Start", "start by Fire", "start refused", "Can refuses", "RaisedError", "internal event",
	"arc's hook fails", "bad outcome", "reject outcome", "before exit fails", "before enter fails", "before each fails",
	"guard fails", "guarded on", "guarded ignore", "guarded reject", "guarded defer", "not", "in", "reason", "otherwise reject in a region",
	"always", "always with outcomes", "always fails",
	"deferred, then on", "deferred, then ignore", "deferred, then defer", "deferred, then fails",
	"history recalled", "deep history recalled", "history of a parallel state", "history's else", "history's default",
	"initial history", "deep initial", "reenter", "reenter S", "A + B", "root left",
	"parallel machine", "nested parallel state", "several arcs", "conflict", "arc of a parallel state", "final state in a region",
	"otherwise reject gives way to a parallel state", "first region beats a parallel state's reject", "later region beats a parallel state's reject",
	"job's result taken", "job's result deferred", "late result discarded", "result discarded after re-entry", "deferred result discarded",
	"duration hook", "duration hook gets from", "duration hook gets event", "days", "time-out in a region",
	"snapshot refused", "snapshot before the start", "snapshot with deferred events", "snapshot with history", "snapshot with a job's arguments",
	"arc's hook gets from", "arc's hook gets event", "arc's hook gets a payload", "arc's hook gets a parameter that hides the step",
	"guard gets from", "guard gets event", "guard gets a payload", "guard gets a parameter that hides the step",
	"state's hook gets from", "state's hook gets event", "state's hook gets to", "state's hook gets a payload", "state's hook gets a parameter that hides the step",
	"before hook gets from", "before hook gets event", "before hook gets to", "before hook gets a payload", "before hook gets a parameter that hides the step",
	"job gets from", "job gets event", "job gets to", "job gets a payload", "job gets a parameter that hides the step",
}

// missing returns the required cases that have not been met. Each feature must also be met alone.
func (c coverage) missing() (names []string) {
	required := slices.Clone(requiredCases)
	for _, f := range allFeatures {
		required = append(required, "only "+string(f))
	}
	for _, name := range required {
		if !c.has(name) {
			names = append(names, name)
		}
	}
	return names
}

func (c coverage) has(name string) bool { return c[name] > 0 }

func (c coverage) add(other coverage) {
	for name, count := range other {
		c[name] += count
	}
}

func (c coverage) note(name string) { c[name]++ }

func (c coverage) noteIf(happened bool, name string) {
	if happened {
		c.note(name)
	}
}

func (c coverage) noteFeatures(used features) {
	c.noteIf(len(used) == 0, "plain machine")
	for f := range used {
		c.noteIf(len(used) == 1, "only "+string(f))
	}
}

func (c coverage) noteReject(r *rule) {
	c.noteIf(r.reason != "", "reason")
	c.noteIf(r == r.holder.otherwise && regionOf(r.holder) != nil, "otherwise reject in a region")
}

// noteInnerRules counts the rules inside st that keep its own from being tried.
func (c coverage) noteInnerRules(st *state, e *event, found []*rule) {
	rejects := slices.ContainsFunc(st.rulesFor(e), func(r *rule) bool { return r.verb == "reject" && r.conditions == nil })
	if !st.parallel || len(found) != 1 || found[0].verb == "reject" || !rejects {
		return
	}
	c.noteIf(st.children[0].holds(found[0].holder), "first region beats a parallel state's reject")
	c.noteIf(!st.children[0].holds(found[0].holder), "later region beats a parallel state's reject")
}

// noteConditions counts a guarded rule that applies.
func (c coverage) noteConditions(r *rule) {
	c.note("guarded " + r.verb)
	for _, condition := range r.conditions {
		c.noteIf(condition.not, "not")
		c.noteIf(condition.in != nil, "in")
	}
}

var roleNames = map[role]string{
	arcHook: "arc's hook", stateHook: "state's hook", beforeHook: "before hook", guardHook: "guard", durationHook: "duration hook", jobHook: "job",
}

func (c coverage) noteArgument(r role, p param) {
	what := "a payload"
	switch {
	case p.goType == stateType || p.goType == eventType:
		what = p.name
	case slices.Contains(stepNames, p.name):
		what = "a parameter that hides the step"
	}
	c.note(roleNames[r] + " gets " + what)
}

func (c coverage) noteTimeout(s *state, t timeout) {
	c.noteIf(t.ask != nil, "duration hook")
	c.noteIf(strings.HasSuffix(t.text, "d"), "days")
	c.noteIf(regionOf(s) != nil, "time-out in a region")
}

// noteArcs counts a step that nothing has refused.
func (in *interpreter) noteArcs(arcs []arc, did change) {
	c := in.seen
	c.note("steps that took an arc")
	c.noteIf(len(arcs) > 1, "several arcs")
	c.noteIf(in.root.parallel, "parallel machine")
	c.noteIf(did.left[in.root], "root left")
	for _, a := range arcs {
		c.noteIf(a.events[0] == always, "always"+when(a.outcome != "", " with outcomes"))
		c.noteIf(a.target.keyword == "reenter", "reenter"+when(a.target.places != nil, " S"))
		c.noteIf(len(a.target.places) > 1, "A + B")
		c.noteIf(a.source.parallel, "arc of a parallel state")
		a.transition().entrySet(func(p place) []place {
			c.noteHistory(p, did.history[p.state] != nil)
			return did.history.recall(p)
		})
	}
	for s := range did.entered {
		c.noteIf(s.parallel && regionOf(s) != nil, "nested parallel state")
		c.noteIf(s.final && regionOf(s) != nil, "final state in a region")
		c.noteIf(s.initial.state != nil && s.initial.container() != s && did.entered[s.initial.state], "deep initial")
	}
}

func (c coverage) noteHistory(p place, recorded bool) {
	c.noteIf(recorded, p.history+" recalled")
	c.noteIf(recorded && p.state.parallel, "history of a parallel state")
	c.noteIf(recorded && p == p.state.initial, "initial history")
	c.noteIf(!recorded && p.fallback != nil, "history's else")
	c.noteIf(!recorded && p.fallback == nil, "history's default")
}
