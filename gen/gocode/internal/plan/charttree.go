package plan

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/layout"
)

// Tree describes all the states of a statechart, parents too. Generated code calls them nodes.
type Tree struct {
	// Nodes starts with the root, and has each parent before its children.
	Nodes    []Node
	NodeType string
	// MaxActive is the largest number of nodes that are active at once.
	MaxActive int
	// Sources has the node of each row of the table, from row 1, and RowType can number the rows.
	Sources []string
	RowType string

	// The remaining fields are set only for a machine with regions.

	Regions []Region
	Leaves  []Leaf
	// ListsStates is set if there are few enough combinations for States to return them all.
	ListsStates bool
}

// Node is one state.
type Node struct {
	Constant, Stored string
	// Parent is a node. End is the last node inside this one, or itself.
	Parent, End string
	Active      Range
	Final       bool
	// Region is the number of its region, and Inner has those of its own regions.
	Region int
	Inner  []int
	// Usual is the State in which it is active, and all else is as at the start. It is set only with regions.
	Usual string
	// Its time-outs have the numbers from FirstTimer to LastTimer, which are 0 if it has none.
	FirstTimer, LastTimer int
	// Its jobs have JobCount consecutive indexes, from FirstJob.
	FirstJob, JobCount int
	// History is one more than its index among the remembered parents, or 0.
	History int
}

// Range matches each State whose bits in Mask lie between First and Last. Mask is "" in a machine without regions.
type Range struct{ Mask, First, Last string }

// Region is a layout.Region with its bits spelled out.
type Region struct {
	Name                                          string
	Number, FirstInner, Shift, FirstRow, RowCount int
	Mask, Bits, Field, Span                       string
}

// Leaf is a constant of the generated type Leaf, whose value is a node.
type Leaf struct {
	Name, Doc, Node string
	// Stored has the name that it is stored as, and then its earlier names.
	Stored []string
}

// maxListedStates bounds the combinations that the generated function States may return.
const maxListedStates = 1 << 16

// treeBuilder names the nodes, and spells the bits of a State.
type treeBuilder struct {
	m          *machine.Machine
	names      *namer
	layout     *layout.Layout
	constants  map[*machine.State]string
	hasRegions bool
}

func newTreeBuilder(m *machine.Machine, n *namer) *treeBuilder {
	t := &treeBuilder{m: m, names: n, layout: layout.New(m), hasRegions: m.HasRegions()}
	t.constants = map[*machine.State]string{nil: n.fixed("fsmOutside"), m.Root: n.fixed("fsmRoot")}
	counts := map[string]int{}
	for _, s := range m.States {
		// A parent and a leaf can have the same Go spelling. That never starts with a digit, so a number tells them apart.
		name := goname.Camel(s.Name)
		counts[name]++
		if count := counts[name]; count > 1 {
			name = strconv.Itoa(count) + "_" + name
		}
		t.constants[s] = n.Internal("At" + name)
	}
	return t
}

// node returns the constant of a state. For nil, which stands for what lies around the root, it returns fsmOutside.
func (t *treeBuilder) node(s *machine.State) string { return t.constants[s] }

// spell returns an expression for some bits of a State, or "" if there are none.
func (t *treeBuilder) spell(bits uint64) string {
	switch {
	case bits == 0:
		return ""
	case t.hasRegions:
		return hexadecimal(bits)
	}
	return t.names.State(t.m.Leaves[bits-1])
}

func hexadecimal(bits uint64) string { return "0x" + strconv.FormatUint(bits, 16) }

// spellEntry spells the bits that an entry is known to set.
func (t *treeBuilder) spellEntry(e machine.Entry) string { return t.spell(t.layout.Bits(e.States)) }

// span spells the bits that an arc within a state replaces. It is "" without regions, where an arc replaces them all.
func (t *treeBuilder) span(within *machine.State) string {
	if !t.hasRegions {
		return ""
	}
	return t.spell(t.layout.RegionOf(cmp.Or(within, t.m.Root)).Span)
}

func (t *treeBuilder) active(s *machine.State) Range {
	r := t.layout.Range(s)
	spelled := Range{First: t.spell(r.First), Last: t.spell(r.Last)}
	if t.hasRegions {
		spelled.Mask = t.spell(r.Mask)
	}
	return spelled
}

// mask spells the bits that tell which of a region's sources is active. It is "" without regions, where that is all of them.
func (t *treeBuilder) mask(r *layout.Region) string {
	if !t.hasRegions {
		return ""
	}
	return t.spell(r.Around.Mask | r.Field)
}

