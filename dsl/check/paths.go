package check

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// graph lists each leaf's neighbours, by leaf index.
type graph [][]*machine.State

func (g graph) link(from, to *machine.State) { g[from.Index] = append(g[from.Index], to) }

// visit marks what can be reached from s, and appends the newly marked leaves, s last.
func (g graph) visit(s *machine.State, seen []bool, order []*machine.State) []*machine.State {
	if seen[s.Index] {
		return order
	}
	seen[s.Index] = true
	for _, next := range g[s.Index] {
		order = g.visit(next, seen, order)
	}
	return append(order, s)
}

// causes splits the leaves that are not fine into lists. The first of a list leads
// to its others, so mending that one mends them all.
func (g graph) causes(leaves []*machine.State, fine []bool) (lists [][]*machine.State) {
	var order []*machine.State
	seen := slices.Clone(fine)
	for _, leaf := range leaves {
		order = g.visit(leaf, seen, order)
	}
	seen = slices.Clone(fine)
	for _, leaf := range slices.Backward(order) {
		if list := g.visit(leaf, seen, nil); list != nil {
			slices.Reverse(list)
			lists = append(lists, list)
		}
	}
	return lists
}

// warnOfPaths reports states with no way in or no way to rest, and returns which leaves have a way in.
func (c *checker) warnOfPaths(u *usage) (reached []bool) {
	reached = make([]bool, len(c.m.Leaves))
	u.forward.visit(c.m.Initial(), reached, nil)
	for _, list := range u.forward.causes(c.m.Leaves, reached) {
		c.found.Add(diag.UnreachableState, list[0].Span, "state %s cannot be reached from %s%s", list[0].Name, c.m.Initial().Name, norCan(list)).
			Suggest("add an arc that leads to %s, or remove it", list[0].Name)
	}
	if !slices.ContainsFunc(c.m.Leaves, func(s *machine.State) bool { return s.Final && reached[s.Index] }) {
		return reached
	}
	fine := make([]bool, len(c.m.Leaves))
	for _, leaf := range c.m.Leaves {
		if leaf.Final {
			u.back.visit(leaf, fine, nil)
		}
	}
	for i := range fine {
		fine[i] = fine[i] || !reached[i]
	}
	for _, list := range u.back.causes(c.m.Leaves, fine) {
		c.found.Add(diag.DeadEnd, list[0].Span, "state %s can reach no final state%s", list[0].Name, norCan(list)).
			Suggest("add an arc out of %s, or declare it `final state %[1]s`", list[0].Name)
	}
	return reached
}

func norCan(list []*machine.State) string {
	if len(list) == 1 {
		return ""
	}
	return ", and so neither can " + diag.Join(machine.Names(list[1:]), "or")
}
