package analysis

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Two arcs are compared unless they lie in one region, and only their conditions can clear them. A file can make
// that happen for billions of pairs, so the search ends once it has tested this many conditions.
const conflictBudget = 50_000_000

// contender is a rule that leaves some state, at its place in the chain of one source.
type contender struct {
	source *machine.State
	rule   *machine.Rule
	// conditions has those of the chain, up to and including the rule's own.
	conditions [][]literal
	// outermost is the least Depth of a state that one of the rule's arcs leaves.
	outermost int
}

// conflictSearch holds the state of regionConflicts.
type conflictSearch struct {
	*pass
	// reported has the rules that a warning names.
	reported map[*machine.Rule]bool
	// outermost caches contender.outermost for the rules of each source, by State.Order.
	outermost []map[*machine.Rule]int
	workLimit int
}

// regionConflicts finds the rules in different regions that can apply in one step, and would both leave some state.
// That takes one which leaves the parallel state, and each such rule is reported once.
func regionConflicts(p *pass) {
	if !p.m.HasRegions() {
		return
	}
	c := &conflictSearch{pass: p, reported: map[*machine.Rule]bool{}, workLimit: p.facts.work + conflictBudget}
	c.outermost = make([]map[*machine.Rule]int, len(p.usage.moves))
	for _, source := range p.m.Sources {
		if p.usage.reachable[source.Order] && source.Region().Parent != nil {
			c.outermost[source.Order] = outermostByRule(source, p.usage.moves[source.Order])
		}
	}
	for _, e := range append([]*machine.Event{nil}, p.m.Events...) {
		contenders := c.contendersFor(e)
		for _, leaver := range contenders {
			if !c.reported[leaver.rule] {
				c.findRival(leaver, contenders, e)
			}
		}
	}
}

func outermostByRule(source *machine.State, moves []move) map[*machine.Rule]int {
	byRule := map[*machine.Rule]int{}
	for _, mv := range moves {
		depth := mv.arc(source).OutermostLeft()
		if known, ok := byRule[mv.rule]; !ok || depth < known {
			byRule[mv.rule] = depth
		}
	}
	return byRule
}

// contendersFor returns the contenders for one event, sorted by the Order of their sources.
func (c *conflictSearch) contendersFor(e *machine.Event) (contenders []contender) {
	for _, source := range c.m.Sources {
		byRule := c.outermost[source.Order]
		if len(byRule) == 0 || c.answers.overrides(source, e) {
			continue
		}
		chain := source.Chain(e)
		conditions := c.facts.compile(chain)
		for i, rule := range chain {
			if outermost, moves := byRule[rule]; moves {
				contenders = append(contenders, contender{source, rule, conditions[:i+1], outermost})
			}
		}
	}
	return contenders
}

// findRival reports the first contender in another region that leaver would leave.
func (c *conflictSearch) findRival(leaver contender, contenders []contender, e *machine.Event) {
	for _, beside := range rangesBeside(leaver.source, leaver.outermost) {
		for _, rival := range inRange(contenders, beside, func(other contender) *machine.State { return other.source }) {
			if c.facts.work > c.workLimit {
				return
			}
			if c.canBothApply(leaver, rival) {
				c.report(leaver, rival, e)
				return
			}
		}
	}
}

func (c *conflictSearch) canBothApply(a, b contender) bool {
	c.facts.reset(a.source, b.source)
	c.facts.assumeAll(a.conditions[len(a.conditions)-1])
	c.facts.assumeAll(b.conditions[len(b.conditions)-1])
	c.facts.assumeNoneApplies(a.conditions[:len(a.conditions)-1])
	c.facts.assumeNoneApplies(b.conditions[:len(b.conditions)-1])
	return !c.facts.impossible
}

func (c *conflictSearch) report(leaver, rival contender, e *machine.Event) {
	// region is the leaver's, in the innermost parallel state that holds both.
	region := leaver.source
	for !region.Parent.Contains(rival.source) {
		region = region.Parent
	}
	c.reported[leaver.rule] = true
	if rival.outermost <= region.Depth {
		c.reported[rival.rule] = true
	}
	occasion := "without an event"
	if e != nil {
		occasion = "on " + e.Name
	}
	dropped := rival.source
	if leaver.source.Order > rival.source.Order {
		dropped = leaver.source
	}
	c.found.Add(diag.RegionConflict, leaver.rule.Span, "%s and %s can both take an arc %s, and this one leaves every region of %s, so the arc from %s is dropped",
		leaver.source.Name, rival.source.Name, occasion, region.Parent.Name, dropped.Name).
		See(rival.rule.Span, "the other arc").
		Suggest("replace both with one rule in %s, or keep them apart with conditions, such as `if in State` or `if G` and `if not G`", region.Parent.Describe())
}
