package engine

import (
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
)

// prerequisites counts the sources that have yet to succeed before parts of a vertex may run, whatever its manager has scheduled.
type prerequisites struct{ ofTasks, ofInitializers int }

// holdsTasks reports whether the target's tasks wait for the source to succeed.
func (e *edgeRun) holdsTasks() bool {
	return e.kind == edge.After || e.kind == edge.Broadcast && e.to.awaitsBroadcasts
}

func (p *prerequisites) add(e *edgeRun, n int) {
	if e.holdsTasks() {
		p.ofTasks += n
	}
	if e.kind == edge.After {
		p.ofInitializers += n
	}
}

// noteSourceSucceeded lets go of what the edge holds back. A source that runs again later does not hold it back again.
func (e *edgeRun) noteSourceSucceeded() {
	if e.sourceHasSucceeded {
		return
	}
	e.sourceHasSucceeded = true
	v := e.to
	v.prerequisites.add(e, -1)
	if e.kind == edge.After && v.machine.State() == vertex.StateInitializing {
		v.initializeInputs()
	}
	v.advance()
}
