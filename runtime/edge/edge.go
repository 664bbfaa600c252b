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

// PartitionsPerTask depends on the counts alone, so vertices that have shrunk alike still get the same keys.
func (s Shape) PartitionsPerTask() int { return (s.Partitions + s.Targets - 1) / s.Targets }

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
	// target shrinks, each task reads Shape.PartitionsPerTask of them in a row.
	ScatterGather
	// Custom is the kind of every other Router. As a Router, it stands for one that the target's manager will set.
	Custom
	// After carries no records. No task or initializer of the target runs until the source has succeeded.
	After
)

// KindOf returns Custom for any router that is not a Kind.
func KindOf(r Router) Kind {
	if kind, ok := r.(Kind); ok {
		return kind
	}
	return Custom
}

func (k Kind) String() string {
	if k < OneToOne || k > After {
		return fmt.Sprintf("edge.Kind(%d)", uint8(k))
	}
	return [...]string{"one-to-one", "broadcast", "scatter-gather", "custom", "after"}[k-OneToOne]
}

// Partitions implements Router.
func (k Kind) Partitions(targets int) int {
	switch {
	case k == OneToOne || k == Broadcast || k == After:
		return 1
	case k == ScatterGather && targets >= 0:
		return max(targets, 1) // Writers divide by it.
	}
	return -1
}

// Sources implements Router.
func (k Kind) Sources(s Shape, target int) Range {
	switch k {
	case OneToOne:
		return Range{target, target + 1}
	case After:
		return Range{}
	}
	return Range{0, s.Sources}
}

// Reads implements Router.
func (k Kind) Reads(s Shape, target, _ int) Range {
	if k != ScatterGather {
		return Range{0, 1}
	}
	run := s.PartitionsPerTask()
	return Range{min(target*run, s.Partitions), min((target+1)*run, s.Partitions)}
}
