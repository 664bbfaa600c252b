package store

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/player"
)

// playingWith returns a player that is playing the track "first", and has deferred some others.
func playingWith(db *database, tracks ...string) players {
	p := onePlayer(db)
	p.fire(player.EventAdd("first"))
	for _, track := range tracks {
		require.True(db.t, p.fire(player.EventAdd(track)).Deferred)
	}
	return p
}

// loaded returns the tracks whose Load was committed.
func (db *database) loaded() []string {
	return db.column("SELECT substr(hook, 6) FROM log WHERE hook LIKE 'Load %' ORDER BY step")
}

func TestDeferredEventsAreReleasedOldestFirst(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := playingWith(db, "a", "b", "c")
		p.fire(player.EventMute(), player.EventUnmute())
		assert.Equal(t, []string{"first"}, db.loaded(), "they were deferred again")
		p.fire(player.EventFinish())
		assert.Equal(t, []string{"first", "a"}, db.loaded())
		p.runDueAfter(3 * time.Minute)
		p.fire(player.EventFinish(), player.EventFinish())
		assert.Equal(t, []string{"first", "a", "b", "c"}, db.loaded())
		assert.Empty(t, p.get("memory"))
	})
}

func TestDeferredEventCanBeIgnoredInTheEnd(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		p.fire(player.EventSleep(), player.EventUnmute(), player.EventWake())
		assert.Equal(t, []string{
			"caller: Unmute deferred -> Asleep", "caller: Wake taken -> Idle+Loud", "deferred: Unmute ignored -> Idle+Loud",
		}, p.lastOfStory(3))
		assert.Equal(t, "Idle+Muted", p.fire(player.EventMute()).State.String(), "it is not offered again")
	})
}

func TestDeferredEventFailsAlone(t *testing.T) {
	t.Parallel()
	releases := map[string]func(*testing.T, players){
		"by a caller":   func(_ *testing.T, p players) { p.fire(player.EventFinish()) },
		"by a time-out": func(_ *testing.T, p players) { p.runDueAfter(3 * time.Minute) },
		"in a caller's transaction": func(t *testing.T, p players) {
			tx, joined, afterCommit := p.db.join()
			_, err := p.Fire(joined, 1, player.EventFinish())
			require.NoError(t, err)
			require.NoError(t, tx.commit())
			afterCommit(t.Context())
		},
	}
	for name, release := range releases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEach(t, func(t *testing.T, db *database) {
				p := playingWith(db, "unlicensed", "failing", "bad SQL", "good")
				p.insert(2)
				queue := func(name string) func(context.Context) error {
					return func(ctx context.Context) error {
						sqlstore.AfterCommit(ctx, func(context.Context) { p.note("After " + name) })
						return nil
					}
				}
				p.on("Eject", queue("Eject"))
				p.on("Licensed unlicensed", failWith(errNo))
				p.on("Load failing", func(ctx context.Context) error {
					_, err := p.Fire(ctx, 2, player.EventScrap())
					return errors.Join(errBoom, err, queue("failing")(ctx), raise(player.EventScrap())(ctx))
				})
				p.on("Load bad SQL", func(ctx context.Context) error { return db.hookTx(ctx).exec(ctx, "DELETE FROM nowhere") })
				p.on("Load good", queue("good"))

				release(t, p)
				assert.Equal(t, []string{"Playing+Loud", "Idle+Loud"}, db.column("SELECT state FROM players ORDER BY id"))
				assert.Equal(t, []string{"first", "good"}, db.loaded())
				assert.Contains(t, db.log(), "Eject")
				assert.Equal(t, []string{"After Eject", "After good"}, p.called("After"))
				assert.Empty(t, p.get("memory"))
				assert.Equal(t, slices.Repeat([]string{"deferred: Add dropped -> Idle+Loud"}, 3), p.lastOfStory(5)[:3])

				reported := db.reported()
				require.Len(t, reported, 3)
				require.ErrorIs(t, reported[0], player.ErrRejected)
				require.ErrorIs(t, reported[1], errBoom)
				var dropped *sqlstore.DroppedError
				require.ErrorAs(t, reported[2], &dropped)
				track, _ := dropped.Event.(player.Event).AsAdd()
				assert.Equal(t, "bad SQL", track)
			})
		})
	}
}

func TestDeferredEventIsKeptIfTheWholeStepFails(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := playingWith(db, "failing", "a")
		before := p.everything()
		p.on("Load failing", failWith(errors.New("dropped")))
		for hook, action := range map[string]func(context.Context) error{
			"Cue":      failWith(errBoom),
			"Announce": failWith(errBoom),
			"Load a":   raise(player.EventWake()),
		} {
			p.on(hook, action)
			_, err := p.Fire(t.Context(), 1, player.EventFinish())
			require.Error(t, err, hook)
			assert.Equal(t, before, p.everything(), hook)
			p.on(hook, nil)
		}
		assert.Empty(t, db.reported(), "nothing was dropped")
	})
}

