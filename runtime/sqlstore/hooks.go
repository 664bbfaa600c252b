package sqlstore

// This file has what hooks and jobs can ask of their contexts.

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// Tx returns the transaction of a hook's step. What the hook writes there is committed together
// with the new state, or not at all. Like [AfterCommit] and [Fail], Tx panics unless ctx is
// the context of a hook that a Store is running. A job runs outside any transaction.
func Tx(ctx context.Context) *sql.Tx {
	st := hookStep(ctx, "Tx")
	st.transaction.beforeHookUse()
	tx, ok := unwrapTx(st.transaction.tx).(stdTx)
	if !ok {
		panic("sqlstore: the store does not run on database/sql, so call its own package's function, such as pgxstore.Tx")
	}
	return st.hookTx(tx)
}

// DriverTx is [Tx] for a package that implements a driver.
func DriverTx(ctx context.Context) driver.Tx {
	st := hookStep(ctx, "Tx")
	st.transaction.beforeHookUse()
	return st.transaction.tx
}

// Key returns the key of the row that a hook or job is running for. K must be the Store's key type.
func Key[K comparable](ctx context.Context) K {
	stored, _ := currentRow(ctx, "Key")
	if stored == nil {
		panic("sqlstore: Key needs the context of a row's hook or job")
	}
	key, ok := stored.(K)
	if !ok {
		panic(fmt.Sprintf("sqlstore: the key is of type %T, not %T", stored, key))
	}
	return key
}

// Now returns the time by the clock of the Store that is running a hook or job. That is the clock of
// its deadlines, which a test can move. A table with no deadlines and no side tables uses this host's clock by default.
func Now(ctx context.Context) time.Time {
	_, clock := currentRow(ctx, "Now")
	return clock()
}

// AfterCommit queues work to run once the hook's step has been committed. The work never runs
// if the step fails, and it is lost if the process crashes just after the commit.
func AfterCommit(ctx context.Context, work func(context.Context)) {
	hookStep(ctx, "AfterCommit").queue(work)
}

// Fail makes the hook's step fail with err, unless err is nil.
// It is for enter, exit and duration hooks, which cannot return an error.
func Fail(ctx context.Context, err error) { hookStep(ctx, "Fail").fail(err) }

// JobKey returns a text that identifies the running job. It is the same in every attempt, on every replica,
// and no other job or visit has it. Give it to an outside service as the idempotency key.
// Like [Attempt], it panics unless ctx is the context of a job that a Store is running.
func JobKey(ctx context.Context) string { return runningJob(ctx, "JobKey").jobKey }

// Attempt returns how many times the running job has been started, counting this time.
func Attempt(ctx context.Context) int { return runningJob(ctx, "Attempt").attempt }

// Retry wraps the error of a job whose outcome is not known yet, as after a network failure. The machine gets no
// result. The job runs again after a pause, with the same [JobKey], for as long as its visit lasts. Retry returns nil for nil.
func Retry(err error) error {
	if err == nil {
		return nil
	}
	return retryError{err}
}

type retryError struct{ error }

func (e retryError) Unwrap() error { return e.error }

// WithActor returns a context that names who is behind the events that are fired with it. The log records the name.
func WithActor(ctx context.Context, actor string) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

type actorKey struct{}

func actorOf(ctx context.Context) string {
	actor, _ := ctx.Value(actorKey{}).(string)
	return actor
}

// jobContextKey is the context key under which a job finds its jobContext.
type jobContextKey struct{}

// jobContext is what a job can learn about itself.
type jobContext struct {
	// rowKey has the type of its Store's keys.
	rowKey  any
	jobKey  string
	attempt int
	clock   clock
}

func runningJob(ctx context.Context, caller string) jobContext {
	job, ok := ctx.Value(jobContextKey{}).(jobContext)
	if !ok {
		panic("sqlstore: " + caller + " needs the context of a job that a Store is running")
	}
	return job
}

// currentRow returns the key and the clock of a hook's step, or else of a job.
func currentRow(ctx context.Context, caller string) (key any, _ clock) {
	job, isJob := ctx.Value(jobContextKey{}).(jobContext)
	if isJob && runningStep(ctx) == nil {
		return job.rowKey, job.clock
	}
	st := hookStep(ctx, caller)
	return st.key, st.clock
}

// hookStep is like runningStep, but panics with the name of the calling function if there is no step.
func hookStep(ctx context.Context, caller string) *step {
	st := runningStep(ctx)
	if st != nil {
		return st
	}
	if ctx.Value(jobContextKey{}) != nil {
		panic("sqlstore: " + caller + " was called in a job, which runs outside any transaction; use the database itself")
	}
	panic("sqlstore: " + caller + " needs the context of a hook that a Store is running; in a test, see package storetest")
}
