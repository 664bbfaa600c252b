package exchange

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// A router is a user's code, so it may panic or give answers that make no sense. It also cannot
// be stored. A restart takes the router that it is given, and checks that it answers as the old one did.

// pastRouter is what history has of an edge's router.
type pastRouter struct {
	history.Edge
	log *history.Log
	// isMatched says that this run has compared its router's answers with Digest.
	isMatched bool
}

// IsDefined reports whether the edge knows how many partitions each source task writes.
func (e *Edge) IsDefined() bool { return e.partitions >= 0 }

// Partitions returns that number.
func (e *Edge) Partitions() int { return e.partitions }

// LacksRouter reports whether the edge waits for the target's manager to set one.
func (e *Edge) LacksRouter() bool { return e.router == edge.Router(edge.Custom) }

// Define settles the number of partitions, if the router can tell it for a target of so many tasks.
func (e *Edge) Define(targetTasks int) error {
	return e.consult(func() error {
		n := e.router.Partitions(targetTasks)
		if n < 0 {
			return nil
		}
		if n == 0 || n > vm.MaxTasks {
			return fmt.Errorf("an edge has from 1 to %d partitions, not %d", vm.MaxTasks, n)
		}
		if err := e.matchPastPartitions(n); err != nil {
			return err
		}
		e.partitions = n
		return nil
	})
}

// SetRouter replaces the router. If the edge is defined, the new one must agree on the partitions.
func (e *Edge) SetRouter(router edge.Router, targetTasks int) error {
	e.router = router
	if !e.IsDefined() {
		return nil
	}
	return e.consult(func() error {
		if n := router.Partitions(targetTasks); n != e.partitions {
			return fmt.Errorf("the new one asks for %d partitions, and the source already writes %d", n, e.partitions)
		}
		return nil
	})
}

// consult runs code that calls the router.
func (e *Edge) consult(f func() error) error {
	if err := failure.Guard(f); err != nil {
		return fmt.Errorf("router of %s: %w", e.plan, err)
	}
	return nil
}

func (e *Edge) shape() edge.Shape {
	return edge.Shape{Sources: e.from.Tasks(), Targets: e.to.Tasks(), Partitions: e.partitions}
}

// reads reports whether a target task reads any partition of a source task.
func (e *Edge) reads(shape edge.Shape, target, source int) bool {
	partitions := e.router.Reads(shape, target, source)
	return partitions.First < partitions.End
}

func checkRange(r edge.Range, size int, what string) error {
	if r.First != r.End && (r.First < 0 || r.First > r.End || r.End > size) {
		return fmt.Errorf("it names the %s %+v, and there are %d", what, r, size)
	}
	return nil
}

// routesAsDeclared reports whether the router is the built-in one that history's outline names.
func (e *Edge) routesAsDeclared() bool {
	kind, isBuiltIn := e.router.(edge.Kind)
	return isBuiltIn && kind == e.plan.Kind
}

// matchPastPartitions compares a number of partitions with that of earlier runs, or records it for later ones.
func (e *Edge) matchPastPartitions(n int) error {
	past := &e.past
	if past.Partitions != 0 && past.Partitions != n {
		return fmt.Errorf("it asks for %d partitions, and that of an earlier run asked for %d", n, past.Partitions)
	}
	if past.Partitions == 0 && !e.routesAsDeclared() {
		past.log.Record(history.Entry{Kind: history.EdgeDefined, Name: e.plan.To.Name, Part: e.plan.From.Name, Count: n})
	}
	return nil
}

// matchPastRouting does the same for the router's answers, before the first read.
func (e *Edge) matchPastRouting(shape edge.Shape) error {
	past := &e.past
	if past.isMatched || !past.log.IsKept() {
		return nil
	}
	digest := e.digest(shape)
	if past.Digest == "" {
		past.log.Record(history.Entry{Kind: history.EdgeRouted, Name: e.plan.To.Name, Part: e.plan.From.Name, Text: digest})
	} else if past.Digest != digest {
		return errors.New("it routes differently from that of an earlier run")
	}
	past.isMatched = true
	return nil
}

// digest samples three source tasks for each target task, since all pairs could be very many. Journals store its result.
func (e *Edge) digest(shape edge.Shape) string {
	if e.routesAsDeclared() {
		return "as declared"
	}
	hash := fnv.New64a()
	for target := range shape.Targets {
		sources := e.router.Sources(shape, target)
		_, _ = fmt.Fprint(hash, sources) // A hash never fails.
		if sources.First >= sources.End || checkRange(sources, shape.Sources, "") != nil {
			continue
		}
		for _, source := range []int{sources.First, (sources.First + sources.End) / 2, sources.End - 1} {
			_, _ = fmt.Fprint(hash, e.router.Reads(shape, target, source))
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Readers returns the target tasks that read from a source task. The edge must be defined, and its router and task counts final.
func (e *Edge) Readers(source int) (readers []int, err error) {
	err = e.consult(func() error {
		shape := e.shape()
		if e.readers == nil {
			e.readers = indexReaders(e.router, shape)
		}
		for _, target := range slices.Concat(e.readers.bySource[source], e.readers.wide) {
			sources := e.router.Sources(shape, target)
			if sources.First <= source && source < sources.End && e.reads(shape, target, source) {
				readers = append(readers, target)
			}
		}
		return nil
	})
	return readers, err
}

// readerIndex finds the target tasks that may read a source task, without asking the router about every target each time.
type readerIndex struct {
	// bySource has the targets that read from few source tasks, and wide has the others.
	bySource map[int][]int
	wide     []int
}

// maxIndexedSources keeps a readerIndex from becoming a table of all pairs.
const maxIndexedSources = 64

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
