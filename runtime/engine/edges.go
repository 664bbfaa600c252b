package engine

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// edgeRun holds one entry for each source task, whatever the number of target tasks.
type edgeRun struct {
	from, to *vertexRun
	via      string
	// sourceIndex is its place among the sources of to, and targetIndex among the targets of from.
	sourceIndex, targetIndex int
	// kind is as declared, whatever router a manager sets.
	kind   edge.Kind
	router edge.Router
	// partitions is negative until the edge is defined.
	partitions int
	made       []made
	// readers is nil until a source task's records have changed.
	readers  *readerIndex
	versions versionLog
	// waiters holds requests by the source task that they wait for, or by wholeEdge.
	waiters            map[int][]*request
	dropsData          bool
	sourceHasSucceeded bool
	// What earlier runs have recorded of a custom router, and whether this run has compared its own.
	pastPartitions int
	pastDigest     string
	digested       bool
}

// made is what a source task has written to an edge.
type made struct {
	// by is nil while the task has no winner.
	by       *attemptRun
	hasData  bool
	payload  []byte
	fileSize int64
}

func connect(from, to *vertexRun, c connection) {
	e := &edgeRun{from: from, to: to, via: c.via, kind: edge.KindOf(c.router), router: c.router, partitions: -1, waiters: map[int][]*request{}}
	e.sourceIndex = len(to.sources)
	e.targetIndex = len(from.targets)
	from.targets, to.sources, to.bySource[from.id] = append(from.targets, e), append(to.sources, e), e
	from.undefinedEdges++
	to.undefinedEdges++
	to.prerequisites.add(e, 1)
	to.lane.shares = to.lane.shares || e.isShared()
}

// isShared reports whether several target tasks may read the same records.
func (e *edgeRun) isShared() bool { return e.kind == edge.Broadcast || e.kind == edge.Custom }

func (e *edgeRun) describe() string {
	return fmt.Sprintf("the edge from %q to %q", e.from.name, e.to.name)
}

// consult calls a router, which is a user's code.
func (e *edgeRun) consult(f func() error) error {
	if err := guarded(f); err != nil {
		return fmt.Errorf("router of %s: %w", e.describe(), err)
	}
	return nil
}

// define fixes the number of partitions, if the router can tell it by now.
func (e *edgeRun) define() error {
	if e.partitions >= 0 {
		return nil
	}
	return e.consult(func() error {
		n := e.router.Partitions(e.to.planned)
		if n < 0 {
			return nil
		} else if n == 0 || n > vm.MaxTasks {
			return fmt.Errorf("an edge has from 1 to %d partitions, not %d", vm.MaxTasks, n)
		}
		if err := e.matchPartitions(n); err != nil {
			return err
		}
		e.partitions = n
		for _, v := range []*vertexRun{e.from, e.to} {
			if v.undefinedEdges--; v.machine.State() == vertex.StateInitializing {
				v.send(vertex.EventVNullEdgeInitialized())
			}
		}
		return nil
	})
}

func (e *edgeRun) setRouter(router edge.Router) error {
	e.router = router
	if e.partitions < 0 {
		return nil
	}
	return e.consult(func() error {
		if n := router.Partitions(e.to.planned); n != e.partitions {
			return fmt.Errorf("the new one asks for %d partitions, and the source already writes %d", n, e.partitions)
		}
		return nil
	})
}

// publish sends each target what an attempt has written for it, which may be nothing, and sends its other messages on.
func (v *vertexRun) publish(from model.AttemptID, messages []model.Message) {
	var written map[string]bool
	for i, m := range messages {
		if m.Kind == model.Data {
			if written == nil {
				written = map[string]bool{}
			}
			written[m.To] = true
		}
		if messages[i].From = from; m.Kind != model.Wrote {
			v.run.byName[m.To].send(vertex.EventVRouteEvent(messages[i : i+1]))
		}
	}
	var empty []model.Message
	for _, e := range v.targets {
		if !written[e.to.name] {
			if empty == nil {
				empty = []model.Message{{Kind: model.Data, From: from}}
			}
			e.to.send(vertex.EventVRouteEvent(empty))
		}
	}
}

func (v *vertexRun) Route(_ context.Context, messages []model.Message) error {
	for _, m := range messages {
		source, index := v.run.vertices[m.From.Task.Vertex], int(m.From.Task.Index)
		switch e := v.bySource[source.id]; m.Kind {
		case model.ForManager:
			v.notifyManager(func(h *vm.Host) error { return h.Tell(source.name, index, m.Payload) })
		case model.InputFailed:
			e.made[index] = made{}
		case model.Data:
			e.made[index] = made{v.run.attempt(m.From), m.Payload != nil || m.FileSize > 0, m.Payload, m.FileSize}
			v.notifyManager(func(h *vm.Host) error { return h.ReportSizes(source.name, index, m.Sizes) })
			e.wake(index)
			e.noteIfUnread(e.made[index])
		}
	}
	return nil
}

func (e *edgeRun) noteIfUnread(m made) {
	if m.hasData && e.kind == edge.ScatterGather && e.to.configured && e.to.count == 0 && !e.dropsData {
		e.dropsData = true
		e.to.run.dag.send(dag.EventDagDiagnosticUpdate(fmt.Sprintf("vertex %q has no tasks to read the records of %q", e.to.name, e.from.name)))
	}
}
