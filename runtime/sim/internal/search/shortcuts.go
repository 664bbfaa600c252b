package search

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// shortcuts remembers what moves have done to the keys of quiet states, in which no step is queued, no timer runs and no job is
// under way. There a channel's move depends only on that channel, on its machine's local state, and on the links that the machine
// sends on. So in any other state that agrees in those cells, it flips the same bits. Such a state needs no order.State at all.
type shortcuts struct {
	// groups has at least one for each channel.
	groups []group
	// bits and cells count those that a key had when the rules were made. A rule does not cover any later ones.
	bits, cells int
	bytes       int
	// rules has all of them. The first two stand for unknown and noMoves.
	rules []rule
	// found has the rules for the present state.
	found []int32
}

// group is the moves of one channel that concern one part.
type group struct {
	listCell, localCell int32
	// rules has a list's first rule for each content of the channel and each local state, at stride times the first plus the second.
	rules  []int32
	stride uint32
}

// rule says where the moves of a group lead, if some links are as they were when it was made.
type rule struct {
	guards []guard
	// flips has a word for each of a key's, for each move. Those of faults come last, from the index firstFault.
	flips      []uint64
	firstFault int
	hasDue     bool
	next       int32
}

// guard is a condition on one word of a key.
type guard struct {
	word        int
	mask, value uint64
}

const (
	// maxRules bounds the length of a list of rules, and maxLists how many lists a group may have.
	maxRules = 8
	maxLists = 1 << 18
)

const (
	// unknown ends a list of rules.
	unknown = iota
	// noMoves is the rule for a group whose moves, if it has any, all lead straight back.
	noMoves
)

func (g *group) at(cells []uint32) uint32 { return cells[g.listCell]*g.stride + cells[g.localCell] }

// find sets found for the state that a table has loaded. It reports whether there is a rule for every move, and whether any move is due.
func (s *shortcuts) find(t *table) (ok, hasDue bool) {
	cells := t.cells
	if s.bits != len(t.owners) || s.cells != len(cells) || s.groups == nil {
		return false, false
	}
	found := s.found[:len(s.groups)]
	count := 0
	for i := range s.groups {
		g := &s.groups[i]
		r := g.rules[g.at(cells)]
		found[count] = r
		if r != noMoves {
			count++
		}
	}
	found = found[:count]
	for i, r := range found {
		if r = s.matching(r, t.base); r == unknown {
			return false, false
		}
		found[i] = r
		hasDue = hasDue || s.rules[r].hasDue
	}
	s.found = found
	return true, hasDue
}

// matching returns the first rule of a list whose guards hold, or unknown.
func (s *shortcuts) matching(r int32, key []uint64) int32 {
	for ; r != unknown; r = s.rules[r].next {
		var differing uint64
		for _, g := range s.rules[r].guards {
			differing |= key[g.word]&g.mask ^ g.value
		}
		if differing == 0 {
			break
		}
	}
	return r
}

// follow adds the states that the rules from find lead to. It returns the earliest of those that is reached without a fault.
func (s *shortcuts) follow(t *table) (earliest uint32) {
	earliest = ^uint32(0)
	base := t.base
	key := t.next[:len(base)]
	for _, found := range s.found {
		r := &s.rules[found]
		for i := 0; i < len(r.flips); i += len(base) {
			for w, word := range base {
				key[w] = word ^ r.flips[i+w]
			}
			to, _ := t.find(key)
			if i < r.firstFault {
				earliest = min(earliest, to)
			}
		}
	}
	return earliest
}

// learn makes rules from the edges of a quiet state, which c has just expanded.
func (s *shortcuts) learn(c *cursor) {
	t := c.states
	if s.bits != len(t.owners) || s.cells != len(t.cells) {
		s.reset(t, c.firstListCell)
	}
	for i := 0; i < len(c.moves) && s.groups != nil; i++ {
		s.addGroup(t, c.firstListCell+c.moves[i].Channel, c.localCellOf(c.moves[i].Action))
	}
	for i := range s.groups {
		s.learnRule(c, &s.groups[i])
	}
}

// reset forgets all rules. It gives each channel a group without a part, so that a content which has not been seen has no rule.
func (s *shortcuts) reset(t *table, firstListCell int32) {
	*s = shortcuts{groups: []group{}, rules: make([]rule, noMoves+1), bits: len(t.owners), cells: len(t.cells)}
	for cell := firstListCell + 1; int(cell) < len(t.cells) && s.groups != nil; cell++ {
		s.addGroup(t, cell, zoneCell)
	}
}

// addGroup adds a group unless there is one. If it would be too large, there are no shortcuts until the next reset.
func (s *shortcuts) addGroup(t *table, listCell, localCell int32) {
	if slices.ContainsFunc(s.groups, func(g group) bool { return g.listCell == listCell && g.localCell == localCell }) {
		return
	}
	g := group{listCell: listCell, localCell: localCell, stride: 1}
	if localCell != zoneCell {
		g.stride = uint32(t.limits[localCell])
	}
	lists := t.limits[listCell] * uint64(g.stride)
	if lists > maxLists {
		s.groups = nil
		return
	}
	g.rules = make([]int32, lists)
	s.bytes += 4 * int(lists)
	s.groups = slices.DeleteFunc(s.groups, func(old group) bool { return old.listCell == listCell && old.localCell == zoneCell })
	s.groups = append(s.groups, g)
	s.found = make([]int32, len(s.groups))
}

func (s *shortcuts) learnRule(c *cursor, g *group) {
	t := c.states
	list := &g.rules[g.at(t.cells)]
	count := 0
	for r := *list; r != unknown; r = s.rules[r].next {
		count++
	}
	if count == maxRules || s.matching(*list, t.base) != unknown {
		return
	}

	r := rule{next: *list}
	masks := make([]uint64, t.words)
	var faults []uint64
	for _, e := range c.edges {
		if m := &c.moves[e.move]; c.firstListCell+m.Channel != g.listCell || c.localCellOf(m.Action) != g.localCell {
			continue
		}
		if e.failed() || !c.maskLinks(masks, e.outcome) {
			return
		}
		r.hasDue = r.hasDue || e.role == order.Due
		flips := &r.flips
		if e.role == order.Fault {
			flips = &faults
		}
		for w, word := range t.key(e.to) {
			*flips = append(*flips, word^t.base[w])
		}
	}
	r.firstFault = len(r.flips)
	r.flips = append(r.flips, faults...)
	for w, mask := range masks {
		if mask != 0 {
			r.guards = append(r.guards, guard{w, mask, t.base[w] & mask})
		}
	}
	if len(r.flips) == 0 {
		*list = noMoves
		return
	}
	*list = int32(len(s.rules))
	s.rules = append(s.rules, r)
	s.bytes += 100 + 8*len(r.flips) + 24*len(r.guards)
}

func (c *cursor) localCellOf(action order.Action) int32 {
	return firstLocalCell + int32(c.partOf(action))
}

// maskLinks adds the bits of the links that an outcome sends on. It reports whether it depends on no other channel.
func (c *cursor) maskLinks(masks []uint64, outcome *Outcome) bool {
	if outcome == nil {
		return true
	}
	for _, e := range outcome.Effects {
		if e.Kind == order.AddSender {
			return false
		}
		if e.Kind == order.Transmit {
			for _, f := range c.states.fields[c.firstListCell+e.Channel()] {
				masks[f.word] |= f.mask
			}
		}
	}
	return true
}
