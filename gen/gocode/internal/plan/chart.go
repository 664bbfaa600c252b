package plan

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Chart is the part of a plan that only a statechart has: a machine that is not plain. It takes the
// place of Machine.Table, whose cells have room for only one rule and one known target.
//
// A statechart's table has a row for each leaf and parallel state. A cell holds the number of a rule,
// and a guarded rule has the number of the next one to try. Fire has two ways to take an arc. The
// general one lists the states that are left and entered, and goes through those lists. It can take
// any arcs, and its code grows only with the states. The quick one is a case of Fire's switch,
// which spells out the guards and hooks of one pair. As many pairs as is reasonable get such a case.
type Chart struct {
	// Features names what makes the machine a statechart, for messages.
	Features string
	Tree     Tree
	Rules    Rules
	Quick    Quick

	// These have a case for each state with hooks of the kind.
	BeforeExit, BeforeEnter, BeforeEach, Exit, Enter []StateHooks
	// Getters read the parameters that different events keep in different fields.
	Getters []Getter
	History History
	Jobs    []Job
}

// StateHooks are one state's hooks of one kind.
type StateHooks struct {
	Node  string
	Calls []HookCall
}

func planChart(m *machine.Machine, n *namer, tree *treeBuilder, payload *payloadLayout, timeouts *timeoutNumbers) *Chart {
	calls := newCallBuilder(m, n, payload)
	history := newHistoryBuilder(m, tree)
	rules := newRuleBuilder(m, n, tree, calls, newCrossingSet(tree, calls, history))
	c := &Chart{Features: diag.Join(m.Features().Names(), "and"), Rules: rules.build()}

	byState := func(uses func(*machine.State) []*machine.HookUse) (all []StateHooks) {
		for _, s := range m.Scopes() {
			if len(uses(s)) > 0 {
				all = append(all, StateHooks{tree.node(s), calls.ofState(uses(s))})
			}
		}
		return all
	}
	c.BeforeExit = byState(beforeExitHooks)
	c.BeforeEnter = byState(beforeEnterHooks)
	c.BeforeEach = byState(beforeEachHooks)
	c.Exit = byState(exitHooks)
	c.Enter = byState(enterHooks)

	c.Jobs = jobs(m, n, tree, calls)
	c.Quick = planQuick(rules)
	c.Getters = calls.getters
	c.History = history.plan
	c.Tree = tree.finish(timeouts, history)
	return c
}

func beforeExitHooks(s *machine.State) []*machine.HookUse  { return s.BeforeExit }
func beforeEnterHooks(s *machine.State) []*machine.HookUse { return s.BeforeEnter }
func beforeEachHooks(s *machine.State) []*machine.HookUse  { return s.BeforeEach }
func exitHooks(s *machine.State) []*machine.HookUse        { return s.Exit }
func enterHooks(s *machine.State) []*machine.HookUse       { return s.Enter }

// WalksLeft reports whether the general way to take an arc needs the list of the states that it leaves.
func (p *Machine) WalksLeft() bool {
	return len(p.Chart.BeforeExit)+len(p.Chart.Exit) > 0 || p.Uses.History || p.Uses.Timeouts || p.Uses.Jobs
}

// WalksEntered is WalksLeft for the states that an arc enters.
func (p *Machine) WalksEntered() bool {
	return len(p.Chart.BeforeEnter)+len(p.Chart.Enter) > 0 || p.Uses.Timeouts || p.Uses.Jobs
}

// Walks reports whether it needs either list.
func (p *Machine) Walks() bool { return p.WalksLeft() || p.WalksEntered() }
