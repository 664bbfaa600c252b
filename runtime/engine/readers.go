package engine

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// readerIndex finds the target tasks that may read a source task, without asking the router about every target each time.
type readerIndex struct {
	// bySource has the targets that read from few source tasks, and wide has the others.
	bySource map[int][]int
	wide     []int
}

// maxIndexedSources keeps a readerIndex from becoming a table of all pairs.
const maxIndexedSources = 64

// readersOf returns the target tasks that read from a source task, or all of them if the router cannot say.
func (e *edgeRun) readersOf(source int) []int {
	if e.kind == edge.After {
		return nil
	}
	var readers []int
	// Until it has scheduled a task, a user's manager may still replace the router.
	routerIsFinal := e.to.manager.scheduled > 0 || isBuiltIn(e.to.plugin)
	if routerIsFinal && e.partitions > 0 {
		err := e.consult(func() error {
			readers = e.askForReaders(source)
			return nil
		})
		if err == nil {
			return readers
		}
	}
	for target := range e.to.count {
		readers = append(readers, target)
	}
	return readers
}

func (e *edgeRun) askForReaders(source int) []int {
	// While the count is open, no task of the target has run.
	if !e.to.configured && !e.to.declared.Restored {
		return nil
	}
	shape := edge.Shape{Sources: e.from.count, Targets: e.to.count, Partitions: e.partitions}
	if e.readers == nil {
		e.readers = indexReaders(e.router, shape)
	}
	return slices.DeleteFunc(slices.Concat(e.readers.bySource[source], e.readers.wide), func(target int) bool {
		sources := e.router.Sources(shape, target)
		if source < sources.First || source >= sources.End {
			return true
		}
		partitions := e.router.Reads(shape, target, source)
		return partitions.First == partitions.End
	})
}

func indexReaders(router edge.Router, shape edge.Shape) *readerIndex {
	index := &readerIndex{bySource: map[int][]int{}}
	for target := range shape.Targets {
		sources := router.Sources(shape, target)
		if sources.End-sources.First > maxIndexedSources {
			index.wide = append(index.wide, target)
			continue
		}
		for source := sources.First; source < sources.End; source++ {
			index.bySource[source] = append(index.bySource[source], target)
		}
	}
	return index
}
