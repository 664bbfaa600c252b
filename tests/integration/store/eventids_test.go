package store

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
	"github.com/fsmgen/fsmgen/tests/integration/player"
)

func TestDuplicateGetsTheFirstResultAndChangesNothing(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		events := []player.Event{player.EventFinish(), player.EventAdd("a"), player.EventAdd("b")}
		var results []sqlstore.Result[player.State]
		for i, ev := range events {
			results = append(results, p.fireOnce(strconv.Itoa(i), ev))
		}
		assert.True(t, results[0].Ignored)
		assert.Equal(t, "found", results[1].Outcome)
		assert.True(t, results[2].Deferred)

		p.fire(player.EventSleep())
		before := p.everything()
		other := openPlayers(db.replica(), p.table)
		for i, want := range results {
			require.False(t, want.Duplicate)
			want.Duplicate = true
			want.State = player.StateAsleep
			assert.Equal(t, want, other.fireOnce(strconv.Itoa(i), events[i]))
		}
		assert.Equal(t, before, p.everything())
		assert.Empty(t, other.called(""))
	})
}

func TestRacingDuplicatesTakeEffectOnce(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const senders, ids = 4, 15
		in := sentInvoice(db)
		var firsts atomic.Int32
		var racing sync.WaitGroup
		for range senders {
			racing.Go(func() {
				for id := range ids {
					result, err := in.FireOnce(t.Context(), 1, strconv.Itoa(id), invoice.EventNote("a"))
					assert.NoError(t, err)
					if !result.Duplicate {
						firsts.Add(1)
					}
				}
			})
		}
		racing.Wait()
		assert.EqualValues(t, ids, firsts.Load())
		assert.Len(t, in.called("Note"), ids)
		assert.Len(t, in.story(), 1+ids)
	})
}

func TestIDOfAnEventThatFailedIsNotUsedUp(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		_, err := p.FireOnce(t.Context(), 1, "wake", player.EventWake())
		require.ErrorIs(t, err, player.ErrRejected)
		p.on("Cue", failWith(errBoom))
		_, err = p.FireOnce(t.Context(), 1, "add", player.EventAdd("a"))
		require.ErrorIs(t, err, errBoom)
		_, err = p.FireOnce(t.Context(), 2, "add", player.EventAdd("a"))
		require.ErrorIs(t, err, sqlstore.ErrNoRow)

		p.on("Cue", nil)
		assert.False(t, p.fireOnce("add", player.EventAdd("a")).Duplicate)
		p.fire(player.EventSleep())
		assert.False(t, p.fireOnce("wake", player.EventWake()).Duplicate)
	})
}

func TestFireOnceGoesAfterOverdueTimeouts(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		db.advance(time.Hour)
		result := p.fireOnce("id", player.EventWake())
		assert.Equal(t, player.StateAsleep, result.From)
		assert.False(t, result.Duplicate)
		assert.True(t, p.fireOnce("id", player.EventWake()).Duplicate)
	})
}

func TestIDsAreComparedExactlyAndForEachRow(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		ids := []string{"e", "E", "é", "e ", " e", "1", "01", "1.0", "😀", "😁", `'"\`, strings.Repeat("é", 127) + "a", strings.Repeat("é", 127) + "b"}
		for _, want := range []bool{false, true} {
			for _, id := range ids {
				assert.Equal(t, want, p.fireOnce(id, player.EventFinish()).Duplicate, "%q", id)
			}
		}
		p.insert(2)
		result, err := p.FireOnce(t.Context(), 2, "e", player.EventFinish())
		require.NoError(t, err)
		assert.False(t, result.Duplicate)
	})
}

func TestBadIDChangesNothing(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		p.fireOnce("taken", player.EventFinish())
		before := p.everything()
		for _, id := range []string{"", strings.Repeat("x", 256), "a\x00", "\xff", "taken"} {
			result, err := p.FireOnce(t.Context(), 1, id, player.EventMute())
			require.ErrorIs(t, err, sqlstore.ErrBadEventID, "%q", id)
			require.ErrorAs(t, err, new(*sqlstore.RowError))
			assert.Zero(t, result)
		}
		assert.Equal(t, before, p.everything())
	})
}

func TestKeySpeltDifferentlyFindsTheSameIDsLogAndJobs(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		column := db.pick(byDialect{sqlstore.PostgreSQL: "char(8)", sqlstore.SQLite: "TEXT COLLATE NOCASE", sqlstore.MySQL: "varchar(8) COLLATE utf8mb4_general_ci"})
		otherSpelling := db.pick(byDialect{sqlstore.PostgreSQL: "ann ", sqlstore.SQLite: "ANN", sqlstore.MySQL: "ANN"})
		hooks := &script{db: db}
		store, err := storeOn[string](db, db.fullTable("invoices", "id "+column, "id"), hooks.restoreInvoice, db.options()...)
		require.NoError(t, err)
		require.NoError(t, store.Migrate(t.Context()))
		db.exec("INSERT INTO invoices (id, state) VALUES ('ann', 'Draft')")
		for i, key := range []string{otherSpelling, "ann", otherSpelling} {
			result, err := store.FireOnce(t.Context(), key, "id", invoice.EventSend(500))
			require.NoError(t, err)
			assert.Equal(t, i > 0, result.Duplicate)
		}
		require.NoError(t, store.RunDue(t.Context()))
		for _, key := range []string{"ann", otherSpelling} {
			entries, err := store.ReadLog(t.Context(), key, 0, 10)
			require.NoError(t, err)
			assert.Len(t, entries, 2, "%q", key)
		}
	})
}

// The caller's snapshot is from before the first delivery. An ignored event does not write the row, so its lock gives no warning.
func TestDuplicateIsCaughtAtRepeatableRead(t *testing.T) {
	t.Parallel()
	onServers(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		for _, ev := range []player.Event{player.EventFinish(), player.EventMute()} {
			tx, joined, _ := db.join()
			if db.dialect == sqlstore.PostgreSQL {
				require.NoError(t, tx.exec(joined, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")) // It is MySQL's default.
			}
			require.NoError(t, tx.queryRow(joined, "SELECT count(*) FROM event_ids").Scan(new(int)))
			p.fireOnce(ev.String(), ev)
			before := p.everything()

			result, err := p.FireOnce(joined, 1, ev.String(), ev)
			if db.dialect == sqlstore.PostgreSQL {
				require.ErrorContains(t, err, "SQLSTATE 40001", "the caller must be told to retry its transaction")
			} else {
				require.NoError(t, err)
				assert.True(t, result.Duplicate)
			}
			require.NoError(t, tx.commit())
			assert.Equal(t, before, p.everything())
		}
	})
}

func TestDuplicateLeavesACallersTransactionUsable(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		tx, joined, _ := db.join()
		for _, want := range []bool{false, true} {
			result, err := p.FireOnce(joined, 1, "id", player.EventAdd("a"))
			require.NoError(t, err)
			assert.Equal(t, want, result.Duplicate)
		}
		require.NoError(t, tx.commit())
		assert.Equal(t, []string{"a"}, db.loaded())
	})
}
