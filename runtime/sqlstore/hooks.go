package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
)

type stepKey struct{}

// runningStep returns nil unless ctx is that of a hook whose step still runs.
func runningStep(ctx context.Context) *step {
	if st, _ := ctx.Value(stepKey{}).(*step); st != nil && !st.over.Load() {
		return st
	}
	return nil
}

func hookStep(ctx context.Context, caller string) *step {
	st := runningStep(ctx)
	if st == nil {
		panic("sqlstore: " + caller + " needs the context of a hook that a Store is running")
	}
	return st
}

// Tx returns the transaction of a hook's step. What the hook writes there is saved with the
// state or not at all. Like Key, AfterCommit and Fail, it panics on any other context.
func Tx(ctx context.Context) *sql.Tx {
	st := hookStep(ctx, "Tx")
	st.lent = true
	return st.tx
}

// Key returns the key of the row that a hook's step is for. K is the Store's.
func Key[K comparable](ctx context.Context) K {
	stored := hookStep(ctx, "Key").row.key
	key, ok := stored.(K)
	if !ok {
		panic(fmt.Sprintf("sqlstore: the key is of type %T, not %T", stored, key))
	}
	return key
}

// AfterCommit queues work that runs once the step is committed, and never if it is not. A crash in between loses it.
func AfterCommit(ctx context.Context, work func(context.Context)) {
	st := hookStep(ctx, "AfterCommit")
	st.queued = append(st.queued, work)
}

// Fail undoes the step, if err is not nil. It is for enter and exit hooks, which cannot return an error.
func Fail(ctx context.Context, err error) {
	if st := hookStep(ctx, "Fail"); st.failure == nil {
		st.failure = err
	}
}
