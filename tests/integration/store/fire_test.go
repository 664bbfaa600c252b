package store

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

var errBoom = errors.New("boom")

const right = `it's "right"`

func TestStepIsSavedWithItsHooksWritesAndThenQueuedWorkRuns(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(2, "Port")
		var seen []string
		db.after = func(ctx context.Context, hook string) error {
			sqlstore.AfterCommit(ctx, func(context.Context) { seen = append(seen, hook+" saw "+db.states()[0]) })
			return nil
		}
		assert.Equal(t, ticket.StateRight, db.fire(ticket.EventToRight()))
		assert.Equal(t, []string{right, "Port"}, db.states())
		assert.Equal(t, []string{"from Le"}, db.log())
		assert.Equal(t, []string{"from Le saw " + right, "arrive saw " + right}, seen)
	})
}

func TestAnyFailureLeavesTheRowAndTheHooksWritesUnchanged(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		var cancel context.CancelFunc
		for _, c := range []struct {
			hook  string
			spoil func(context.Context) error
			want  error
		}{
			{"from Le", func(context.Context) error { return errBoom }, errBoom},
			{"arrive", func(context.Context) error { return errBoom }, errBoom},
			{"arrive", func(context.Context) error { panic(errBoom) }, errBoom},
			{"arrive", func(context.Context) error { cancel(); return nil }, context.Canceled},
			{"arrive", func(ctx context.Context) error {
				return ctx.Value(machineKey{}).(*ticket.Machine).Raise(ticket.EventToRight())
			}, ticket.ErrRejected},
			{"arrive", func(ctx context.Context) error {
				return db.hookTx(ctx).exec(ctx, "INSERT INTO log (ticket) VALUES (99)")
			}, sqlstore.ErrCommit},
		} {
			if errors.Is(c.want, sqlstore.ErrCommit) && db.dialect == sqlstore.MySQL {
				continue // It has no deferred constraints to fail a commit with.
			}
			db.after = func(ctx context.Context, hook string) error {
				sqlstore.AfterCommit(ctx, func(context.Context) { t.Error("queued work ran") })
				if hook == c.hook {
					return c.spoil(ctx)
				}
				return nil
			}
			err := func() (err error) {
				defer func() {
					if value := recover(); value != nil {
						err = value.(error)
					}
				}()
				var ctx context.Context
				ctx, cancel = context.WithCancel(t.Context())
				defer cancel()
				_, err = db.store.Fire(ctx, 1, ticket.EventToRight())
				return err
			}()
			assert.ErrorIs(t, err, c.want)
			assert.False(t, ticket.TookEffect(err))
			assert.NotContains(t, err.Error(), "took effect")
			assert.Equal(t, []string{"Left0"}, db.column("SELECT concat(state, steps, coalesce(timeouts, '')) FROM tickets"))
			assert.Empty(t, db.log())
		}
		db.after = nil
		db.fire(ticket.EventToRight())
	})
}

func TestRowsThatCannotBeSteppedGiveTypedErrors(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.exec(`INSERT INTO tickets (id, state, timeouts) VALUES (1, 'Lost', NULL), (2, NULL, NULL), (3, 'Left', 'oops'), (4, 'Left', '{"format":2}'), (5, 'Left', NULL)`)
		for key, want := range []error{sqlstore.ErrNoRow, sqlstore.ErrUnknownState, sqlstore.ErrUnknownState, sqlstore.ErrUnreadableTimeouts, sqlstore.ErrUnreadableTimeouts, ticket.ErrRejected} {
			_, err := db.store.Fire(t.Context(), int64(key), ticket.EventToLeft())
			assert.ErrorIs(t, err, want)
			var row *sqlstore.RowError
			require.ErrorAs(t, err, &row)
		}
		_, err := db.store.Fire(t.Context(), 1, ticket.EventClose())
		assert.EqualError(t, err, `row 1 of tickets: unknown stored state: machine Ticket: state "Lost": unknown name`)

		for want, change := range map[string]func(*sqlstore.Table){
			"several rows have this key":    func(table *sqlstore.Table) { table.Key = "steps" },
			"Deadline and Timeouts columns": func(table *sqlstore.Table) { table.Deadline, table.Timeouts = "", "" },
			"stat":                          func(table *sqlstore.Table) { table.State = "stat" },
		} {
			table := db.table()
			change(&table)
			_, err := newStore[int64](db, table).Fire(t.Context(), map[string]int64{"id": 5}[table.Key], ticket.EventClose())
			assert.ErrorContains(t, err, want)
			assert.NotErrorIs(t, err, sqlstore.ErrUnknownState)
		}
	})
}

func TestNamesAndKeysStayText(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const quoted = `"my ""order""; --` + "`" + `"`
		db.exec(`CREATE TABLE ` + quoted + ` ("select" TEXT, "State %d ?" TEXT, "$1" ` + db.timeType + `, "zeit überschritten" TEXT)`)
		db.exec(`INSERT INTO `+quoted+` ("select", "State %d ?") VALUES ($1, 'Left'), ('other', 'Left')`, "' OR ''='")
		table := sqlstore.Table{Dialect: db.dialect, Name: "my \"order\"; --`", Key: "select", State: "State %d ?", Deadline: "$1", Timeouts: "zeit überschritten"}
		table.Schema = db.column(db.currentSchema)[0]
		store := newStore[string](db, table)
		_, err := store.Fire(t.Context(), "' OR ''='", ticket.EventClose())
		require.NoError(t, err)
		_, err = store.Sweep(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"Closed", "Left"}, db.column(`SELECT "State %d ?" FROM `+quoted+` ORDER BY 1`))
	})
}

func TestCallersTransactionOutlivesAFailedStepAndDecidesForAll(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(2, "Left")
		ran := 0
		db.after = func(ctx context.Context, hook string) error {
			sqlstore.AfterCommit(ctx, func(context.Context) { ran++ })
			if sqlstore.Key[int64](ctx) == 2 && hook == "arrive" {
				return db.hookTx(ctx).exec(ctx, "no SQL at all")
			}
			return nil
		}
		for _, commits := range []bool{false, true} {
			tx := db.begin()
			_, afterFailure, err := tx.fireIn(t.Context(), db.store, 2, ticket.EventToRight())
			require.Error(t, err)
			_, afterCommit, err := tx.fireIn(t.Context(), db.store, 1, ticket.EventToRight())
			require.NoError(t, err)
			if !commits {
				require.NoError(t, tx.rollback())
				assert.Empty(t, db.log())
				continue
			}
			require.NoError(t, tx.commit())
			assert.Zero(t, ran)
			afterFailure(t.Context())
			afterCommit(t.Context())
		}
		assert.Equal(t, []string{right, "Left"}, db.states())
		assert.Equal(t, []string{"from Le"}, db.log())
		assert.Equal(t, 2, ran)
	})
}

func TestHookThatFiresAtAnotherRowSharesItsTransaction(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.limitConnections(1)
		db.add(2, "Left")
		fireAt := func(key int64, then error) error {
			_, err := db.store.Fire(t.Context(), 1, ticket.EventRun(func(ctx context.Context) error {
				_, err := db.store.Fire(ctx, key, ticket.EventToRight())
				return errors.Join(err, then)
			}))
			return err
		}
		assert.ErrorContains(t, fireAt(1, nil), "use the machine's Raise")
		assert.ErrorIs(t, fireAt(2, errBoom), errBoom)
		assert.Equal(t, []string{"Left", "Left"}, db.states())
		require.NoError(t, fireAt(2, nil))
		assert.Equal(t, []string{"Left", right}, db.states())
	})
}
