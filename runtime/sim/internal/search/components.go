package search

import (
	"math"
	"slices"
)

// strongComponents returns the strongly connected components of a graph that have a cycle. Each is sorted,
// and they are in the order of their first nodes. It is Tarjan's algorithm, with a stack in place of recursion.
func strongComponents(nodes int, targetsOf func(uint32) []uint32) (components [][]uint32) {
	const finished = math.MaxUint32
	// low is 0 for a node that has not been visited. Otherwise it is the least visit number that the node is known to reach.
	low := make([]uint32, nodes)
	type frame struct{ node, number, next uint32 }
	var frames []frame
	var open []uint32
	var visits uint32
	visit := func(node uint32) {
		visits++
		low[node] = visits
		frames = append(frames, frame{node: node, number: visits})
		open = append(open, node)
	}

	for root := range uint32(nodes) {
		if low[root] == 0 {
			visit(root)
		}
		for len(frames) > 0 {
			f := &frames[len(frames)-1]
			targets := targetsOf(f.node)
			if int(f.next) < len(targets) {
				if target := targets[f.next]; low[target] == 0 {
					visit(target) // This edge is looked at again afterwards.
				} else {
					low[f.node] = min(low[f.node], low[target])
					f.next++
				}
				continue
			}
			frames = frames[:len(frames)-1]
			if low[f.node] != f.number {
				continue
			}
			first := len(open) - 1
			for open[first] != f.node {
				first--
			}
			members := open[first:]
			open = open[:first]
			for _, member := range members {
				low[member] = finished
			}
			if len(members) > 1 || slices.Contains(targets, f.node) {
				components = append(components, slices.Sorted(slices.Values(members)))
			}
		}
	}
	slices.SortFunc(components, func(a, b []uint32) int { return int(a[0]) - int(b[0]) })
	return components
}
