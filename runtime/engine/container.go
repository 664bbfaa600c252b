package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/shift"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// container is the job that runs an attempt, and its Link.
type container struct {
	attempt *attemptRun
	spec    Spec
	job     *commit.Job
	// result and err are the job's to write, until it has returned.
	result Result
	err    error

	// alive is set by any sign of life, and cleared by each sweep. reported is the last progress sent, in hundredths.
	alive     atomic.Bool
	reported  atomic.Int32
	firstSign sync.Once

	// The rest is the dispatcher's. index is its place among the vertex's launched attempts.
	index    int
	requests []*request
	// fetched has, for each edge, how many of its source tasks the attempt has got past. It is nil until the first fetch.
	fetched []int
	// parked counts the requests that have no answer yet, and waitingSince is when it last came to have any request.
	parked            int
	waitingSince      time.Duration
	stopped, timedOut bool
	progress          float32
	// began leaves out the time that it has waited for the engine.
	began, heardAt time.Duration
}

func (a *attemptRun) startJob() {
	r, v := a.run, a.task.vertex
	if r.history != nil {
		r.record(Entry{Kind: AttemptStarted, Attempt: a.id})
	}
	now := v.now()
	c := &container{attempt: a, spec: v.spec(a.id), index: len(v.launched), began: now, heardAt: now}
	a.container, v.launched = c, append(v.launched, a)
	if c.job = submit(r.lasting, &r.shift, c.work, c.exit); r.pool.closed {
		a.stopJob()
	}
}

func (c *container) work(ctx context.Context) (Result, error) {
	return c.attempt.run.launcher.Launch(ctx, c.spec, c)
}

func (c *container) exit(result Result, err error) shift.Event {
	c.result, c.err = result, err
	return shift.EventExited(c.attempt.id)
}

func (a *attemptRun) stopJob() {
	if a.container != nil && !a.stopped {
		a.stopped, a.heardAt = true, a.task.vertex.now()
		a.job.Cancel()
		a.dropRequests()
	}
}

// leave frees all that the attempt holds.
func (a *attemptRun) leave() {
	if v := a.task.vertex; a.container != nil {
		a.dropRequests()
		last := v.launched[len(v.launched)-1]
		last.index, v.launched[a.index] = a.index, last
		v.launched, a.container = v.launched[:len(v.launched)-1], nil
		a.run.shift.jobs--
	}
	a.exited = true
	a.run.pool.leave(a)
	a.task.reviewRequests()
}

// takeResult tells the machine how the job has ended.
func (a *attemptRun) takeResult() {
	c := a.container
	if c == nil {
		return // It was given up.
	}
	a.leave()
	err, fault := c.err, c.result.Fault
	if err == nil {
		err = a.admit(c.result)
	}
	switch {
	case err != nil:
		a.send(attempt.EventTaContainerTerminated(model.Termination{Cause: model.LauncherFailure, Err: err}))
		return
	case fault == nil:
		a.hasResult = true
		if c.result.Messages != nil {
			a.send(attempt.EventTaTezEventUpdate(c.result.Messages))
		}
		if v := a.task.vertex; v.speculation != nil {
			v.timing.add(v.now() - c.began)
		}
		if a.send(attempt.EventTaDone()); !a.dismissed && !c.timedOut {
			return // Nothing has asked it to stop, so it will not wait to hear that it has.
		}
	case fault.Lost != nil:
		if !c.stopped {
			a.run.attempt(*fault.Lost).send(attempt.EventTaOutputFailed(&model.ReadError{Reporter: a.id, Certain: fault.Certain, Err: fault}))
		}
		a.send(attempt.EventTaKilled(model.Termination{Cause: model.InputLost, Err: fault}))
	case fault.Killed:
		a.send(attempt.EventTaKilled(model.Termination{Cause: model.Interrupted, Err: fault}))
	default:
		a.send(attempt.EventTaFailed(model.Termination{Cause: model.TaskCodeFailure, Err: fault, Fatal: fault.Fatal}))
	}
	a.send(attempt.EventTaContainerTerminated(model.Termination{}))
}
