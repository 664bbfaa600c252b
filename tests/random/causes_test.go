package random

// occasion is a moment of one state.
type occasion struct {
	state *state
	at    moment
}

// cause lists the events that can set off a hook, which decide what it may ask for. A checker may or may not
// see that some arc is never taken, or that a history never holds some state, so there are two bounds.
type cause struct{ certain, possible []*event }

type causeTable map[occasion]cause

func (table causeTable) add(s *state, e *event, certain bool, at ...moment) {
	for _, moment := range at {
		c := table[occasion{s, moment}]
		c.possible = append(c.possible, e)
		if certain {
			c.certain = append(c.certain, e)
		}
		table[occasion{s, moment}] = c
	}
}

func (s *spec) causes() causeTable {
	table := causeTable{}
	table.addEntries(transition{places: []place{{state: s.root}}}, always, true)
	for _, source := range s.states {
		if !source.isLeaf() && !source.parallel {
			continue
		}
		for _, e := range append([]*event{always}, s.events...) {
			rules, _ := source.inheritedRules(e)
			tested := map[string]bool{}
			for _, r := range rules {
				conditions := join(r.conditions, ", ", condition.String)
				isTried := !tested[conditions] && !r.isRuledOutIn(source)
				tested[conditions] = true
				if region := regionOf(source); isTried && (region == nil || region.holds(r.holder)) {
					table.addRule(s, r, source, e)
				}
			}
		}
	}
	return table
}

func (table causeTable) addRule(s *spec, r *rule, source *state, e *event) {
	certain := source.isLeaf()
	for _, t := range r.targets {
		way := transitionOf(r.holder, source, t)
		table.addEntries(way, e, certain)
		for _, st := range s.states {
			if st.holds(source) {
				table.add(st, e, certain && t.keyword != "reject", beforeEach)
			}
			if way.leaves(st) && st.coexists(source) {
				table.add(st, e, certain && st.holds(source), beforeExit, onExit)
			}
		}
	}
}

func (table causeTable) addEntries(way transition, e *event, certain bool) {
	remembered := stateSet{}
	entered := way.entrySet(func(p place) []place {
		for _, s := range p.state.subtree()[1:] {
			remembered[s] = true
		}
		return histories{}.recall(p)
	})
	for s := range entered {
		table.add(s, e, certain && !remembered[s], beforeEnter, onEnter)
	}
	for s := range remembered {
		table.add(s, e, false, beforeEnter, onEnter)
	}
}
