package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// opening is how far a vertex has got from NEW to RUNNING.
type opening struct {
	// inits and starts count the sources that have sent V_INIT, and that have started.
	inits, starts  int
	startPending   bool
	distance       int32
	undefinedEdges int
	pastCheck      checkState
	pastErr        error
	// These times are of the first run that got so far.
	initializedAt, startedAt time.Time
}

func (v *vertexRun) Init(context.Context) (vertex.InitOutcome, error) {
	if v.inits++; v.inits < len(v.sources) {
		return vertex.InitWaiting, nil
	}
	err := v.setupError()
	for i := 0; err == nil && i < len(v.targets); i++ {
		err = v.targets[i].define()
	}
	if err != nil {
		v.failUnstarted(model.InitFailure, err)
		return vertex.InitFailed, nil
	}
	v.createManager()
	v.initializeInputs()
	for _, o := range v.outputs {
		o.setUp()
	}
	v.checkPast()
	if v.sendToTargets(vertex.EventVInit()); !v.ready() {
		return vertex.InitDeferred, nil
	}
	v.becomeInited()
	return vertex.InitReady, nil
}

// initializeInputs acts once: as the vertex leaves NEW, or else when the last source that it comes after has succeeded.
func (v *vertexRun) initializeInputs() {
	if v.prerequisites.ofInitializers > 0 {
		return
	}
	for _, in := range v.inputs {
		v.initialize(in)
	}
}

func (v *vertexRun) initialize(in input) {
	if v.declared.Restored {
		v.send(vertex.EventVRootInputInitialized(in.name, v.past.splits[in.name]))
		return
	}
	var splits [][]byte
	v.run.shift.submit(v.run.working, fmt.Sprintf("initialize input %q of vertex %q", in.name, v.name), func(ctx context.Context) (err error) {
		splits, err = in.initialize(ctx)
		return err
	}, func(err error) {
		if err != nil {
			v.send(vertex.EventVRootInputFailed(in.name, err))
		} else {
			v.send(vertex.EventVRootInputInitialized(in.name, splits))
		}
	})
}

func (v *vertexRun) PassSplitsToManager(_ context.Context, input string, splits [][]byte) error {
	v.tellManager(func(h *vm.Host) error { return h.InputInitialized(input, splits) })
	return nil
}

func (v *vertexRun) KeepSplits(_ context.Context, input string, splits [][]byte) (vertex.KeepSplitsOutcome, error) {
	v.splits[input] = splits
	v.defineEdges()
	return endInit(v, vertex.KeepSplitsWaiting, vertex.KeepSplitsReady, vertex.KeepSplitsFailed), nil
}

func (v *vertexRun) AcceptRouter(context.Context) (vertex.AcceptRouterOutcome, error) {
	return endInit(v, vertex.AcceptRouterWaiting, vertex.AcceptRouterReady, vertex.AcceptRouterFailed), nil
}

func (v *vertexRun) FinishInit(context.Context) (vertex.FinishInitOutcome, error) {
	return endInit(v, 0, vertex.FinishInitReady, vertex.FinishInitFailed), nil
}

// endInit leaves INITIALIZING if it can.
func endInit[O ~uint8](v *vertexRun, waiting, ready, failed O) O {
	if err := v.setupError(); err != nil {
		v.failUnstarted(model.InitFailure, err)
		return failed
	}
	if !v.ready() {
		return waiting
	}
	v.becomeInited()
	return ready
}

func (v *vertexRun) becomeInited() {
	v.stamp(&v.initializedAt, VertexInitialized)
	v.startIfPending()
}

func (v *vertexRun) stamp(at *time.Time, kind EntryKind) {
	if at.IsZero() {
		*at = v.run.dispatcher.Now()
		v.record(Entry{Kind: kind, Time: *at})
	}
}

func (v *vertexRun) ready() bool {
	return v.countKnown() && v.undefinedEdges == 0 && v.outputsAreSetUp() && (v.past.tasks == nil || v.pastCheck == checked)
}

func (v *vertexRun) outputsAreSetUp() bool {
	return !slices.ContainsFunc(v.outputs, func(o *outputRun) bool { return !o.isSetUp })
}

// countKnown waits for every input, since each may raise the count.
func (v *vertexRun) countKnown() bool { return v.count != Deferred && len(v.splits) == len(v.inputs) }

func (v *vertexRun) setupError() error {
	for _, o := range v.outputs {
		if o.setupErr != nil {
			return o.setupErr
		}
	}
	return v.pastErr
}

func (v *vertexRun) signalIfReady() {
	if v.machine.State() == vertex.StateInitializing && (v.ready() || v.setupError() != nil) {
		v.send(vertex.EventVReadyToInit())
	}
}

// defineEdges lets sources go on that wait for this vertex's count or routers.
func (v *vertexRun) defineEdges() {
	if v.planned == Deferred && v.countKnown() {
		v.planned = v.count
		v.record(Entry{Kind: VertexPlanned, Count: v.planned})
	}
	for i := 0; v.undefinedEdges > 0 && i < len(v.sources); i++ {
		if err := v.sources[i].define(); err != nil {
			v.failOnPlugin(err)
			return
		}
	}
}

func (v *vertexRun) DeferStart(context.Context) error {
	if v.sources != nil {
		return fmt.Errorf("V_START came from outside a vertex that has %d sources", len(v.sources))
	}
	v.startPending = true
	return nil
}

func (v *vertexRun) CountStartedSource(_ context.Context, _ model.VertexID, distance int32) error {
	v.starts++
	v.distance, v.startPending = max(v.distance, distance+1), v.starts == len(v.sources)
	if v.machine.State() == vertex.StateInited {
		v.startIfPending()
	}
	return nil
}

func (v *vertexRun) startIfPending() {
	if v.startPending {
		v.send(vertex.EventVStart())
	}
}

func (v *vertexRun) Start(context.Context) error {
	v.stamp(&v.startedAt, VertexStarted)
	v.startManager()
	v.sendToTargets(vertex.EventVSourceVertexStarted(v.id, v.distance))
	return nil
}

func (v *vertexRun) FailOnInput(_ context.Context, input string, err error) error {
	v.failUnstarted(model.RootInputInitFailure, inputError(input, err))
	return nil
}

func inputError(input string, err error) error {
	return fmt.Errorf("initializer of input %q: %w", input, err)
}

func (v *vertexRun) FailOnManager(_ context.Context, err error) error {
	v.failUnstarted(model.UserCodeFailure, err)
	return nil
}

func (v *vertexRun) failUnstarted(cause model.Cause, err error) {
	v.why = model.Termination{Cause: cause, Err: err}
	v.finish(model.Failed)
}

func (v *vertexRun) KillUnstarted(_ context.Context, cause model.Cause) error {
	v.why.Cause = cause
	v.finish(model.Killed)
	return nil
}
