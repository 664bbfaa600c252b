package plan

import (
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// History describes how a statechart returns to where it was. For each remembered parent, the
// machine keeps the whole State from which it last left that parent.
type History struct {
	// Parents has the node of each remembered parent.
	Parents []string
	// Recalls are the methods that turn those into the bits of a target. Type can number them.
	Recalls []*Recall
	Type    string
}

// Recall is one history, or else the Union of several in different regions.
type Recall struct {
	// Number counts from 1.
	Number  int
	Comment string
	Union   []int

	// Parent is a node, and Index its place in History.Parents. IsActive is the condition that the machine is in it.
	Parent, IsActive string
	Index            int
	// Fallback is for a parent that has never been left.
	Fallback Destination
	// Children has the children that a shallow history enters afresh. It leaves out leaves, for which that makes no difference.
	Children []ChildEntry
	// Keep has the bits to take from the remembered State otherwise. It is "" if that means all.
	Keep string
}

// ChildEntry is where a shallow history leads if Condition, which is about the variable last, holds.
type ChildEntry struct {
	Condition string
	Destination
}

// Destination is some bits of a State: the known Bits, which may be "", and those of the Recall with this number, which may be 0.
type Destination struct {
	Bits   string
	Recall int
}

type historyBuilder struct {
	plan History
	tree *treeBuilder
	// slots has one more than the index of each remembered parent.
	slots map[*machine.State]int
	// numbers has the Recall of each list of histories, by how the language spells it.
	numbers map[string]int
}

func newHistoryBuilder(m *machine.Machine, tree *treeBuilder) *historyBuilder {
	b := &historyBuilder{tree: tree, slots: map[*machine.State]int{}, numbers: map[string]int{}}
	for _, parent := range m.Remembered() {
		b.plan.Parents = append(b.plan.Parents, tree.node(parent))
		b.slots[parent] = len(b.plan.Parents)
	}
	b.plan.Type = uintFor(0)
	return b
}

func (b *historyBuilder) destination(e machine.Entry) Destination {
	return Destination{b.tree.spellEntry(e), b.recall(e.Histories)}
}

// recall returns the number of the Recall for some histories, or 0 if there are none.
func (b *historyBuilder) recall(histories machine.Places) int {
	if len(histories) == 0 {
		return 0
	}
	text := histories.String()
	if number, ok := b.numbers[text]; ok {
		return number
	}
	r := &Recall{Number: len(b.plan.Recalls) + 1, Comment: text}
	b.numbers[text] = r.Number
	b.plan.Recalls = append(b.plan.Recalls, r)
	b.plan.Type = uintFor(r.Number)
	if len(histories) == 1 {
		b.fill(r, histories[0])
		return r.Number
	}
	for i := range histories {
		r.Union = append(r.Union, b.recall(histories[i:i+1]))
	}
	return r.Number
}

func (b *historyBuilder) fill(r *Recall, h machine.Place) {
	parent := h.State
	r.Parent = b.tree.node(parent)
	r.IsActive = b.tree.isIn("m.state", parent)
	r.Index = b.slots[parent] - 1
	r.Fallback = b.destination(h.Fallback())
	if b.tree.hasRegions {
		region := b.tree.layout.RegionOf(parent)
		r.Keep = b.tree.spell(region.Around.Mask | region.Span)
	}
	if h.History == machine.Deep {
		return
	}
	if parent.Parallel {
		// All of its children were active.
		r.Children = []ChildEntry{{b.tree.isIn("last", parent), b.destination(parent.Enters(nil))}}
		return
	}
	for _, child := range parent.Children {
		if !child.IsLeaf() {
			r.Children = append(r.Children, ChildEntry{b.tree.isIn("last", child), b.destination(child.Enters(nil))})
		}
	}
}
