// Package edge says how data moves between the tasks of two vertices. Each source task
// writes numbered partitions, and a Router says which of them each target task reads.
// It is asked when a task reads, so no table of pairs is ever built.
package edge

import "fmt"

// Router is the rule of one edge. Its methods run on the dispatcher, so they must be
// quick, and give the same answer each time.
type Router interface {
	// Partitions returns how many partitions each source task writes, given the task count that the
	// target starts with. That is negative while unknown, and a negative answer holds the source back.
	Partitions(targets int) int
	// Sources returns the source tasks that a target task may read from.
	Sources(s Shape, target int) Range
	// Reads returns the partitions that a target task reads of one of those. It may be empty.
	Reads(s Shape, target, source int) Range
}

// Shape is the final size of an edge. A manager may have changed Targets since Partitions was fixed.
type Shape struct{ Sources, Targets, Partitions int }

// Range is the numbers from First up to, but not including, End.
type Range struct{ First, End int }

// Kind is a sort of edge, and the Router for it.
type Kind uint8

const (
	// OneToOne takes each task's data to the task of the same number.
	OneToOne Kind = iota + 1
	// Broadcast takes each task's data to every task.
	Broadcast
	// ScatterGather takes partition n of every task's data to task n. If the
	// target's task count changes, the partitions are shared out in even runs.
	ScatterGather
	// Custom is the kind of every other Router. As a Router, it stands for one that the target's manager will set.
	Custom
)

// KindOf returns Custom for any router that is not a Kind.
func KindOf(r Router) Kind {
	if kind, ok := r.(Kind); ok {
		return kind
	}
	return Custom
}

func (k Kind) String() string {
	if k < OneToOne || k > Custom {
		return fmt.Sprintf("edge.Kind(%d)", uint8(k))
	}
	return [...]string{"one-to-one", "broadcast", "scatter-gather", "custom"}[k-OneToOne]
}

// Partitions implements Router.
func (k Kind) Partitions(targets int) int {
	switch {
	case k == OneToOne || k == Broadcast:
		return 1
	case k == ScatterGather && targets >= 0:
		return max(targets, 1) // Writers divide by it.
	}
	return -1
}

// Sources implements Router.
func (k Kind) Sources(s Shape, target int) Range {
	if k == OneToOne {
		return Range{target, target + 1}
	}
	return Range{0, s.Sources}
}

// Reads implements Router.
func (k Kind) Reads(s Shape, target, _ int) Range {
	switch {
	case k != ScatterGather:
		return Range{0, 1}
	case s.Partitions == s.Targets:
		return Range{target, target + 1}
	}
	share := func(tasks int) int { return int(int64(tasks) * int64(s.Partitions) / int64(s.Targets)) }
	return Range{share(target), share(target + 1)}
}

// Merged is ScatterGather to a vertex that has shrunk: each task reads so many partitions in a row, and the last reads the rest.
type Merged int

// Partitions implements Router.
func (Merged) Partitions(targets int) int { return ScatterGather.Partitions(targets) }

// Sources implements Router.
func (Merged) Sources(s Shape, target int) Range { return ScatterGather.Sources(s, target) }

// Reads implements Router.
func (m Merged) Reads(s Shape, target, _ int) Range {
	first := min(target*int(m), s.Partitions)
	if target == s.Targets-1 {
		return Range{first, s.Partitions}
	}
	return Range{first, min(first+int(m), s.Partitions)}
}
