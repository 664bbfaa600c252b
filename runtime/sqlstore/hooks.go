package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
)

type stepKey struct{}

// runningStep returns nil unless ctx is that of a hook whose step still runs.
// An abandoned step counts as running, so that what its hooks go on to do fails, and is not committed by itself.
func runningStep(ctx context.Context) *step {
	st, _ := ctx.Value(stepKey{}).(*step)
	if st == nil {
		return nil
	}
	if st.over.Load() && !st.abandoned.Load() {
		return nil
	}
	return st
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
func Tx(ctx context.Context) *sql.Tx { return hookStep(ctx, "Tx").lend() }

// Key returns the key of the row that a hook's step is for. K is the Store's.
func Key[K comparable](ctx context.Context) K {
	stored := hookStep(ctx, "Key").key
	key, ok := stored.(K)
	if !ok {
		panic(fmt.Sprintf("sqlstore: the key is of type %T, not %T", stored, key))
	}
	return key
}

// AfterCommit queues work that runs once the step is committed, and never if it is not. A crash in between loses it.
func AfterCommit(ctx context.Context, work func(context.Context)) {
	hookStep(ctx, "AfterCommit").queue(work)
}

// Fail undoes the step, if err is not nil. It is for enter and exit hooks, which cannot return an error.
func Fail(ctx context.Context, err error) { hookStep(ctx, "Fail").fail(err) }
