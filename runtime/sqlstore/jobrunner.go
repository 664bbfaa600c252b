package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// conflictRetries is how often the store tries work of its own that deadlocks. After that, a result's step gives way to a new attempt at its job.
const conflictRetries = 3

// jobRunner makes single attempts at jobs: it runs one under its lease, and steps its row with the result.
type jobRunner[K comparable, S Name, E fmt.Stringer] struct {
	*expirer[K, S, E]
	config jobConfig
	scope  scope
}

// attempt runs a job that has been claimed. Unless that ends the job, it gives up the lease,
// so that the job is tried again. ctx is for the store's own work, and the job's ends with jobsCtx.
func (j *jobRunner[K, S, E]) attempt(ctx, jobsCtx context.Context, l lease[K]) {
	jobCtx, cancel := context.WithCancelCause(jobsCtx)
	defer cancel(nil)
	stopWatching := j.signals.watch(l.jobKey, cancel)
	defer stopWatching()

	stopRenewing := j.keepLease(ctx, l, cancel)
	err := catchPanic(func() error { return j.runAndDeliver(ctx, jobCtx, l) })
	stopRenewing()
	if errors.Is(err, errRowDeleted) {
		err = j.jobs.drop(ctx, l)
	}
	if err == nil || ctx.Err() != nil {
		return
	}

	pause := time.Duration(0)
	if !errors.Is(err, errShutdown) && !errors.Is(err, errJobEnded) {
		pause = retryDelay(l.attempt - 1)
		j.report(l, err)
	}
	limited, stop := context.WithTimeout(ctx, j.config.lease)
	defer stop()
	_ = j.jobs.release(limited, l, pause, err) // If this fails, the job falls due when its lease ends.
}

func (j *jobRunner[K, S, E]) report(l lease[K], err error) {
	j.scope.report(j.onError, j.table.rowError(l.rowKey, fmt.Errorf("job %s, attempt %d: %w", l.name, l.attempt, err)))
}

// errRowDeleted is the store's own ErrNoRow for a job's row. A hook may return ErrNoRow for another row.
var errRowDeleted = errors.New("the job's row has been deleted")

// runAndDeliver returns nil if the job needs no further attempt.
func (j *jobRunner[K, S, E]) runAndDeliver(ctx, jobCtx context.Context, l lease[K]) error {
	machine, found, err := j.find(ctx, l)
	if err != nil {
		return err
	}
	if found == nil {
		return j.mend(ctx, l)
	}
	if jobCtx.Err() != nil {
		return context.Cause(jobCtx)
	}

	result, err := j.run(jobCtx, l, found)
	accepted := false
	if err == nil {
		accepted, err = j.deliver(ctx, l, result)
	}
	if !accepted && !errors.Is(err, ErrCommit) {
		j.discard(ctx, machine.State(), result)
	}
	return err
}

// discard passes a result to the observers of discards. Any machine but the job's own does just that with it.
func (j *jobRunner[K, S, E]) discard(ctx context.Context, state S, result E) {
	machine, err := j.definition.inspect(state)
	if err == nil {
		_ = machine.Fire(ctx, result)
	}
}

// find reads a job's row without locking it. It returns no job if the row does not have it.
func (j *jobRunner[K, S, E]) find(ctx context.Context, l lease[K]) (Machine[S, E], *job[E], error) {
	stored, err := j.readAfterOverdue(ctx, l)
	if err != nil {
		return nil, nil, err
	}
	state, err := j.definition.state(stored)
	if err != nil {
		return nil, nil, err
	}
	machine, jobs, err := j.definition.inspectJobs(state, stored)
	if err != nil {
		return nil, nil, err
	}
	return machine, jobs.find(l.jobKey), nil
}

// readAfterOverdue reads a job's row after its leftover steps and overdue time-outs. They may end
// the visit, and a job should not have an effect whose result is sure to be discarded.
func (j *jobRunner[K, S, E]) readAfterOverdue(ctx context.Context, l lease[K]) (record, error) {
	stored, err := j.read(ctx, l)
	if err != nil {
		return record{}, err
	}
	timeouts, err := j.definition.schedule(stored, l.clock, l.clock.now())
	if err != nil {
		return record{}, err
	}
	if timeouts.pending() == nil && !j.definition.hasLeftovers(stored) {
		return stored, nil
	}
	if err := j.mend(ctx, l); err != nil {
		return record{}, err
	}
	return j.read(ctx, l)
}

