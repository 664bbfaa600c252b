package vertexrun

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/exchange"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/workdir"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// connection is an edge with the vertices at its ends.
type connection struct {
	*exchange.Edge
	plan     *plan.Edge
	from, to *Vertex
	// sourceHasSucceeded stays true if the source runs again.
	sourceHasSucceeded bool
	// hasWarned says that the user has been told that nothing reads the edge's records.
	hasWarned bool
}

func connect(from, to *Vertex, planned *plan.Edge, recovered history.Edge) {
	c := &connection{Edge: exchange.New(planned, edgeEnd{from}, edgeEnd{to}, from.env.Log, recovered), plan: planned, from: from, to: to}
	from.targets = append(from.targets, c)
	to.sources = append(to.sources, c)
	from.startup.undefinedEdges++
	to.startup.undefinedEdges++
	if planned.HoldsTasks {
		to.startup.awaitedByTasks++
	}
	if planned.Kind == edge.After {
		to.startup.awaitedByInitializers++
	}
}

// edgeEnd implements exchange.End.
type edgeEnd struct{ vertex *Vertex }

func (e edgeEnd) Tasks() int      { return e.vertex.tasks.Len() }
func (e edgeEnd) Distance() int32 { return e.vertex.startup.distance }

// define settles the edge's partitions if its router can tell them by now, and then tells both ends.
func (c *connection) define() error {
	if c.IsDefined() {
		return nil
	}
	if err := c.Define(c.to.size.planned); err != nil {
		return err
	}
	if c.IsDefined() {
		c.from.noteEdgeDefined()
		c.to.noteEdgeDefined()
	}
	return nil
}

// warnIfUnread tells the user, once, if a source task has written records for a vertex that has no tasks.
func (c *connection) warnIfUnread(source int) {
	hasNoReaders := c.plan.Kind == edge.ScatterGather && c.to.size.isFinal && c.to.tasks.Len() == 0
	if hasNoReaders && !c.hasWarned && c.HasData(source) {
		c.hasWarned = true
		c.to.env.Warn(fmt.Sprintf("vertex %q has no tasks to read the records of %q", c.plan.To.Name, c.plan.From.Name))
	}
}

func (v *Vertex) sourceConnection(source model.VertexID) *connection {
	return v.sources[v.plan.EdgeFrom(source).SourceIndex]
}

func (v *Vertex) sendToTargets(ev vertex.Event) {
	for _, c := range v.targets {
		c.to.Send(ev)
	}
}

// Source implements attemptrun.Vertex.
func (v callbacks) Source(index int) *exchange.Edge { return v.sources[index].Edge }

// CanHaveRead implements attemptrun.Vertex.
func (v callbacks) CanHaveRead(id model.AttemptID) bool {
	return v.plan.EdgeFrom(id.Task.Vertex) != nil && v.all[id.Task.Vertex].tasks.HasEndedAttempt(id)
}

// Publish implements taskrun.Vertex.
func (v callbacks) Publish(from model.AttemptID, messages []model.Message) { v.publish(from, messages) }

// Unpublish implements taskrun.Vertex.
func (v callbacks) Unpublish(from model.AttemptID) {
	v.sendToTargets(vertex.EventVRouteEvent([]model.Message{{Kind: model.InputFailed, From: from}}))
}

// publish sends an attempt's messages to their vertices. A target for which it has no records gets an empty Data, so that it does not wait.
func (v *Vertex) publish(from model.AttemptID, messages []model.Message) {
	hasRecords := make([]bool, len(v.targets))
	for i := range messages {
		m := &messages[i]
		m.From = from
		if m.Kind == model.Wrote {
			continue
		}
		to := v.env.Plan.Vertex(m.To)
		if m.Kind == model.Data {
			target := to.EdgeFrom(v.plan.ID).TargetIndex
			hasRecords[target] = true
			v.targets[target].SetVolume(int(from.Task.Index), exchange.VolumeOf(*m))
		}
		v.all[to.ID].Send(vertex.EventVRouteEvent(messages[i : i+1]))
	}
	if !slices.Contains(hasRecords, false) {
		return
	}
	noRecords := vertex.EventVRouteEvent([]model.Message{{Kind: model.Data, From: from}})
	for i, c := range v.targets {
		if !hasRecords[i] {
			c.SetVolume(int(from.Task.Index), exchange.Volume{})
			c.to.Send(noRecords)
		}
	}
}

