package plan

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// sortByNeeds puts each item after all those that it needs. If it cannot, it returns one cycle
// instead, in which each item needs the next, and the last is the first again.
func sortByNeeds[T comparable](items []T, needs func(T) []T) (order, cycle []T) {
	// unmet counts, for each item, those of its needs that are not yet in the order.
	unmet := make(map[T]int, len(items))
	neededBy := make(map[T][]T, len(items))
	for _, item := range items {
		own := needs(item)
		unmet[item] = len(own)
		for _, needed := range own {
			neededBy[needed] = append(neededBy[needed], item)
		}
		if len(own) == 0 {
			order = append(order, item)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, item := range neededBy[order[i]] {
			unmet[item]--
			if unmet[item] == 0 {
				order = append(order, item)
			}
		}
	}
	if len(order) == len(items) {
		return order, nil
	}

	// Each item that is left needs another that is left, so a walk along those needs must come round.
	firstLeft := func(items []T) T {
		return items[slices.IndexFunc(items, func(item T) bool { return unmet[item] > 0 })]
	}
	var path []T
	placeInPath := map[T]int{}
	for item := firstLeft(items); ; item = firstLeft(needs(item)) {
		path = append(path, item)
		if start, seen := placeInPath[item]; seen {
			return nil, path[start:]
		}
		placeInPath[item] = len(path) - 1
	}
}

func (v *Vertex) sourceVertices() []*Vertex {
	sources := make([]*Vertex, len(v.Sources))
	for i, e := range v.Sources {
		sources[i] = e.From
	}
	return sources
}

// initializesAfterSources reports whether the vertex has an initializer that must wait for a source to succeed.
func (v *Vertex) initializesAfterSources() bool {
	return len(v.Inputs) > 0 && slices.ContainsFunc(v.Sources, func(e *Edge) bool { return e.Kind == edge.After })
}

// milestone is a point in a run: the start of a vertex, or the moment that its task count is known.
type milestone struct {
	vertex  *Vertex
	isCount bool
}

func (m milestone) String() string {
	if m.isCount {
		return "the task count of " + m.vertex.String()
	}
	return "the start of " + m.vertex.String()
}

// needs lists the milestones that certainly come first. A user's own manager may wait for more.
func (m milestone) needs() []milestone {
	v := m.vertex
	var needs []milestone
	if m.isCount {
		for _, e := range v.Sources {
			if e.Kind == edge.After && len(v.Inputs) > 0 {
				needs = append(needs, milestone{vertex: e.From})
			}
			if e.Kind == edge.OneToOne && v.followsOneToOneSources() {
				needs = append(needs, milestone{vertex: e.From, isCount: true})
			}
		}
		return needs
	}
	needs = append(needs, milestone{vertex: v, isCount: true})
	for _, e := range v.Sources {
		needs = append(needs, milestone{vertex: e.From})
	}
	for _, e := range v.Targets {
		// The source must know how many partitions to write.
		if e.Router == edge.Router(edge.ScatterGather) && e.To.PlannedTasks == vm.Deferred && e.To.HasBuiltInManager() {
			needs = append(needs, milestone{vertex: e.To, isCount: true})
		}
	}
	return needs
}