func (j *jobRunner[K, S, E]) read(ctx context.Context, l lease[K]) (record, error) {
	if l.keyErr != nil {
		return record{}, l.keyErr
	}
	rows, err := j.table.list(ctx, j.table.queries.read, j.table.keys.args(l.rowKey)...)
	if err != nil {
		return record{}, err
	}
	if len(rows) == 0 {
		return record{}, errRowDeleted
	}
	return rows[0].record, nil
}

// run calls the job's hook. It returns an error if the machine must not get the result.
func (j *jobRunner[K, S, E]) run(ctx context.Context, l lease[K], found *job[E]) (E, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, j.config.limit, ErrJobLimit)
	defer cancel()
	ctx = context.WithValue(ctx, jobContextKey{}, jobContext{rowKey: l.rowKey, jobKey: l.jobKey, attempt: l.attempt, clock: l.clock})
	patience := max(j.config.limit+time.Second, j.config.limit) // The sum overflows for the longest limits.
	overdue := time.AfterFunc(patience, func() {
		j.report(l, fmt.Errorf("%w (%v): %w", ErrJobLimit, j.config.limit, errAbandoned))
	})
	defer overdue.Stop()

	// A job that ignores its context keeps its slot and its lease, so this waits for as long as it takes.
	var result E
	_, crash := supervise(context.Background(), func() error {
		result = found.work(ctx)
		return nil
	})
	if crash != nil {
		// As after the crash of a process, nobody knows what the job has achieved.
		return found.failed(crash), crash
	}

	failure := failureOf(result)
	if failure == nil {
		return result, nil
	}
	if hasEnded(ctx) {
		// The store has cut the job short, so the error says nothing about what the job has achieved.
		return result, fmt.Errorf("%w: %w", context.Cause(ctx), failure)
	}
	if errors.As(failure, new(retryError)) {
		return result, failure
	}
	return result, nil
}

// failureOf returns the error that a job has returned, which is the last parameter of its result.
func failureOf(result fmt.Stringer) error {
	payload := payloadOf(result)
	failure, _ := payload[len(payload)-1].(error)
	return failure
}

// deliver steps the job's row with its result. accepted is false if the machine has not taken it.
func (j *jobRunner[K, S, E]) deliver(ctx context.Context, l lease[K], result E) (accepted bool, err error) {
	for range conflictRetries {
		err = j.step(ctx, l, func(ctx context.Context, r *row[K, S, E]) error {
			var taken bool
			err := j.runHooks(ctx, r, func(ctx context.Context) (err error) {
				taken, err = r.fireResult(ctx, l.jobKey, result)
				return err
			})
			if err == nil {
				accepted = taken // After an error, an abandoned hook may still write to taken.
			}
			return err
		})
		if err == nil {
			return accepted, nil
		}
		if !isConflict(err) {
			break
		}
	}
	return false, fmt.Errorf("its result's step: %w", err)
}

// mend fires the overdue time-outs of a job's row, and drops the job if the row does not have it. Either
// a step has ended the job, or somebody has changed the row by hand, and saving it brings its jobs up to date.
func (j *jobRunner[K, S, E]) mend(ctx context.Context, l lease[K]) error {
	return j.step(ctx, l, func(_ context.Context, r *row[K, S, E]) error {
		r.jobs.forget(l.jobKey)
		return nil
	})
}

// step runs work on a job's row under the step limit, and saves the row.
func (j *jobRunner[K, S, E]) step(ctx context.Context, l lease[K], work func(context.Context, *row[K, S, E]) error) error {
	lock := func(st *step) (lockedRow[K], error) {
		stored, err := j.table.lock(ctx, st, j.table.queries.lockForTimeout, l.rowKey)
		if errors.Is(err, ErrNoRow) {
			err = errRowDeleted
		}
		return stored, err
	}
	return j.afterOverdue(ctx, j.scope, l.rowKey, lock, func(r *row[K, S, E]) error {
		err := withLimit(ctx, j.limit, func(ctx context.Context) error {
			if err := work(ctx, r); err != nil {
				return err
			}
			return r.save(ctx)
		})
		j.limitQueued(ctx, r.step, func(err error) { j.report(l, err) })
		return err
	})
}