func TestDeferredEventIsKeptIfItsHookWaitsTooLongForALock(t *testing.T) {
	t.Parallel()
	limits := map[sqlstore.Dialect][]string{
		sqlstore.PostgreSQL: {"SET LOCAL lock_timeout = 1", "SET LOCAL statement_timeout = 200"},
		sqlstore.MySQL:      {"SET innodb_lock_wait_timeout = 1"},
	}
	onServers(t, func(t *testing.T, db *database) {
		p := playingWith(db, "a")
		before := p.everything()
		db.add(1, "Left")
		const update = "UPDATE tickets SET steps = 1"
		require.NoError(t, db.begin().exec(t.Context(), update))
		for _, limit := range limits[db.dialect] {
			p.on("Load a", func(ctx context.Context) error {
				require.NoError(t, db.hookTx(ctx).exec(ctx, limit))
				return db.hookTx(ctx).exec(ctx, update)
			})
			_, err := p.Fire(t.Context(), 1, player.EventFinish())
			require.Error(t, err, limit)
			assert.Equal(t, before, p.everything(), limit)
		}
		assert.Empty(t, db.reported())
	})
}

func TestDeferredEventIsKeptIfSQLiteIsBusy(t *testing.T) {
	t.Parallel()
	onSQLite(t, func(t *testing.T, db *database) {
		p := playingWith(db, "a")
		before := p.everything()
		busy := errors.New("database is locked (5) (SQLITE_BUSY)")
		p.on("Load a", failWith(busy))
		_, err := p.Fire(t.Context(), 1, player.EventFinish())
		require.ErrorIs(t, err, busy)
		assert.Equal(t, before, p.everything())
	})
}

func TestDeferredEventIsKeptIfTheCallerGivesUp(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := playingWith(db, "a")
		before := p.everything()
		ctx, cancel := context.WithCancel(t.Context())
		p.on("Load a", func(ctx context.Context) error {
			cancel()
			return ctx.Err()
		})
		_, err := p.Fire(ctx, 1, player.EventFinish())
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, before, p.everything())
		assert.Empty(t, db.reported())
	})
}

func TestDeferredTimeoutCountsOnlyInItsOwnVisit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		deferDoze := func() {
			db.advance(59 * time.Minute)
			p.fire(player.EventAdd("a"))
			p.runDueAfter(time.Minute)
			require.Equal(t, []string{"timeout: Doze deferred -> Playing+Loud"}, p.lastOfStory(1))
		}
		deferDoze()
		assert.Equal(t, player.StateAsleep, p.fire(player.EventFinish()).State)

		p.fire(player.EventWake())
		deferDoze()
		p.fire(player.EventSleep(), player.EventWake())
		assert.Equal(t, "Idle+Loud", p.fire(player.EventFinish()).State.String())
	})
}

func TestRowDefersAThousandEventsAtMost(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := playingWith(db, "a")
		held := `{"event":"Add","payload":{"track":"a"}}`
		p.set("memory", strings.Replace(p.get("memory"), held, held+strings.Repeat(","+held, 998), 1))
		p.fire(player.EventAdd("last"))
		before := p.everything()
		_, err := p.Fire(t.Context(), 1, player.EventAdd("one more"))
		require.ErrorIs(t, err, player.ErrDeferLimit)
		assert.Equal(t, before, p.everything())

		p.on("Load a", failWith(errBoom))
		p.fire(player.EventFinish())
		assert.Equal(t, []string{"first", "last"}, db.loaded())
		assert.Len(t, db.reported(), 999)
	})
}

func TestMemoryHasALimit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		long := strings.Repeat("x", 2<<20)
		p := playingWith(db, long)
		before := p.everything()
		_, err := p.Fire(t.Context(), 1, player.EventAdd(long))
		require.ErrorIs(t, err, sqlstore.ErrMemoryLimit)
		assert.True(t, reflect.DeepEqual(before, p.everything()), "nothing has changed")
		p.fire(player.EventFinish())
		assert.True(t, slices.Contains(p.called("Load"), "Load "+long), "the track is whole")
	})
}

func TestEventThatJSONCannotHoldIsNotDeferred(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := playingWith(db)
		before := p.everything()
		_, err := p.Fire(t.Context(), 1, player.EventAdd("\xff"))
		require.ErrorContains(t, err, "track")
		assert.Equal(t, before, p.everything())
	})
}
