package random

import "slices"

// search finds the rules that decide one event in one configuration.
type search struct {
	active stateSet
	event  *event
	// applies tests the conditions of a guarded rule.
	applies func(*rule) (bool, *failure)
	seen    coverage
	// tested has the conditions that have been tested for each source.
	tested map[*state][]string
	// The search ends as soon as a guard has failed or a reject rule applies.
	failed   *failure
	rejected *rule
}

// decide returns the rules that win: one reject, or else the arcs in the order of their regions, or else the defers.
// It returns none if the event is ignored.
func (s *search) decide(root *state) ([]*rule, *failure) {
	s.tested = map[*state][]string{}
	found, otherwise := s.inside(root)
	switch {
	case s.failed != nil:
		return nil, s.failed
	case s.rejected != nil:
		return []*rule{s.rejected}, nil
	case withVerb(otherwise, "reject") != nil:
		return withVerb(otherwise, "reject")[:1], nil
	case withVerb(found, "on") != nil:
		return withVerb(found, "on"), nil
	}
	return withVerb(found, "defer"), nil
}

// inside returns the rules that apply in st or inside it, and the otherwise rules that stand in where none does.
func (s *search) inside(st *state) (found, otherwise []*rule) {
	for _, child := range st.children {
		if s.active[child] && (!st.parallel || child.isAsked(s.event)) && !s.ended() {
			childFound, childOtherwise := s.inside(child)
			found = append(found, childFound...)
			otherwise = append(otherwise, childOtherwise...)
		}
	}
	if found != nil || s.ended() {
		s.seen.noteInnerRules(st, s.event, found)
		return found, otherwise
	}
	if r := s.ownRule(st); r != nil {
		if r.verb == "reject" {
			s.rejected = r
		}
		s.seen.noteIf(r.verb != "reject" && withVerb(otherwise, "reject") != nil && st.parallel, "otherwise reject gives way to a parallel state")
		return []*rule{r}, nil
	}
	if _, decided := st.inheritedRules(s.event); !decided && st.otherwise != nil && s.event != always {
		otherwise = append(otherwise, st.otherwise)
	}
	return nil, otherwise
}

// ownRule returns the first rule of st itself that applies, or nil.
func (s *search) ownRule(st *state) *rule {
	if !s.active.isLive(st) {
		return nil
	}
	source := s.active.sourceBelow(st)
	for _, r := range st.rulesFor(s.event) {
		if r.conditions == nil {
			return r
		}
		conditions := join(r.conditions, ", ", condition.String)
		if slices.Contains(s.tested[source], conditions) || r.isRuledOutIn(source) {
			continue
		}
		s.tested[source] = append(s.tested[source], conditions)
		applies, failed := s.applies(r)
		s.failed = failed
		switch {
		case failed != nil:
			return nil
		case applies:
			return r
		}
	}
	return nil
}

// isRuledOutIn reports whether being in source is enough to make one of the rule's conditions false.
func (r *rule) isRuledOutIn(source *state) bool {
	return slices.ContainsFunc(r.conditions, func(c condition) bool {
		return c.in != nil && (c.not && c.in.holds(source) || !c.not && !c.in.coexists(source))
	})
}

func (s *search) ended() bool { return s.failed != nil || s.rejected != nil }

func withVerb(rules []*rule, verb string) (list []*rule) {
	for _, r := range rules {
		if r.verb == verb {
			list = append(list, r)
		}
	}
	return list
}

// isLive reports whether the rules, time-outs and jobs of st are in force, which a final state inside it can suspend.
func (active stateSet) isLive(st *state) bool {
	if !active[st] {
		return false
	}
	source := active.sourceBelow(st)
	return source == st || !source.final
}

// possibleVerbs returns how e can be decided, if each guarded rule may apply or not.
func (s *spec) possibleVerbs(active stateSet, e *event) map[string]bool {
	verbs := map[string]bool{}
	// Each entry fixes the first answers of a search. Any further answer is no, and makes an entry that says yes.
	for pending := [][]bool{nil}; len(pending) > 0; pending = pending[1:] {
		answers := pending[0]
		asked := 0
		trial := search{active: active, event: e, seen: coverage{}, applies: func(*rule) (bool, *failure) {
			if asked == len(answers) {
				pending = append(pending, append(slices.Clone(answers), true))
				answers = append(answers, false)
			}
			asked++
			return answers[asked-1], nil
		}}
		rules, _ := trial.decide(s.root)
		verbs[verbOf(rules)] = true
	}
	return verbs
}

// verbOf returns the decision that the winning rules stand for.
func verbOf(rules []*rule) string {
	if rules == nil {
		return "ignore"
	}
	return rules[0].verb
}