// receive takes in a message from another vertex's attempt.
func (v *Vertex) receive(m model.Message) {
	sender := v.all[m.From.Task.Vertex]
	name := sender.plan.Name
	index := int(m.From.Task.Index)
	switch m.Kind {
	case model.ForManager:
		v.manager.Tell(func(h *vm.Host) error { return h.Tell(name, index, m.Payload) })
	case model.InputFailed:
		v.sourceConnection(sender.plan.ID).Withdraw(index)
	case model.Data:
		v.manager.Tell(func(h *vm.Host) error { return h.ReportSizes(name, index, m.Sizes) })
		c := v.sourceConnection(sender.plan.ID)
		c.Put(sender.tasks.Attempt(m.From), m)
		c.warnIfUnread(index)
	}
}

// intermediateData is what a vertex knows about the records that its winners have written.
type intermediateData struct {
	// varies says that a task has written other records when it ran again.
	varies bool
	// isBeingChecked says that a job is looking at the files.
	isBeingChecked bool
	// unfinishedTarget is the index of the target last found unfinished. The next scan starts there.
	unfinishedTarget int
}

// releaseDataIfRead drops the vertex's records once every target has succeeded. If a target must run again, they are made again.
//
// A vertex that commits early keeps them, since it could not make them again. So does one whose
// records vary: making those again would make more work stale, and that could go on for ever.
func (v *Vertex) releaseDataIfRead() {
	if len(v.targets) == 0 || v.commitsEarly() || v.data.varies {
		return
	}
	for range v.targets {
		if v.targets[v.data.unfinishedTarget].mayBeRead() {
			return
		}
		v.data.unfinishedTarget = (v.data.unfinishedTarget + 1) % len(v.targets)
	}
	var files []workdir.File
	for t := range v.tasks.Made() {
		winner := t.Winner()
		if winner == nil || !winner.HasProduct() {
			continue
		}
		files = append(files, winner.ReleaseData()...)
		for _, c := range v.targets {
			c.DropPayload(t.Index())
		}
	}
	v.env.RemoveFiles(files)
}

func (c *connection) mayBeRead() bool {
	return c.plan.Kind != edge.After && (c.to.State() != vertex.StateSucceeded || c.to.tasks.HasStale())
}

// CheckData implements attemptrun.Vertex. It follows the loss of one task's data. Whatever else is missing or damaged
// then counts as released, so that it is all made again at once, and readers do not come upon it one failure at a time.
func (v callbacks) CheckData() {
	if v.data.isBeingChecked {
		return
	}
	var winners []*attemptrun.Attempt
	var checks []func() bool
	for t := range v.tasks.Made() {
		if t.Winner() == nil {
			continue
		}
		check := t.Winner().DataCheck()
		if check != nil {
			winners = append(winners, t.Winner())
			checks = append(checks, check)
		}
	}
	if len(checks) == 0 {
		return
	}
	v.data.isBeingChecked = true
	for _, c := range v.targets {
		c.Pause()
	}
	var lost []*attemptrun.Attempt
	work := func(ctx context.Context) error {
		for i, isLost := range checks {
			if ctx.Err() == nil && isLost() {
				lost = append(lost, winners[i])
			}
		}
		return nil
	}
	v.env.Supervisor.Submit("check intermediate data", work, func(error) {
		v.data.isBeingChecked = false
		for _, a := range lost {
			a.MarkDataLost()
		}
		for _, c := range v.targets {
			c.Resume()
		}
	})
}
