package vertexrun

import (
	"slices"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/updates"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// size is what has been decided about a vertex's tasks, besides their number.
type size struct {
	// planned is the count that sources partition their data for, or vm.Deferred. The vertex may later shrink below it.
	planned int
	// isFinal says that the number of tasks cannot change.
	isFinal bool
	// scheduled counts the tasks that the manager has let run.
	scheduled int
	// emptyCompletionIsSent says that the vertex has no tasks, and has sent itself V_COMPLETED.
	emptyCompletionIsSent bool
}

// Obey implements manager.Vertex.
func (v callbacks) Obey(decided vm.Decisions) error {
	if decided.Tasks != v.tasks.Len() {
		v.tasks.Resize(decided.Tasks)
		v.announce(updates.TasksChanged)
	}
	for _, routing := range decided.Routers {
		source := v.sourceConnection(v.env.Plan.Vertex(routing.Source).ID)
		if err := source.SetRouter(routing.Router, v.size.planned); err != nil {
			return err
		}
	}
	for _, settled := range decided.Splits {
		if !v.recovered.IsConfigured {
			v.record(history.Entry{Kind: history.InputInitialized, Part: settled.Input, Splits: settled.Splits})
		}
		v.Send(vertex.EventVInputDataInformation(settled.Input, settled.Splits))
	}
	if decided.Configured && !v.size.isFinal {
		if err := v.finalizeTaskCount(); err != nil {
			return err
		}
	}
	v.defineSourceEdges()
	v.signalIfReady()
	v.size.scheduled += len(decided.Scheduled)
	v.tasks.Enqueue(decided.Scheduled)
	v.advance()
	return nil
}

// FailOnPlugin implements manager.Vertex and attemptrun.Vertex.
func (v callbacks) FailOnPlugin(err error) { v.failOnPlugin(err) }

// MayStartTasks implements taskrun.Vertex.
func (v callbacks) MayStartTasks() bool {
	return v.startup.awaitedByTasks == 0 && !v.allOutputs.IsVerifying()
}

// failOnPlugin follows an error of the manager, or of the router of an edge into the vertex.
func (v *Vertex) failOnPlugin(err error) {
	v.disableManager()
	v.Send(vertex.EventVManagerUserCodeError(err))
}

func (v *Vertex) disableManager() {
	v.manager.Disable()
	v.tasks.ClearQueue()
}

// finalizeTaskCount makes the number of tasks final, and tells the targets.
func (v *Vertex) finalizeTaskCount() error {
	for _, c := range slices.Concat(v.sources, v.targets) {
		otherIsFinal := c.from.size.isFinal || c.to.size.isFinal
		if c.plan.Kind == edge.OneToOne && otherIsFinal && c.from.tasks.Len() != c.to.tasks.Len() {
			return c.plan.SizeMismatch(c.from.tasks.Len(), c.to.tasks.Len())
		}
	}
	v.size.isFinal = true
	name := v.plan.Name
	count := v.tasks.Len()
	v.announce(updates.Configured)
	if !v.recovered.IsConfigured {
		v.record(history.Entry{Kind: history.VertexConfigured, Count: count})
	}
	if count == 0 {
		// A source may have written before this count was final.
		for _, c := range v.sources {
			for source := range c.from.tasks.Len() {
				c.warnIfUnread(source)
			}
		}
	}
	for _, c := range v.targets {
		c.to.manager.Tell(func(h *vm.Host) error { return h.SourceConfigured(name, count) })
		c.Open()
	}
	return nil
}

// advance starts the tasks that are due, or completes a vertex that has none.
func (v *Vertex) advance() {
	v.tasks.Feed()
	if v.size.isFinal && v.manager.HasStarted() && v.startup.awaitedByTasks == 0 {
		v.completeIfEmpty()
	}
}

// completeIfEmpty sends a vertex of no tasks the event that stands for the end of its last task.
func (v *Vertex) completeIfEmpty() {
	if v.tasks.Len() == 0 && !v.size.emptyCompletionIsSent {
		v.size.emptyCompletionIsSent = true
		v.Send(vertex.EventVCompleted())
	}
}

// tellManagerOfEnd leaves out the built-in managers, which do not listen. A job for each task would be costly.
func (v *Vertex) tellManagerOfEnd(index int, end model.End) {
	if v.plan.HasBuiltInManager() || end == model.Killed {
		return
	}
	var err error
	if end == model.Failed {
		err = v.tasks.Task(index).Failure()
	}
	v.manager.Tell(func(h *vm.Host) error { return h.TaskEnded(index, err) })
}
