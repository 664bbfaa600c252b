// Package diagram reads state diagrams in Mermaid and PlantUML.
//
// markdown.go and rst.go find the diagrams in a document. mermaid.go and plantuml.go parse one into a graph of nodes and
// arrows (graph.go), with the statements that both have in statements.go. forks.go rewrites the graph's forks and
// joins. states.go, places.go, ways.go and rules.go then turn it into a chart, reading each label as UML does (label.go).
//
// A picture that fsmdraw wrote has labels of its own, which say more. The files that start with own_ read those.
package diagram

import (
	"cmp"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// line is a line of a diagram, or a piece of one.
type line struct {
	text string
	at   chart.Pos
}

// nodeKind says what a node is drawn as.
type nodeKind uint8

const (
	stateNode nodeKind = iota
	startNode
	endNode
	choiceNode
	// barNode is a fork or a join. Authors mix the two up, so its arrows tell which it is.
	barNode
	historyNode
	deepHistoryNode
	noteNode
)

// node is a state, a region, or a mark such as [*].
type node struct {
	chart.Comment
	kind nodeKind
	// id is how the diagram refers to the node. It is empty for a mark without a name, and for a node that is made up.
	id string
	// title is the text that is shown in place of the id, and descriptions are the lines under it.
	title        []string
	descriptions []line
	at           chart.Pos
	parent       *node
	// claim is that of the statement which put the node into its parent.
	claim claim
	// regions is nil unless the node is parallel.
	regions  []*node
	isRegion bool
	in, out  []*arrow
}

func (n *node) contains(other *node) bool {
	for other != nil && other != n {
		other = other.parent
	}
	return other == n
}

func (n *node) isHistory() bool { return n.kind == historyNode || n.kind == deepHistoryNode }

// arrow leads from one node to another.
type arrow struct {
	chart.Comment
	// to is nil for an internal transition, which is written under its state's name.
	from, to *node
	// label has one entry for each line of text.
	label []string
	at    chart.Pos
	// waitsFor is set for the arrow out of a join. It has the nodes that must all be active.
	waitsFor []*node
}

// claim says how strongly a statement ties a node to the box that it stands in. An id means the same node anywhere
// in a diagram, so the node goes into the box with the strongest claim, or the first of those.
type claim uint8

const (
	byMention claim = iota
	byInnerTarget
	byOuterDeclaration
	byInnerSource
	byInnerStart
	byInnerDeclaration
)

// graph is a parsed diagram.
type graph struct {
	// root is the diagram itself. Its title names the machine.
	root *node
	// nodes has all others, in the order of their first mention.
	nodes []*node

	byID  map[string]*node
	marks map[mark]*node
	// open has the boxes whose closing brace is still to come. The first is the root.
	open []*node
}

// mark identifies a node without an id.
type mark struct {
	scope *node
	kind  nodeKind
}

func newGraph(at chart.Pos) *graph {
	root := &node{at: at}
	return &graph{root: root, byID: map[string]*node{}, marks: map[mark]*node{}, open: []*node{root}}
}

// maxNodes leaves room for marks and notes beside the states that the language allows.
const maxNodes = 4 * syntax.MaxStates

// scope returns the box or region that the next statement stands in.
func (g *graph) scope() *node {
	box := g.open[len(g.open)-1]
	if box.regions != nil {
		return box.regions[len(box.regions)-1]
	}
	return box
}

func (g *graph) isAtTop() bool { return g.scope() == g.root }

func (g *graph) add(n *node) *node {
	g.nodes = append(g.nodes, n)
	return n
}

// mention returns the node with an id, which it adds or moves to the current scope as the claim demands.
func (g *graph) mention(id string, at chart.Pos, c claim) *node {
	n := g.byID[id]
	scope := g.scope()
	if n == nil {
		g.byID[id] = g.add(&node{id: id, at: at, parent: scope, claim: c})
		return g.byID[id]
	}
	if c > n.claim && !n.contains(scope) {
		n.claim = c
		if n.parent != scope {
			n.parent = scope
			n.at = at
		}
	}
	return n
}

// markIn returns the start, end or history mark of a scope.
func (g *graph) markIn(scope *node, kind nodeKind, at chart.Pos) *node {
	key := mark{scope, kind}
	if g.marks[key] == nil {
		g.marks[key] = g.add(&node{kind: kind, at: at, parent: scope})
	}
	return g.marks[key]
}

func (a *arrow) connect() {
	a.from.out = append(a.from.out, a)
	a.to.in = append(a.to.in, a)
}

func (g *graph) openBox(n *node, at chart.Pos) error {
	if len(g.open) > syntax.MaxDepth {
		return chart.TooDeep(at)
	}
	g.open = append(g.open, n)
	return nil
}

func (g *graph) closeBox(at chart.Pos) error {
	if len(g.open) == 1 {
		return chart.Errorf(diag.Syntax, at, "this closes a state, but none is open")
	}
	g.open = g.open[:len(g.open)-1]
	return nil
}

// nextRegion starts a region in the open box. What the box holds so far becomes its first region.
func (g *graph) nextRegion(at chart.Pos) {
	box := g.open[len(g.open)-1]
	if box.regions == nil {
		first := g.addRegion(box, box.at)
		for _, n := range g.nodes {
			if n.parent == box && n != first {
				n.parent = first
			}
		}
	}
	g.addRegion(box, at)
}

func (g *graph) addRegion(box *node, at chart.Pos) *node {
	region := g.add(&node{at: at, parent: box, isRegion: true})
	box.regions = append(box.regions, region)
	return region
}

// children returns the nodes directly inside each node, in the order of the file.
func (g *graph) children() map[*node][]*node {
	nodes := slices.Clone(g.nodes)
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(a.at.Offset, b.at.Offset) })
	children := map[*node][]*node{}
	for _, n := range nodes {
		children[n.parent] = append(children[n.parent], n)
	}
	return children
}
