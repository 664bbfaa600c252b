package engine

import (
	"errors"
	"fmt"
	"hash/fnv"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// A router cannot be stored, so a restart takes the one that it is given, and checks that it answers as the old one did.

func (e *edgeRun) routesAsDeclared() bool {
	kind, builtIn := e.router.(edge.Kind)
	return builtIn && kind == e.kind
}

func (e *edgeRun) matchPartitions(n int) error {
	switch {
	case e.to.run.history == nil || e.pastPartitions == n || e.pastPartitions == 0 && e.routesAsDeclared():
	case e.pastPartitions == 0:
		e.to.record(Entry{Kind: EdgeDefined, Part: e.from.name, Count: n})
	default:
		return fmt.Errorf("it asks for %d partitions, and that of an earlier run asked for %d", n, e.pastPartitions)
	}
	return nil
}

func (e *edgeRun) matchRouting(shape edge.Shape) error {
	if e.digested || e.to.run.history == nil {
		return nil
	}
	if digest := e.digest(shape); e.pastDigest == "" {
		e.to.record(Entry{Kind: EdgeRouted, Part: e.from.name, Text: digest})
	} else if e.pastDigest != digest {
		return errors.New("it routes differently from that of an earlier run")
	}
	e.digested = true
	return nil
}

// digest samples three source tasks for each target task, since all pairs could be very many.
func (e *edgeRun) digest(shape edge.Shape) string {
	if e.routesAsDeclared() {
		return "as declared"
	}
	hash := fnv.New64a()
	for target := range shape.Targets {
		sources := e.router.Sources(shape, target)
		_, _ = fmt.Fprint(hash, sources)
		if sources.First < sources.End && checkRange(sources, shape.Sources, "") == nil {
			for _, source := range []int{sources.First, (sources.First + sources.End) / 2, sources.End - 1} {
				_, _ = fmt.Fprint(hash, e.router.Reads(shape, target, source))
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
