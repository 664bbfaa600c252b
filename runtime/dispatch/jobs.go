package dispatch

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// This file runs the jobs that machines declare with `run`. A job is live from its start until it
// is cancelled or delivered. A live job may be waiting only for its context, so Detach and Close
// cancel those before they wait for promises, and Settle does not wait for them.

// machineJobs is the view of a Ref that its machine gets, to start jobs.
type machineJobs[E Event] Ref[E]

// StartJob implements [contract.Jobs]. Once Detach or Close has been called it starts nothing.
// The machine then counts the job as unfinished, and starts it again at its next attachment.
func (m *machineJobs[E]) StartJob(ctx context.Context, name string, work func(context.Context) E, failed func(error) E) (cancel func()) {
	j := &job[E]{name: name, work: work, failed: failed}
	accepted := j.begin((*Ref[E])(m))
	if !accepted {
		return func() {}
	}
	j.ctx, j.endContext = context.WithCancel(j.promise.Context(context.WithoutCancel(ctx)))
	m.d.executor.ExecuteJob(j)
	return j.cancel
}

// takeJobs is the part of Attach that takes over the machine's jobs, if it has any.
func (r *Ref[E]) takeJobs(ctx context.Context) error {
	machine, ok := r.machine.(contract.JobRunner[E])
	if !ok {
		return nil
	}
	r.runsJobs = true
	if r.d.reporter.monitored() {
		machine.WatchDiscards(func(result E) { r.d.reporter.discarded(r, result) })
	}
	return machine.RunJobs(ctx, (*machineJobs[E])(r))
}

// queueJobCancellation queues a call of cancelJobs. The queue's lock must be held.
func (m *member) queueJobCancellation() {
	m.d.queue.push(&funcEvent{machine: m.Name(), name: detachName, f: m.detachEvent.(jobCanceller).cancelJobs, member: m})
}

// jobCanceller is a detachEvent. That is a member's only way back to its Ref, and a field for another would make every Ref larger.
type jobCanceller interface {
	cancelJobs(ctx context.Context) error
}

// cancelJobs cancels the jobs of a machine that is being detached or closed. The machine's attempt
// to start them again comes to nothing. Passing nil would also make it refuse the events that are
// still to come, such as the results of package commit's jobs.
func (e *detachEvent[E]) cancelJobs(ctx context.Context) error {
	return e.machine.(contract.JobRunner[E]).RunJobs(ctx, (*machineJobs[E])(e))
}

// releaseJobs is the last part of Detach for a machine with jobs. All their results have been fired, but it
// must still discard those that it has deferred, or whose steps have failed. If an observer panics at that, the Detach must go on.
func (r *Ref[E]) releaseJobs(ctx context.Context) {
	machine := r.machine.(contract.JobRunner[E])
	defer machine.WatchDiscards(nil)
	r.survive(detachName, func() error { return machine.RunJobs(ctx, nil) })
	for _, retry := range r.retries() {
		r.survive(detachName, func() error { return retry.run(ctx) })
	}
}

// survive takes a step that is part of other work, and reports its error or panic as that of the named event.
func (r *Ref[E]) survive(event string, step func() error) {
	report := func(err error) { r.d.reporter.report(&Failure{Machine: r.Name(), Event: event, Err: err}) }
	defer func() {
		value := recover()
		if value != nil {
			report(Recovered(value))
		}
	}()
	if err := step(); err != nil {
		report(err)
	}
}

// job implements [Job]. Once it is delivered, it is also the work that fires its result.
type job[E Event] struct {
	name       string
	work       func(context.Context) E `sim:"-"`
	failed     func(error) E           `sim:"-"`
	ctx        context.Context
	endContext context.CancelFunc `sim:"-"`
	promise    Promise[E]
	// envelope holds the machine, and in the end the result.
	envelope[E]

	// live is guarded by the queue's lock.
	live bool
}

// begin reserves the job's result, unless the machine is being detached or closed.
func (j *job[E]) begin(r *Ref[E]) (accepted bool) {
	q := &r.d.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if r.refusal(closing) != nil {
		return false
	}
	j.ref = r
	j.promise.reserve(r)
	j.live = true
	r.liveJobs++
	q.liveJobs++
	return true
}

// retire stops counting the job as live. The queue's lock must be held.
func (j *job[E]) retire() {
	if j.live {
		j.live = false
		j.ref.liveJobs--
		j.ref.d.queue.liveJobs--
	}
}

// cancel is called by the machine, when the job's visit ends or its result takes effect.
func (j *job[E]) cancel() {
	j.ref.hurryRetries(j.name)
	j.endContext()
	q := &j.ref.d.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	j.retire()
}

func (j *job[E]) Name() string { return j.name }

func (j *job[E]) Owner() Member { return j.ref }

func (j *job[E]) Context() context.Context { return j.ctx }

func (j *job[E]) Work(ctx context.Context) { j.ev = j.work(ctx) }

func (j *job[E]) Deliver(failure error) {
	q := &j.ref.d.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if j.promise.settled {
		return
	}
	if failure != nil {
		j.ev = j.failed(failure)
	}
	e := q.push(j)
	e.isEvent = true
	j.retire()
	j.promise.settle()
}

// run fires the result.
func (j *job[E]) run(ctx context.Context, _ uint64) error {
	j.announce()
	return j.ref.machine.Fire(ctx, j.ev)
}

func (j *job[E]) names(uint64) (machine, event string) { return j.ref.Name(), j.ev.String() }

func (j *job[E]) panicTookEffect(uint64) bool { return j.ref.machine.PanicTookEffect() }

// retry implements retrier.
func (j *job[E]) retry(uint64) bool {
	(*machineJobs[E])(j.ref).FireAgain(j.name, j.ev)
	return true
}
