package analysis

import "slices"

// graph lists the neighbours of each node. Its nodes are numbered from 0.
type graph [][]int32

func (g graph) link(from, to int) { g[from] = append(g[from], int32(to)) }

func (g graph) reversed() graph {
	reversed := make(graph, len(g))
	for from, neighbours := range g {
		for _, to := range neighbours {
			reversed.link(int(to), from)
		}
	}
	return reversed
}

// visit is a depth-first search from a node. It marks the nodes in seen, and appends them to order, its own last.
func (g graph) visit(node int, seen []bool, order []int) []int {
	if seen[node] {
		return order
	}
	seen[node] = true
	for _, next := range g[node] {
		order = g.visit(int(next), seen, order)
	}
	return append(order, node)
}

// groupByCause splits what the starts lead to into lists, without the nodes that are marked in skip.
// The first node of a list is a start and leads to the others, so that fixing that one fixes them all.
func (g graph) groupByCause(starts []int, skip []bool) [][]int {
	var order []int
	seen := slices.Clone(skip)
	for _, node := range starts {
		order = g.visit(node, seen, order)
	}
	return g.split(order, slices.Clone(skip))
}

// components returns the sets of nodes that all lead to each other, each after those that it leads to.
// This is Kosaraju's algorithm.
func (g graph) components() [][]int {
	var order []int
	reversed := g.reversed()
	seen := make([]bool, len(g))
	for node := range g {
		order = reversed.visit(node, seen, order)
	}
	return g.split(order, make([]bool, len(g)))
}

// split searches from each node of order, the last one first, and returns the new nodes that each search finds.
func (g graph) split(order []int, seen []bool) (lists [][]int) {
	for _, node := range slices.Backward(order) {
		list := g.visit(node, seen, nil)
		if list != nil {
			slices.Reverse(list)
			lists = append(lists, list)
		}
	}
	return lists
}
