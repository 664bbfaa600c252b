package store

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// fireFunc steps a row from a hook.
type fireFunc func(ctx context.Context, key int64, ev ticket.Event) error

// eachWayToNest runs a test through Fire, and through FireIn with the hook's transaction.
func eachWayToNest(t *testing.T, test func(*testing.T, *database, fireFunc)) {
	t.Run("Fire", func(t *testing.T) {
		onEach(t, func(t *testing.T, db *database) {
			test(t, db, func(ctx context.Context, key int64, ev ticket.Event) error {
				_, err := db.store.Fire(ctx, key, ev)
				return err
			})
		})
	})
	t.Run("FireIn", func(t *testing.T) {
		onEach(t, func(t *testing.T, db *database) {
			test(t, db, func(ctx context.Context, key int64, ev ticket.Event) error {
				_, _, err := db.hookTx(ctx).fireIn(ctx, db.store, key, ev)
				return err
			})
		})
	})
}

func TestParallelNestedStepsSucceedAndFailIndependently(t *testing.T) {
	t.Parallel()
	eachWayToNest(t, func(t *testing.T, db *database, fire fireFunc) {
		db.add(9, "Left")
		// Each child steps a row of its own, and the odd ones then fail.
		child := func(key int64) ticket.Event {
			return ticket.EventRun(func(ctx context.Context) error {
				assert.NoError(t, fire(ctx, key+4, ticket.EventClose()))
				time.Sleep(20 * time.Millisecond)
				if key%2 == 1 {
					return errBoom
				}
				return nil
			})
		}
		db.fire(ticket.EventRun(func(ctx context.Context) error {
			var children sync.WaitGroup
			for key := int64(2); key <= 5; key++ {
				children.Go(func() {
					err := fire(ctx, key, child(key))
					if key%2 == 1 {
						assert.ErrorIs(t, err, errBoom)
					} else {
						assert.NoError(t, err)
					}
				})
			}
			children.Wait()
			return nil
		}))
		assert.Equal(t, []string{"Closed", "Left", "Closed", "Left"}, db.states()[5:])
	})
}

func TestStepWaitsForANestedStepThatItsHookHasLeftRunning(t *testing.T) {
	t.Parallel()
	eachWayToNest(t, func(t *testing.T, db *database, fire fireFunc) {
		db.add(2, "Left")
		result := make(chan error, 1)
		db.fire(ticket.EventRun(func(ctx context.Context) error {
			written := make(chan struct{})
			go func() {
				result <- fire(ctx, 2, ticket.EventRun(func(ctx context.Context) error {
					err := db.hookTx(ctx).exec(ctx, debit)
					close(written)
					time.Sleep(100 * time.Millisecond)
					return errors.Join(err, errBoom)
				}))
			}()
			<-written
			return nil
		}))
		assert.ErrorIs(t, <-result, errBoom)
		assert.Empty(t, db.log())
		assert.Equal(t, 1, db.count("id = 1 AND timeouts IS NOT NULL"), "the outer step is saved")
	})
}

func TestNestedStepStopsWaitingWhenItsContextEnds(t *testing.T) {
	t.Parallel()
	eachWayToNest(t, func(t *testing.T, db *database, fire fireFunc) {
		db.add(3, "Left")
		db.fire(ticket.EventRun(func(outer context.Context) error {
			return fire(outer, 2, ticket.EventRun(func(context.Context) error {
				short, cancel := context.WithTimeout(outer, 50*time.Millisecond)
				defer cancel()
				assert.ErrorIs(t, fire(short, 3, ticket.EventClose()), context.DeadlineExceeded)
				return nil
			}))
		}))
		assert.Equal(t, "Left", db.states()[2])
	})
}

func TestOuterStepNamesTheNestedFailureThatCostItsTransaction(t *testing.T) {
	t.Parallel()
	eachWayToNest(t, func(t *testing.T, db *database, fire fireFunc) {
		if db.dialect == sqlstore.SQLite {
			t.Skip("SQLite has no row locks to wait for")
		}
		db.add(3, "Left")
		blocker := db.begin()
		_, _, err := blocker.fireIn(t.Context(), db.store, 3, ticket.EventClose())
		require.NoError(t, err)

		_, err = db.store.Fire(t.Context(), 2, ticket.EventRun(func(outer context.Context) error {
			short, cancel := context.WithTimeout(outer, 50*time.Millisecond)
			defer cancel()
			assert.Error(t, fire(short, 3, ticket.EventClose()))
			return nil
		}))
		assert.ErrorContains(t, err, "a nested step failed")
		assert.ErrorContains(t, err, "deadline exceeded")
	})
}

func TestErrorHandlerRunsAfterTheOuterTransaction(t *testing.T) {
	t.Parallel()
	for name, outcome := range map[string]error{"committed": nil, "rolled back": errBoom} {
		t.Run(name, func(t *testing.T) {
			eachWayToNest(t, func(t *testing.T, db *database, fire fireFunc) {
				db.limitConnections(1)
				db.addRange(2, 2, "Left")
				db.sweepAfter(0)
				db.advance(time.Minute)
				db.add(1, "Left")
				db.after = func(context.Context, string) error { return errBoom }
				db.store = newStore[int64](db, db.table(), sqlstore.WithErrorHandler(func(error) {
					ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
					defer cancel()
					assert.NoError(t, db.tryExec(ctx, credit))
				}))
				_, err := db.store.Fire(t.Context(), 1, ticket.EventRun(func(ctx context.Context) error {
					assert.NoError(t, fire(ctx, 2, ticket.EventClose()))
					return outcome
				}))
				require.ErrorIs(t, err, outcome)
				assert.Equal(t, []string{"credit"}, db.log())
			})
		})
	}
}