// row spells the table's row for a source that is active in the variable from.
func (t *treeBuilder) row(source *machine.State) string {
	if !t.hasRegions {
		return uintFor(len(t.layout.Rows)) + "(from)"
	}
	region := t.layout.RegionOf(source)
	return strconv.Itoa(region.FirstRow + int(t.layout.Range(source).First&region.Field>>region.Shift))
}

// activeRow spells the table's row for whichever of a region's sources is active in the variable from.
func (t *treeBuilder) activeRow(r *layout.Region) string {
	if r.Field == 0 {
		return strconv.Itoa(r.FirstRow)
	}
	return fmt.Sprintf("%d+int(from&%s>>%d)", r.FirstRow, t.spell(r.Field), r.Shift)
}

// isIn returns the condition that s is active in the State called variable.
func (t *treeBuilder) isIn(variable string, s *machine.State) string {
	if s.IsLeaf() && !t.hasRegions {
		return variable + " == " + t.names.State(s)
	}
	return variable + "." + t.names.In(s) + "()"
}

// isOut is the opposite of isIn.
func (t *treeBuilder) isOut(variable string, s *machine.State) string {
	if s.IsLeaf() && !t.hasRegions {
		return variable + " != " + t.names.State(s)
	}
	return "!" + t.isIn(variable, s)
}

func (t *treeBuilder) finish(timeouts *timeoutNumbers, history *historyBuilder) Tree {
	scopes := t.m.Scopes()
	tree := Tree{NodeType: uintFor(len(scopes) + 1), MaxActive: maxActive(t.m.Root), RowType: uintFor(len(t.layout.Rows))}
	jobCount := 0
	for _, s := range scopes {
		node := Node{
			Constant: t.node(s), Stored: s.As, Parent: t.node(s.Parent), End: t.node(lastInside(s)),
			Active: t.active(s), Final: s.Final, History: history.slots[s],
		}
		if len(s.Timeouts) > 0 {
			node.LastTimer = timeouts.innermost[s]
			node.FirstTimer = node.LastTimer - len(s.Timeouts) + 1
		}
		if len(s.Jobs) > 0 {
			node.FirstJob = jobCount
			node.JobCount = len(s.Jobs)
			jobCount += len(s.Jobs)
		}
		if t.hasRegions {
			t.placeInRegion(&node, s)
		}
		tree.Nodes = append(tree.Nodes, node)
	}
	for _, source := range t.layout.Rows[1:] {
		tree.Sources = append(tree.Sources, t.node(source))
	}
	if t.hasRegions {
		t.addRegions(&tree)
	}
	return tree
}

func (t *treeBuilder) placeInRegion(node *Node, s *machine.State) {
	node.Region = t.layout.RegionOf(s).Number
	if s.IsSource() {
		node.Usual = t.spellEntry(t.m.Root.Enters(machine.Places{{State: s}}).WithoutHistory())
	}
	if s.Parallel {
		for _, region := range s.Children {
			node.Inner = append(node.Inner, t.layout.RegionOf(region).Number)
		}
	}
}

func (t *treeBuilder) addRegions(tree *Tree) {
	for _, r := range t.layout.Regions {
		tree.Regions = append(tree.Regions, Region{
			Name: r.State.Name, Number: r.Number, FirstInner: r.FirstInner, Shift: r.Shift, FirstRow: r.FirstRow, RowCount: r.RowCount,
			Mask: t.spell(r.Around.Mask), Bits: t.spell(r.Around.First), Field: t.spell(r.Field), Span: t.spell(r.Span),
		})
	}
	for _, leaf := range t.m.Leaves {
		name := t.names.Leaf(leaf)
		tree.Leaves = append(tree.Leaves, Leaf{Name: name, Doc: docFor(leaf.Decl, name, ""), Node: t.node(leaf), Stored: leaf.All()})
	}
	tree.ListsStates = combinations(t.m.Root) <= maxListedStates
}

func lastInside(s *machine.State) *machine.State {
	for !s.IsLeaf() {
		s = s.Children[len(s.Children)-1]
	}
	return s
}

// maxActive returns how many states can be active at once, of s and those inside it.
func maxActive(s *machine.State) int {
	inside := 0
	for _, child := range s.Children {
		if s.Parallel {
			inside += maxActive(child)
		} else {
			inside = max(inside, maxActive(child))
		}
	}
	return 1 + inside
}

// combinations counts the ways to be in s. It stops counting just above maxListedStates.
func combinations(s *machine.State) int {
	count := 0
	if s.IsSource() {
		count = 1
	}
	for _, child := range s.Children {
		if s.Parallel {
			count *= combinations(child)
		} else {
			count += combinations(child)
		}
		count = min(count, maxListedStates+1)
	}
	return count
}
