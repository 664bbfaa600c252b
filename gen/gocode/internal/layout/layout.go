// Package layout packs the active states of a machine into the bits of one integer, the generated State.
//
// Each region has a field, which holds the number of its active member: a leaf or a parallel state. The
// machine itself is the outermost region, and its field is the highest. Below a region's field lie the
// fields of the regions inside its members. Only one member is active at a time, so the members share
// those bits. The bits of a region that is not active are zero.
//
// Members are numbered in the order of the file, so those inside one parent have consecutive numbers.
// Whether any state is active is therefore one mask and one range check. Without regions, all this comes
// down to numbering the leaves from 1.
package layout

import "github.com/fsmgen/fsmgen/dsl/machine"

// Layout has the bits of one machine.
type Layout struct {
	// Regions has each region after those inside it, so the machine itself is last.
	Regions []*Region
	// Rows has the source of each row of the transition table. Row 0 is for the zero State, and has none.
	Rows []*machine.State

	regions map[*machine.State]*Region
	ranges  map[*machine.State]Range
}

// Region says where one region lies in a State.
type Region struct {
	State *machine.State
	// Number counts from 1, in the order of Layout.Regions. The regions inside have those from FirstInner up to it.
	Number, FirstInner int
	// Field has the bits that number the active member, of which Shift is the lowest.
	Field uint64
	Shift int
	// Span has Field, and the fields of all regions inside.
	Span uint64
	// Around matches the states in which the region is active.
	Around Range
	// The members have RowCount consecutive rows. The row of the active one is FirstRow plus the field.
	FirstRow, RowCount int
}

// Range matches each State whose bits in Mask give a number from First to Last.
type Range struct{ Mask, First, Last uint64 }

// New lays out a checked machine.
func New(m *machine.Machine) *Layout {
	l := &Layout{regions: map[*machine.State]*Region{}, ranges: map[*machine.State]Range{}}
	l.place(m.Root, m.Root.StateBits(), Range{})
	return l
}

// place puts a region's fields directly below bit number top.
func (l *Layout) place(state *machine.State, top int, around Range) {
	r := &Region{State: state, FirstInner: len(l.Regions) + 1, Shift: top - state.MemberBits(), Around: around, FirstRow: len(l.Rows)}
	r.Field = bitsBetween(r.Shift, top)
	r.Span = bitsBetween(top-state.StateBits(), top)
	l.regions[state] = r

	members := state.Members()
	if state.Parent == nil {
		l.Rows = append(l.Rows, nil)
	}
	firstNumber := len(l.Rows) - r.FirstRow
	l.Rows = append(l.Rows, members...)
	r.RowCount = len(l.Rows) - r.FirstRow
	for i, member := range members {
		bits := around.First | uint64(firstNumber+i)<<r.Shift
		l.extend(member, Range{around.Mask | r.Field, bits, bits})
		innerTop := r.Shift
		for _, inner := range member.Children {
			l.place(inner, innerTop, l.ranges[member])
			innerTop -= inner.StateBits()
		}
	}
	l.Regions = append(l.Regions, r)
	r.Number = len(l.Regions)
}

// extend adds a member's range to the member, and to its parents in the same region.
func (l *Layout) extend(member *machine.State, added Range) {
	for s := member; ; s = s.Parent {
		extended := added
		if known, ok := l.ranges[s]; ok {
			extended.First = known.First
		}
		l.ranges[s] = extended
		if s.IsRegion() {
			return
		}
	}
}

// bitsBetween has the bits from number low up to, but not including, number high.
func bitsBetween(low, high int) uint64 { return uint64(1)<<high - uint64(1)<<low }

// RegionOf returns the innermost region that s is or lies in.
func (l *Layout) RegionOf(s *machine.State) *Region { return l.regions[s.Region()] }

// Range matches the states in which s is active.
func (l *Layout) Range(s *machine.State) Range { return l.ranges[s] }

// Bits returns the bits that are set while all the given states are active.
func (l *Layout) Bits(states []*machine.State) uint64 {
	var bits uint64
	for _, s := range states {
		if s.IsSource() {
			bits |= l.ranges[s].First
		}
	}
	return bits
}
