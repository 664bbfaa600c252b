package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/storetest"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func TestRowsOfATestTableAreRolledBack(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		db.addRange(2, 2, "Left")
		insert := func(ctx context.Context, from ticket.State) (int64, error) {
			return 1, db.hookTx(ctx).exec(ctx, "INSERT INTO tickets (id, state) VALUES (1, $1)", from.String())
		}
		errStop := errors.New("stop")
		t.Run("row", func(t *testing.T) {
			runStep := storetest.Rows(db.store, insert)(t, ticket.StateLeft)
			require.ErrorIs(t, runStep(func(ctx context.Context) error {
				require.NoError(t, db.hookTx(ctx).exec(ctx, "DELETE FROM tickets WHERE id = 2"))
				require.Error(t, db.hookTx(ctx).exec(ctx, "INSERT INTO tickets (id) VALUES (1)"))
				sqlstore.Fail(ctx, errStop)
				return nil
			}), errStop)

			// The failed step has left the transaction usable, and ticket 2 in it.
			require.NoError(t, runStep(func(ctx context.Context) error {
				assert.Equal(t, int64(1), sqlstore.Key[int64](ctx))
				assert.Equal(t, db.advance(0), sqlstore.Now(ctx))
				state, err := db.store.Fire(ctx, 2, ticket.EventToRight())
				assert.Equal(t, ticket.StateRight, state)
				return err
			}))
		})
		assert.Equal(t, []string{"Left"}, db.states())
		assert.Empty(t, db.log())
	})
}

func TestClockFiresEachTimeoutAtItsDeadline(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		start := db.advance(0)
		clock := storetest.NewClock(t, start)
		clock.Add(newStore[int64](db, db.table(), clock.Options()...))
		fired := map[string]time.Duration{}
		db.after = func(ctx context.Context, hook string) error {
			fired[hook] = sqlstore.Now(ctx).Sub(start)
			return nil
		}
		db.add(1, "Left")
		clock.Advance(24 * time.Hour)
		assert.Equal(t, map[string]time.Duration{"nag": time.Minute, "expire": time.Hour}, fired)
		assert.Equal(t, []string{"Expired"}, db.states())
	})
}
