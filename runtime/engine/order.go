package engine

import (
	"slices"
	"strconv"
)

// sortVertices puts sources before their targets, or else names the vertices of a cycle.
func sortVertices(g *DAG, into [][]connection) (order []*Vertex, cycle []string) {
	targets, awaited := make([][]*Vertex, len(g.vertices)), make([]int, len(g.vertices))
	for _, e := range g.edges {
		targets[e.from.id] = append(targets[e.from.id], e.to)
		awaited[e.to.id]++
	}
	for _, v := range g.vertices {
		if awaited[v.id] == 0 {
			order = append(order, v)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, target := range targets[order[i].id] {
			if awaited[target.id]--; awaited[target.id] == 0 {
				order = append(order, target)
			}
		}
	}
	at := slices.IndexFunc(awaited, func(n int) bool { return n > 0 })
	if at < 0 {
		return order, nil
	}
	// Each vertex that is left has a source that is left, so going back must come round.
	seen := map[int]int{}
	for {
		cycle = append(cycle, strconv.Quote(g.vertices[at].name))
		if first, again := seen[at]; again {
			slices.Reverse(cycle[first:])
			return nil, cycle[first:]
		}
		seen[at] = len(cycle) - 1
		at = into[at][slices.IndexFunc(into[at], func(e connection) bool { return awaited[e.from.id] > 0 })].from.id
	}
}
