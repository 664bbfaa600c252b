package vertexrun

import (
	"context"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/updates"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// hooks implements the hooks of machines/vertex.fsm. Each is under the first state of that file that calls it.
type hooks struct{ *Vertex }

// NEW

func (v hooks) Init(context.Context) (vertex.InitOutcome, error) {
	v.startup.sourcesInitialized++
	if v.startup.sourcesInitialized < len(v.sources) {
		return vertex.InitWaiting, nil
	}
	if err := v.defineTargetEdges(); err != nil {
		v.failUnstarted(model.InitFailure, err)
		return vertex.InitFailed, nil
	}
	v.createManager()
	v.initializeInputs()
	v.outputs.SetUp()
	v.checkRecoveredWork()
	v.sendToTargets(vertex.EventVInit())
	if !v.isReady() {
		return vertex.InitDeferred, nil
	}
	v.becomeInited()
	return vertex.InitReady, nil
}

func (v hooks) Recover(_ context.Context, end model.End) (vertex.RecoverOutcome, error) {
	for index := range v.tasks.Len() {
		v.tasks.CountEnd(index, end)
	}
	v.env.DAG.Send(dag.EventDagVertexCompleted(v.plan.ID, end, model.NoCause))
	return completion.Outcomes[vertex.RecoverOutcome]{
		Succeeded: vertex.RecoverSucceeded,
		Failed:    vertex.RecoverFailed,
		Killed:    vertex.RecoverKilled,
		Errored:   vertex.RecoverErrored,
	}.For(end), nil
}

func (v hooks) CountStartedSource(_ context.Context, _ model.VertexID, distance int32) error {
	v.startup.sourcesStarted++
	v.startup.isStartDue = v.startup.sourcesStarted == len(v.sources)
	v.startup.distance = max(v.startup.distance, distance+1)
	if v.State() == vertex.StateInited {
		v.startIfDue()
	}
	return nil
}

func (v hooks) PassSourceAttemptToManager(_ context.Context, id model.AttemptID, end model.End) error {
	if end == model.Succeeded {
		source := v.env.Plan.Vertices[id.Task.Vertex].Name
		v.manager.Tell(func(h *vm.Host) error { return h.SourceTaskSucceeded(source, int(id.Task.Index)) })
	}
	return nil
}

func (v hooks) Route(_ context.Context, messages []model.Message) error {
	for _, m := range messages {
		v.receive(m)
	}
	return nil
}

func (v hooks) KillUnstarted(_ context.Context, cause model.Cause) error {
	v.why.Cause = cause
	v.finish(model.Killed)
	return nil
}

// Break ends the vertex after a fault in the engine itself.
func (v hooks) Break(_ context.Context, err error) error {
	v.endWithInternalError(err)
	return nil
}

// INITIALIZING

func (v hooks) PassSplitsToManager(_ context.Context, input string, splits [][]byte) error {
	v.manager.TellEvenIfRetired(func(h *vm.Host) error { return h.InputInitialized(input, splits) })
	return nil
}

func (v hooks) KeepSplits(_ context.Context, input string, splits [][]byte) (vertex.KeepSplitsOutcome, error) {
	if v.splits == nil {
		v.splits = map[string][][]byte{}
	}
	v.splits[input] = splits
	v.defineSourceEdges()
	return [...]vertex.KeepSplitsOutcome{
		initWaiting: vertex.KeepSplitsWaiting,
		initReady:   vertex.KeepSplitsReady,
		initFailed:  vertex.KeepSplitsFailed,
	}[v.tryToEndInit()], nil
}

// AcceptRouter only looks again whether the vertex is ready. The edge already has its router when the event is sent.
func (v hooks) AcceptRouter(context.Context) (vertex.AcceptRouterOutcome, error) {
	return [...]vertex.AcceptRouterOutcome{
		initWaiting: vertex.AcceptRouterWaiting,
		initReady:   vertex.AcceptRouterReady,
		initFailed:  vertex.AcceptRouterFailed,
	}[v.tryToEndInit()], nil
}

// FinishInit has no outcome for waiting, since V_READY_TO_INIT is sent only when the wait is over.
func (v hooks) FinishInit(context.Context) (vertex.FinishInitOutcome, error) {
	return [...]vertex.FinishInitOutcome{
		initReady:  vertex.FinishInitReady,
		initFailed: vertex.FinishInitFailed,
	}[v.tryToEndInit()], nil
}

func (v hooks) DeferStart(context.Context) error {
	if len(v.sources) > 0 {
		return fmt.Errorf("V_START came from outside a vertex that has %d sources", len(v.sources))
	}
	v.startup.isStartDue = true
	return nil
}

func (v hooks) FailOnInput(_ context.Context, input string, err error) error {
	v.failUnstarted(model.RootInputInitFailure, inputError(input, err))
	return nil
}

func (v hooks) FailOnManager(_ context.Context, err error) error {
	v.failUnstarted(model.UserCodeFailure, err)
	return nil
}

// INITED

func (v hooks) Start(context.Context) error {
	v.stampOnce(&v.startup.startedAt, history.VertexStarted)
	v.env.Timeline.BeginVertex(v.plan.ID)
	v.tasks.SetDistance(v.startup.distance)
	v.manager.Start()
	v.sendToTargets(vertex.EventVSourceVertexStarted(v.plan.ID, v.startup.distance))
	return nil
}

// RUNNING

func (v hooks) CountTask(_ context.Context, id model.TaskID, end model.End) (vertex.CountTaskOutcome, error) {
	v.judgeTask(int(id.Index), end)
	allEnded := v.tasks.Ends().Count(completion.Unfinished) == 0 && !v.tasks.HasStale()
	if allEnded && !v.isEndingEarly() {
		v.leaveOutFailedTasks()
	}
	if v.isEndingEarly() {
		return completion.Outcomes[vertex.CountTaskOutcome]{
			Unfinished: vertex.CountTaskDraining,
			Failed:     vertex.CountTaskFailed,
			Errored:    vertex.CountTaskErrored,
		}.For(v.finishIfDrained()), nil
	}
	if !allEnded {
		return vertex.CountTaskWaiting, nil
	}
	v.commitOrSucceed()
	if v.commitsItself() {
		return vertex.CountTaskCommitting, nil
	}
	return vertex.CountTaskSucceeded, nil
}

func (v hooks) FinishEmpty(context.Context) (vertex.FinishEmptyOutcome, error) {
	for _, in := range v.plan.Inputs {
		if n := len(v.splits[in.Name]); n > 0 {
			v.failUnstarted(model.InitFailure, fmt.Errorf("input %q has %d splits, and there is no task to read them", in.Name, n))
			return vertex.FinishEmptyFailed, nil
		}
	}
	v.commitOrSucceed()
	if v.commitsItself() {
		return vertex.FinishEmptyCommitting, nil
	}
	return vertex.FinishEmptySucceeded, nil
}

func (v hooks) UncountTask(_ context.Context, id model.TaskID) error {
	v.countEnd(id, completion.Unfinished)
	return nil
}

func (v hooks) ForwardAttempt(_ context.Context, id model.AttemptID, end model.End) error {
	v.sendToTargets(vertex.EventVSourceTaskAttemptCompleted(id, end))
	return nil
}

// CountFinishedDescendant keeps no count. It looks at the targets themselves, since one may have to run again.
func (v hooks) CountFinishedDescendant(context.Context, model.VertexID) error {
	v.releaseDataIfRead()
	return nil
}

func (v hooks) DrainOnInput(_ context.Context, input string, err error) error {
	v.startDraining(model.Termination{Cause: model.RootInputInitFailure, Err: inputError(input, err)})
	return nil
}

func (v hooks) DrainOnManager(_ context.Context, err error) error {
	v.startDraining(model.Termination{Cause: model.UserCodeFailure, Err: err})
	return nil
}

func (v hooks) KillTasks(_ context.Context, cause model.Cause) error {
	v.startDraining(model.Termination{Cause: cause})
	return nil
}

// SUCCEEDED

func (v hooks) Rerun(_ context.Context, id model.TaskID) (vertex.RerunOutcome, error) {
	v.countEnd(id, completion.Unfinished)
	if v.commitsItself() {
		v.killOnRerun(int(id.Index), model.VertexRerunAfterCommit)
		v.finish(model.Failed)
		return vertex.RerunFailed, nil
	}
	v.endedAt = time.Time{}
	v.env.Timeline.BeginVertex(v.plan.ID)
	v.env.DAG.Send(dag.EventDagVertexRerunning(v.plan.ID))
	return vertex.RerunRerunning, nil
}

func (v hooks) RevokeSuccess(_ context.Context, id model.TaskID, end model.End) (vertex.RevokeSuccessOutcome, error) {
	if end != model.Failed {
		v.endWithInternalError(fmt.Errorf("task %d ended %v after its vertex had succeeded", id.Index, end))
		return vertex.RevokeSuccessErrored, nil
	}
	v.countEnd(id, end)
	v.killOnFailedTask(int(id.Index))
	v.finish(model.Failed)
	return vertex.RevokeSuccessFailed, nil
}

// FAILED, KILLED and ERROR

func (v hooks) KillRerun(_ context.Context, id model.TaskID) error {
	v.countEnd(id, completion.Unfinished)
	v.tasks.Kill(int(id.Index))
	return nil
}

// TERMINATING

func (v hooks) DrainTask(_ context.Context, id model.TaskID, end model.End) (vertex.DrainTaskOutcome, error) {
	v.countEnd(id, end)
	return completion.Outcomes[vertex.DrainTaskOutcome]{
		Unfinished: vertex.DrainTaskWaiting,
		Failed:     vertex.DrainTaskFailed,
		Killed:     vertex.DrainTaskKilled,
		Errored:    vertex.DrainTaskErrored,
	}.For(v.finishIfDrained()), nil
}

func (v hooks) DrainEmpty(context.Context) (vertex.DrainEmptyOutcome, error) {
	end := v.why.Cause.End()
	v.finish(end)
	return completion.Outcomes[vertex.DrainEmptyOutcome]{
		Failed:  vertex.DrainEmptyFailed,
		Killed:  vertex.DrainEmptyKilled,
		Errored: vertex.DrainEmptyErrored,
	}.For(end), nil
}

func (v hooks) DrainCommit(_ context.Context, id model.OutputID, err error) (vertex.DrainCommitOutcome, error) {
	v.settleCommit(id, err)
	return completion.Outcomes[vertex.DrainCommitOutcome]{
		Unfinished: vertex.DrainCommitWaiting,
		Failed:     vertex.DrainCommitFailed,
		Killed:     vertex.DrainCommitKilled,
		Errored:    vertex.DrainCommitErrored,
	}.For(v.finishIfDrained()), nil
}

// COMMITTING

func (v hooks) CountCommit(_ context.Context, id model.OutputID, err error) (vertex.CountCommitOutcome, error) {
	v.settleCommit(id, err)
	if v.isEndingEarly() {
		return completion.Outcomes[vertex.CountCommitOutcome]{
			Unfinished: vertex.CountCommitDraining,
			Failed:     vertex.CountCommitFailed,
		}.For(v.finishIfDrained()), nil
	}
	if v.commits.Len() > 0 {
		return vertex.CountCommitWaiting, nil
	}
	v.succeed()
	return vertex.CountCommitSucceeded, nil
}

func (v hooks) CancelCommitsOnRerun(_ context.Context, id model.TaskID) error {
	v.countEnd(id, completion.Unfinished)
	v.killOnRerun(int(id.Index), model.VertexRerunInCommitting)
	return nil
}

func (v hooks) CancelCommitsOnLostTask(_ context.Context, id model.TaskID, end model.End) error {
	v.countEnd(id, end)
	v.killOnFailedTask(int(id.Index))
	return nil
}

func (v hooks) CancelCommits(_ context.Context, cause model.Cause) error {
	v.startDraining(model.Termination{Cause: cause})
	return nil
}

// AfterStep implements supervisor.Hooks. The first step that fails breaks the vertex. If that fails too, the DAG hears directly.
func (v hooks) AfterStep(err error) {
	if v.State() != v.announced {
		v.announced = v.State()
		v.announce(updates.StateChanged)
	}
	switch {
	case err == nil:
	case v.hasFaulted:
		v.env.DAG.Send(dag.EventInternalError(&failure.VertexError{Vertex: v.plan.Name, Cause: model.InternalError, Err: err}))
	default:
		v.hasFaulted = true
		v.Send(vertex.EventVInternalError(err))
	}
}
