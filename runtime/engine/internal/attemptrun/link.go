package attemptrun

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/exchange"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/slots"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
)

// The attempt's code calls Heartbeat, Fetch and AwaitCommit on goroutines of its own. The last two
// hand a request to the dispatcher and wait. If the answer is not there yet, the attempt lends out its slot.

// Heartbeat implements protocol.Link.
func (j *job) Heartbeat(progress float32) {
	if !j.isAlive.Load() {
		j.reportStart()
		j.isAlive.Store(true)
	}
	// Only a whole percent more is worth an event, so an attempt sends at most a hundred, however often it calls.
	progress = min(progress, 1)
	reported := j.reportedPercent.Load()
	if progress*100 >= float32(reported+1) {
		isFirstToReport := j.reportedPercent.CompareAndSwap(reported, int32(progress*100))
		if isFirstToReport {
			j.reportProgress(progress)
		}
	}
}

// reportStart and reportProgress send nothing once the job's result has been taken. A goroutine that
// the attempt's code has left behind can still call Heartbeat then, when the machine may serve another task.
func (j *job) reportStart() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.hasStarted && !j.isOver {
		j.hasStarted = true
		j.attempt.Send(attempt.EventTaStartedRemotely())
	}
}

func (j *job) reportProgress(progress float32) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.isOver {
		j.attempt.Send(attempt.EventTaStatusUpdate(progress))
	}
}

// Fetch implements protocol.Link.
func (j *job) Fetch(ctx context.Context, f protocol.Fetch) (protocol.Batch, error) {
	if f.Edge < 0 || f.Edge >= len(j.spec.Sources) {
		return protocol.Batch{}, fmt.Errorf("vertex %q has %d sources, and no edge %d", j.spec.Vertex, len(j.spec.Sources), f.Edge)
	}
	batch := protocol.Batch{Next: f.From}
	q := &request{job: j, edge: j.group.vertex.Source(f.Edge)}
	q.try = func() bool { return j.fill(q, &batch, f.NoWait) }
	if err := q.ask(ctx, "fetch"); err != nil {
		return protocol.Batch{}, err
	}
	return batch, nil
}

// AwaitCommit implements protocol.Link.
func (j *job) AwaitCommit(ctx context.Context) error {
	a := j.attempt
	q := &request{job: j, try: func() bool { return a.task.MayCommit(a.id) }}
	return q.ask(ctx, "ask to commit")
}

// fill reports whether a fetch has its answer, and otherwise has the edge review it when there is more.
func (j *job) fill(q *request, batch *protocol.Batch, noWait bool) bool {
	group := j.attempt.group
	isReady, err := q.edge.Fill(batch, j.attempt.task)
	index := q.edge.Plan().SourceIndex
	j.requests.fetched[index] = max(j.requests.fetched[index], batch.Next)
	switch {
	case err != nil:
		group.vertex.FailOnPlugin(err) // That stops the attempt, which ends the wait.
		return false
	case isReady || noWait:
		return true
	}
	q.edge.Await(batch.Next, q)
	return false
}

// MayHaveRead reports whether the attempt may have been given the records of a source task. One that has returned success counts as having read all.
func (a *Attempt) MayHaveRead(e *plan.Edge, source int) bool {
	if a.HasResult() {
		return true
	}
	return a.job != nil && a.job.requests != nil && source < a.job.requests.fetched[e.SourceIndex]
}

// ReviewRequests tries again to answer what the attempt waits for.
func (a *Attempt) ReviewRequests() {
	if a.IsWaiting() {
		for _, q := range slices.Clone(a.job.requests.open) {
			q.Review()
		}
	}
}

// requests holds what one job has asked for.
type requests struct {
	// open holds the requests that have no answer, or have one and wait for a slot.
	open []*request
	// blocked counts those that have no answer.
	blocked int
	// since is when the job last began to wait.
	since time.Duration
	// fetched has, for each edge, how many of its source tasks the job has got past.
	fetched []int
}

// areOpen reports whether the job waits for something. Like dropAll, it also works on nil.
func (r *requests) areOpen() bool { return r != nil && len(r.open) > 0 }

func (r *requests) dropAll() {
	for r.areOpen() {
		r.open[0].drop()
	}
}

// request is one call of Fetch or AwaitCommit. All its methods but ask run on the dispatcher.
type request struct {
	job *job
	// edge is nil unless this is a fetch.
	edge *exchange.Edge
	// try reports whether the answer is there.
	try func() bool

	state requestState
	loan  *slots.Loan
	// answered is closed when the job may go on, and err is set before that.
	answered chan struct{}
	err      error
}

type requestState uint8

const (
	// requestClosed has not reached the dispatcher, or has been answered.
	requestClosed requestState = iota
	// requestBlocked has no answer yet.
	requestBlocked
	// requestResuming has its answer, and waits for a slot.
	requestResuming
)

// ask hands the request to the dispatcher, and waits for the answer.
func (q *request) ask(ctx context.Context, about string) error {
	q.job.Heartbeat(0)
	q.answered = make(chan struct{})
	if err := q.supervisor().Call(about, q.arrive); err != nil {
		return protocol.ErrStopped
	}
	if err := commit.Wait(ctx, q.answered); err != nil {
		_ = q.supervisor().Call("stop waiting", q.drop) // If the run is done, there is nothing to drop.
		return err
	}
	return q.err
}

func (q *request) supervisor() *supervisor.Supervisor { return q.job.group.env.Supervisor }

func (q *request) arrive() {
	if q.job.isOver || q.job.attempt.IsStopping() {
		q.err = protocol.ErrStopped
		close(q.answered)
		return
	}
	if q.job.requests == nil {
		q.job.requests = &requests{fetched: make([]int, len(q.job.spec.Sources))}
	}
	hasAnswer := q.try()
	if hasAnswer {
		close(q.answered)
	} else {
		q.block()
	}
}

func (q *request) block() {
	a := q.job.attempt
	all := q.job.requests
	if len(all.open) == 0 {
		all.since = a.group.now()
	}
	q.state = requestBlocked
	all.open = append(all.open, q)
	all.blocked++
	if all.blocked == 1 {
		q.supervisor().AttemptBlocked()
	}
	sourceDistance := int32(slots.Unreserved)
	if q.edge != nil && q.edge.Plan().IsShared() {
		sourceDistance = q.edge.SourceDistance()
	}
	q.job.spans.Pause()
	q.loan = a.ticket.Lend(q, sourceDistance)
}

func (q *request) unblock() {
	q.state = requestResuming
	q.job.requests.blocked--
	if q.job.requests.blocked == 0 {
		q.supervisor().AttemptUnblocked()
	}
}

// Review implements exchange.Waiter.
func (q *request) Review() {
	if q.state != requestBlocked {
		return
	}
	hasAnswer := q.try()
	if hasAnswer {
		q.unblock()
		q.loan.Recall()
	}
}

// Repaid implements slots.Waiter.
func (q *request) Repaid() { q.finish(nil) }

// drop lets the job go on without its answer, and without waiting for a free slot.
func (q *request) drop() {
	if q.state == requestBlocked {
		q.unblock()
	}
	if q.state == requestResuming {
		q.loan.Seize()
		q.finish(protocol.ErrStopped)
	}
}

func (q *request) finish(err error) {
	j := q.job
	j.requests.open = slices.DeleteFunc(j.requests.open, func(other *request) bool { return other == q })
	j.spans.Resume()
	j.heardAt = j.attempt.group.now()
	if len(j.requests.open) == 0 {
		j.began += j.heardAt - j.requests.since
	}
	q.state = requestClosed
	q.err = err
	close(q.answered)
}
