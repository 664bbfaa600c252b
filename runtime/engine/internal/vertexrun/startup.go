package vertexrun

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// startup is how far a vertex has got from NEW to RUNNING, and what it still waits for.
type startup struct {
	// These count the sources that have sent V_INIT, and that have started.
	sourcesInitialized, sourcesStarted int
	// isStartDue says that V_START is to follow as soon as the vertex is INITED.
	isStartDue bool
	// distance is the length of the longest path from a root.
	distance int32
	// undefinedEdges counts the edges, in or out, that do not know their partitions.
	undefinedEdges int
	// These count the sources that must still succeed before the tasks may run, and before the initializers may.
	awaitedByTasks, awaitedByInitializers int
	// These times are of the first run that got so far.
	initializedAt, startedAt time.Time

	recoveryCheck checkProgress
	recoveryErr   error
}

// initResult is what a vertex in INITIALIZING finds when it looks at what it waits for.
type initResult uint8

const (
	initWaiting initResult = iota
	initReady
	initFailed
)

// tryToEndInit does what goes with leaving INITIALIZING, if the vertex can.
func (v *Vertex) tryToEndInit() initResult {
	if err := v.setUpError(); err != nil {
		v.failUnstarted(model.InitFailure, err)
		return initFailed
	}
	if !v.isReady() {
		return initWaiting
	}
	v.becomeInited()
	return initReady
}

// isReady reports whether the vertex has all that it needs to be INITED.
func (v *Vertex) isReady() bool {
	recoveryIsChecked := v.recovered.Attempts.IsEmpty() || v.startup.recoveryCheck == checkDone
	return v.knowsTaskCount() && v.startup.undefinedEdges == 0 && v.outputs.IsSetUp() && recoveryIsChecked
}

// knowsTaskCount waits for every input, since each may raise the count.
func (v *Vertex) knowsTaskCount() bool {
	return v.tasks.Len() != vm.Deferred && len(v.splits) == len(v.plan.Inputs)
}

func (v *Vertex) setUpError() error { return cmp.Or(v.outputs.SetUpError(), v.startup.recoveryErr) }

// signalIfReady follows news that came outside the vertex's own steps, and may have ended the wait in INITIALIZING.
func (v *Vertex) signalIfReady() {
	if v.State() == vertex.StateInitializing && (v.isReady() || v.setUpError() != nil) {
		v.Send(vertex.EventVReadyToInit())
	}
}

func (v *Vertex) noteOutputSetUp() {
	v.checkRecoveredWork()
	v.signalIfReady()
}

func (v *Vertex) becomeInited() {
	v.stampOnce(&v.startup.initializedAt, history.VertexInitialized)
	v.startIfDue()
}

func (v *Vertex) startIfDue() {
	if v.startup.isStartDue {
		v.Send(vertex.EventVStart())
	}
}

// stampOnce sets and records a time, unless an earlier run has.
func (v *Vertex) stampOnce(at *time.Time, kind history.EntryKind) {
	if at.IsZero() {
		*at = v.env.Supervisor.Now()
		v.record(history.Entry{Kind: kind, Time: *at})
	}
}

func (v *Vertex) createManager() {
	declared := v.plan.ForManager()
	declared.Tasks = v.recovered.Tasks
	declared.Restored = v.recovered.IsConfigured
	v.manager.Create(v.plan.Plugin, declared)
}

// initializeInputs acts once: as the vertex leaves NEW, or else when the last source that it comes after has succeeded.
func (v *Vertex) initializeInputs() {
	if v.startup.awaitedByInitializers > 0 {
		return
	}
	for _, in := range v.plan.Inputs {
		if v.recovered.IsConfigured {
			v.Send(vertex.EventVRootInputInitialized(in.Name, v.recovered.Splits[in.Name]))
		} else {
			v.runInitializer(in)
		}
	}
}

func (v *Vertex) runInitializer(in plan.Input) {
	var splits [][]byte
	work := func(ctx context.Context) (err error) {
		splits, err = in.Initialize(ctx)
		return err
	}
	v.env.Supervisor.Submit(fmt.Sprintf("initialize input %q of vertex %q", in.Name, v.plan.Name), work, func(err error) {
		if err != nil {
			v.Send(vertex.EventVRootInputFailed(in.Name, err))
		} else {
			v.Send(vertex.EventVRootInputInitialized(in.Name, splits))
		}
	})
}

func inputError(input string, err error) error {
	return fmt.Errorf("initializer of input %q: %w", input, err)
}

// defineTargetEdges defines those of the outgoing edges that can be by now. It also fails if a group's output could not be set up.
func (v *Vertex) defineTargetEdges() error {
	if err := v.setUpError(); err != nil {
		return err
	}
	for _, c := range v.targets {
		if err := c.define(); err != nil {
			return err
		}
	}
	return nil
}

// defineSourceEdges lets sources go on that wait for this vertex's count or routers.
func (v *Vertex) defineSourceEdges() {
	if v.size.planned == vm.Deferred && v.knowsTaskCount() {
		v.size.planned = v.tasks.Len()
		v.record(history.Entry{Kind: history.VertexPlanned, Count: v.size.planned})
	}
	if v.startup.undefinedEdges == 0 {
		return
	}
	for _, c := range v.sources {
		if err := c.define(); err != nil {
			v.failOnPlugin(err)
			return
		}
	}
}

func (v *Vertex) noteEdgeDefined() {
	v.startup.undefinedEdges--
	if v.State() == vertex.StateInitializing {
		v.Send(vertex.EventVNullEdgeInitialized())
	}
}

// noteSourceSucceeded lets go of what an edge holds back. A source that runs again later does not hold it back again.
func (v *Vertex) noteSourceSucceeded(c *connection) {
	source := c.plan.From.Name
	v.manager.Tell(func(h *vm.Host) error { return h.SourceFinished(source) })
	if c.sourceHasSucceeded {
		return
	}
	c.sourceHasSucceeded = true
	if c.plan.HoldsTasks {
		v.startup.awaitedByTasks--
	}
	if c.plan.Kind == edge.After {
		v.startup.awaitedByInitializers--
		if v.State() == vertex.StateInitializing {
			v.initializeInputs()
		}
	}
	v.advance()
}
