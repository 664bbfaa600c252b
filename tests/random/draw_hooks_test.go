package random

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"
)

// drawScopes gives the states their own hooks, time-outs and jobs.
func (d *drawer) drawScopes() {
	hooked := d.chance(70) || d.features[withArguments] || d.features[withBulk]
	var busy []*state
	for _, s := range d.states {
		s.calls = map[moment][]*call{}
		if d.chance(80) && (d.timed || hooked || d.features[withJobs] || d.features[withBefore]) {
			d.avoidSelfTargets(s)
			busy = append(busy, s)
		}
	}
	// The arcs are settled, so it is known which events can set off each hook.
	causes := d.causes()
	for _, s := range busy {
		if hooked && s != d.root {
			d.drawStateCalls(s, onEnter, stateHook, causes)
			d.drawStateCalls(s, onExit, stateHook, causes)
		}
		if d.timed {
			d.drawTimeouts(s)
		}
		d.drawJobs(s, causes[occasion{s, onEnter}])
		if d.uses(withBefore, 60) {
			d.drawStateCalls(s, beforeEach, beforeHook, causes)
		}
		if s != d.root && d.uses(withBefore, 75) {
			d.drawStateCalls(s, beforeEnter, beforeHook, causes)
			d.drawStateCalls(s, beforeExit, beforeHook, causes)
		}
	}
}

func (d *drawer) drawStateCalls(s *state, at moment, r role, causes map[occasion]cause) {
	// Long runs of a parent's hooks are generated in another way than short ones.
	more := pick(d, []int{35, 35, 35, 70})
	if !s.isLeaf() && d.chance(20) {
		more = 88
	}
	for len(s.calls[at]) < 10 && d.chance(more) {
		c := d.drawStateCall(hook{role: r}, causes[occasion{s, at}])
		if !slices.ContainsFunc(s.calls[at], func(other *call) bool { return other.hook == c.hook }) {
			s.calls[at] = append(s.calls[at], c)
		}
	}
}

func (d *drawer) drawTimeouts(s *state) {
	for _, e := range d.events {
		for e.params == nil && len(s.timeouts) < 6 && !d.mayReject(s, e) && d.chance(30) {
			n := d.between(1, 90)
			t := timeout{text: fmt.Sprint(n, "s"), length: time.Duration(n) * time.Second, event: e}
			switch {
			case d.chance(40):
				t = timeout{ask: d.drawDurationCall(), event: e}
			case n%2 == 0:
				t = timeout{text: fmt.Sprint(n, "d"), length: time.Duration(n) * 24 * time.Hour, event: e}
			}
			s.timeouts = append(s.timeouts, t)
		}
	}
}

func (d *drawer) drawDurationCall() *call {
	if !d.uses(withArguments, 75) {
		return d.call(hook{role: durationHook}, nil, true)
	}
	// No parameter hides the step from a duration hook.
	return d.call(hook{role: durationHook}, d.drawArguments(cause{}, stepNames[:2]), false)
}

func (d *drawer) drawJobs(s *state, starts cause) {
	for _, e := range d.events {
		if slices.Contains(e.params, param{"failure", "error"}) && d.chance(45) {
			s.jobs = append(s.jobs, job{d.drawStateCall(hook{role: jobHook, result: e}, starts), e})
		}
	}
}

// mayReject reports whether e might be rejected while the time-outs of s run.
func (d *drawer) mayReject(s *state, e *event) bool {
	return !e.welcome && slices.ContainsFunc(d.leaves(), func(leaf *state) bool {
		rules, decided := leaf.inheritedRules(e)
		if !decided && leaf.otherwise != nil {
			rules = append(rules, leaf.otherwise)
		}
		suspended := s.holds(leaf) && !slices.Contains(leaf.inherited(), s)
		return leaf.coexists(s) && !suspended && withVerb(rules, "reject") != nil
	})
}

// drawRuleCall draws a guard, or an arc's hook.
func (d *drawer) drawRuleCall(r role, events []*event) *call {
	if len(events) == 1 && d.chance(40) {
		return d.call(hook{role: r}, events[0].params, true)
	}
	return d.call(hook{role: r}, d.drawArguments(cause{events, events}, stepNames[:2]), false)
}

func (d *drawer) drawStateCall(like hook, by cause) *call {
	if !d.uses(withArguments, 75) {
		return d.call(like, nil, true)
	}
	return d.call(like, d.drawArguments(by, stepNames), false)
}

// drawArguments picks among the parameters that all the causes share, and the parts of the step that those do not hide.
func (d *drawer) drawArguments(by cause, step []string) []param {
	var allowed []param
	if by.certain != nil {
		for _, p := range by.certain[0].params {
			if !slices.ContainsFunc(by.possible, func(e *event) bool { return !slices.Contains(e.params, p) }) {
				allowed = append(allowed, p)
			}
		}
	}
	for _, name := range step {
		has := func(e *event) bool {
			return slices.ContainsFunc(e.params, func(p param) bool { return p.name == name })
		}
		visible := !slices.ContainsFunc(by.possible, has) || slices.ContainsFunc(by.certain, func(e *event) bool { return !has(e) })
		switch {
		case !visible || !d.features[withArguments]:
		case name == "event":
			allowed = append(allowed, param{name, eventType})
		default:
			allowed = append(allowed, param{name, stateType})
		}
	}
	count := max(d.between(0, len(allowed)), d.between(0, len(allowed)))
	return rapid.Permutation(allowed).Draw(d.t, "args")[:count]
}

func (d *drawer) call(like hook, args []param, bare bool) *call {
	for _, p := range args {
		like.types = append(like.types, p.goType)
	}
	return &call{hook: d.hook(like), args: args, bare: bare}
}

// hook returns a new hook with the role, types and result of like, or often an earlier one that has them.
func (d *drawer) hook(like hook) *hook {
	fitting := slices.DeleteFunc(slices.Clone(d.hooks), func(h *hook) bool {
		return h.role != like.role || h.result != like.result || !slices.Equal(h.types, like.types)
	})
	if len(fitting) > 0 && d.chance(min(85, 30*len(fitting))) {
		return pick(d, fitting)
	}
	like.name = fmt.Sprint("H", len(d.hooks))
	if len(d.hooks) < len(d.hookNames) {
		like.name = d.hookNames[len(d.hooks)]
	}
	// The grammar expects these keywords where a guard's name can stand.
	if like.role == guardHook && (like.name == "in" || like.name == "not") {
		like.name += "Guard"
	}
	if like.role == arcHook && d.chance(50) {
		like.outcomes = d.names(d.between(1, 4))
	}
	d.hooks = append(d.hooks, &like)
	return &like
}
