package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/player"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func TestInsertStartsTheMachine(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := newPlayers(db)
		p.on("Boot", func(ctx context.Context) error {
			assert.Equal(t, int64(1), sqlstore.Key[int64](ctx))
			assert.Equal(t, db.advance(0), sqlstore.Now(ctx))
			sqlstore.AfterCommit(ctx, func(context.Context) { p.note("After " + p.state()) })
			return nil
		})
		key, state, err := p.Insert(t.Context(), p.addRow(1))
		require.NoError(t, err)
		assert.Equal(t, int64(1), key)
		assert.Equal(t, "Idle+Loud", state.String())
		assert.Equal(t, []string{"Admit", "Boot", "Ready", "After Idle+Loud"}, p.called(""))
		assert.Equal(t, []string{"Admit", "Boot"}, db.log())
		assert.Equal(t, []string{"caller: started -> Booting", "caller: always taken -> Idle+Loud"}, p.story())
		assert.NotContains(t, p.get("timeouts"), "Booting")
	})
}

func TestInsertStartsTimeoutsAndJobs(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := newPlayers(db)
		p.on("Ready", failWith(errNo))
		p.insert(1)
		p.runDueAfter(10 * time.Minute)
		assert.Equal(t, "Asleep", p.state())

		in := newInvoices(db)
		in.insert(1)
		assert.Len(t, db.jobKeys(), 1)
		assert.Empty(t, in.called("Check"))
		in.runDueAfter(0)
		assert.Equal(t, []string{"caller: started -> Checking", "job: Checked taken -> Draft"}, in.story())
	})
}

func TestFailedInsertLeavesNothing(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := newPlayers(db)
		before := p.everything()
		for _, hook := range []string{"Admit", "Boot", "Ready"} {
			p.on(hook, failWith(errBoom))
			key, state, err := p.Insert(t.Context(), p.addRow(1))
			require.ErrorIs(t, err, errBoom, hook)
			assert.Zero(t, key)
			assert.Zero(t, state)
			p.on(hook, nil)
		}
		_, _, err := p.Insert(t.Context(), func(ctx context.Context, initial player.State) (int64, error) {
			sqlstore.AfterCommit(ctx, func(context.Context) { t.Error("the insert has failed") })
			key, err := p.addRow(1)(ctx, initial)
			return key, errors.Join(err, errBoom)
		})
		require.ErrorIs(t, err, errBoom)
		assert.Equal(t, before, p.everything())
	})
}

func TestInsertRefusesARowThatIsNotNew(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := newPlayers(db)
		p.on("Ready", failWith(errNo))
		p.insert(1)
		p.addByHand(2, "Asleep")
		before := p.everything()
		_, _, err := p.Insert(t.Context(), p.addRow(1))
		require.Error(t, err)
		for key, want := range map[int64]error{1: sqlstore.ErrRowExists, 2: sqlstore.ErrRowExists, 3: sqlstore.ErrNoRow} {
			_, _, err = p.Insert(t.Context(), func(context.Context, player.State) (int64, error) { return key, nil })
			require.ErrorIs(t, err, want)
		}
		assert.Equal(t, before, p.everything())
		assert.Len(t, p.called("Boot"), 1)
	})
}

func TestInsertTakesAGeneratedKey(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		generated := db.pick(byDialect{
			sqlstore.PostgreSQL: "id bigserial", sqlstore.SQLite: "id INTEGER", sqlstore.MySQL: "id BIGINT AUTO_INCREMENT",
		})
		p := openPlayers(db, db.fullTable("players", generated, "id"))
		require.NoError(t, p.Migrate(t.Context()))
		for want := range int64(2) {
			key, _, err := p.Insert(t.Context(), func(ctx context.Context, initial player.State) (key int64, err error) {
				if err := db.hookTx(ctx).exec(ctx, "INSERT INTO players (state) VALUES ($1)", initial); err != nil {
					return 0, err
				}
				err = db.hookTx(ctx).queryRow(ctx, "SELECT max(id) FROM players").Scan(&key)
				return key, err
			})
			require.NoError(t, err)
			assert.Equal(t, want+1, key)
		}
		db.requireReplay(p.entries(), "Idle+Loud")
	})
}

func TestInsertInAHookBelongsToItsStep(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.limitConnections(1)
		p := onePlayer(db)
		in := newInvoices(db)
		var outcome error
		p.on("Load", func(ctx context.Context) error {
			if _, _, err := in.Insert(ctx, in.addRow(1)); err != nil {
				return err
			}
			_, _, err := in.Insert(ctx, in.addRow(1))
			assert.Error(t, err, "this one fails alone")
			return outcome
		})
		outcome = errBoom
		_, err := p.Fire(t.Context(), 1, player.EventAdd("a"))
		require.ErrorIs(t, err, errBoom)
		assert.Empty(t, in.state())
		assert.Empty(t, db.jobKeys())

		outcome = nil
		p.fire(player.EventAdd("a"))
		in.runDueAfter(0)
		assert.Equal(t, "Draft", in.state())
	})
}

func TestInsertJoinsACallersTransaction(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := newPlayers(db)
		p.on("Boot", func(ctx context.Context) error {
			sqlstore.AfterCommit(ctx, func(context.Context) { p.note("After") })
			return nil
		})
		insertAndMute := func() (transaction, func(context.Context)) {
			tx, joined, afterCommit := db.join()
			_, _, err := p.Insert(joined, p.addRow(1))
			require.NoError(t, err)
			_, _, err = p.Insert(joined, p.addRow(1))
			require.Error(t, err)
			_, err = p.FireOnce(joined, 1, "id", player.EventMute())
			require.NoError(t, err)
			return tx, afterCommit
		}
		before := p.everything()
		tx, _ := insertAndMute()
		require.NoError(t, tx.rollback())
		assert.Equal(t, before, p.everything())

		tx, afterCommit := insertAndMute()
		require.NoError(t, tx.commit())
		assert.Empty(t, p.called("After"))
		afterCommit(t.Context())
		assert.Len(t, p.called("After"), 1)
		db.requireReplay(p.entries(), "Idle+Muted")
	})
}

func TestInsertWorksOnATableWithNoNewColumns(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		_, state, err := db.store.Insert(t.Context(), func(ctx context.Context, initial ticket.State) (int64, error) {
			return 1, db.hookTx(ctx).exec(ctx, "INSERT INTO tickets (id, state) VALUES (1, $1)", initial)
		})
		require.NoError(t, err)
		assert.Equal(t, ticket.StateLeft, state)
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Minute))
	})
}
