package edge

import "fmt"

// Router decides which data each target task of an edge reads. Its methods run on the engine's dispatcher, so they
// must be quick. They must give the same answer each time.
type Router interface {
	// Partitions returns how many partitions each source task writes, given the target's initial task count.
	// targets is negative while that count is unknown. A negative result makes the source wait.
	Partitions(targets int) int
	// Sources returns the source tasks that a target task may read from.
	Sources(s Shape, target int) Range
	// Reads returns the partitions that a target task reads from one of those source tasks. The range may be
	// empty.
	Reads(s Shape, target, source int) Range
}

// Shape is the final size of an edge: the task counts of its two vertices, and the partitions of each source task.
// A manager may have changed Targets after Partitions was fixed.
type Shape struct{ Sources, Targets, Partitions int }

// PartitionsPerTask returns how many consecutive partitions each target task reads on a scatter-gather edge. It
// depends only on the counts, so two vertices that have shrunk to the same size get the same keys in the same
// tasks.
func (s Shape) PartitionsPerTask() int { return (s.Partitions + s.Targets - 1) / s.Targets }

// Range is the numbers from First up to, but not including, End.
type Range struct{ First, End int }

// Kind identifies a type of edge. Each Kind is also the Router for that type.
type Kind uint8

const (
	// OneToOne takes each task's data to the task of the same number.
	OneToOne Kind = iota + 1
	// Broadcast takes each task's data to every task.
	Broadcast
	// ScatterGather takes partition n of every task's data to task n. If the
	// target shrinks, each task reads Shape.PartitionsPerTask of them in a row.
	ScatterGather
	// Custom is the kind of any Router that is not a Kind. Used as a Router, it is a placeholder that the target's
	// manager must replace.
	Custom
	// After carries no records. No task or initializer of the target runs until the source has succeeded.
	After
)

// KindOf returns the router itself if it is a Kind, and Custom otherwise.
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
		return max(targets, 1) // Writers divide by the count, so it must not be 0.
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
	perTask := s.PartitionsPerTask()
	return Range{min(target*perTask, s.Partitions), min((target+1)*perTask, s.Partitions)}
}
