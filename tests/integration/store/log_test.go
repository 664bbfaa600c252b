package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
	"github.com/fsmgen/fsmgen/tests/integration/player"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func TestLogTellsWhoDidWhatAndWhen(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := newPlayers(db)
		start := db.advance(0)
		as := func(actor string) context.Context { return sqlstore.WithActor(t.Context(), actor) }
		_, _, err := p.Insert(as("ann"), p.addRow(1))
		require.NoError(t, err)
		_, err = p.FireOnce(as("bob"), 1, "e1", player.EventAdd("a"))
		require.NoError(t, err)
		_, err = p.FireOnce(as("cy"), 1, "e2", player.EventAdd("b"))
		require.NoError(t, err)
		_, err = p.FireOnce(as("di"), 1, "e3", player.EventFinish())
		require.NoError(t, err)
		later := db.advance(3 * time.Minute)
		_, err = p.Fire(as("ed"), 1, player.EventUnmute())
		require.NoError(t, err)

		const idle, cueing, playing = "Idle+Loud", "Cueing+Loud", "Playing+Loud"
		entries := p.entries()
		db.requireReplay(entries, idle)
		for i := range entries {
			entries[i].Seq = 0
		}
		assert.Equal(t, []sqlstore.LogEntry{
			{Time: start, Effect: "started", To: "Booting", Cause: "caller", Actor: "ann"},
			{Time: start, From: "Booting", Event: "always", Effect: "taken", To: idle, Cause: "caller", Actor: "ann"},
			{Time: start, From: idle, Event: "Add", Effect: "taken", Outcome: "found", To: cueing, Cause: "caller", Actor: "bob", EventID: "e1"},
			{Time: start, From: cueing, Event: "always", Effect: "taken", To: playing, Cause: "caller", Actor: "bob", EventID: "e1"},
			{Time: start, From: playing, Event: "Add", Effect: "deferred", To: playing, Cause: "caller", Actor: "cy", EventID: "e2"},
			{Time: start, From: playing, Event: "Finish", Effect: "taken", To: idle, Cause: "caller", Actor: "di", EventID: "e3"},
			{Time: start, From: idle, Event: "Add", Effect: "taken", Outcome: "found", To: cueing, Cause: "deferred"},
			{Time: start, From: cueing, Event: "always", Effect: "taken", To: playing, Cause: "deferred"},
			{Time: later, From: playing, Event: "Finish", Effect: "taken", To: idle, Cause: "timeout"},
			{Time: later, From: idle, Event: "Unmute", Effect: "ignored", To: idle, Cause: "caller", Actor: "ed"},
		}, entries)
	})
}

func TestLogHasRaisedEvents(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		p.on("Load", raise(player.EventMute()))
		p.fire(player.EventAdd("a"))
		assert.Equal(t, []string{
			"caller: Add taken found -> Cueing+Loud", "caller: always taken -> Playing+Loud", "caller: Mute taken -> Playing+Muted",
		}, p.lastOfStory(3))
	})
}

func TestLogHasAJobsKeyAndNotTheActorThatRanIt(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db)
		key := db.jobKeys()[0]
		require.NoError(t, in.RunDue(sqlstore.WithActor(t.Context(), "cron")))
		entry := in.entries()[1]
		assert.Equal(t, sqlstore.CauseJob, entry.Cause)
		assert.Equal(t, key, entry.EventID)
		assert.Empty(t, entry.Actor)
		assert.Equal(t, []string{"", ""}, db.column("SELECT payload FROM transitions"), "payloads are left out by default")
	})
}

func TestLogHasPayloadsIfAsked(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := sentInvoice(db, sqlstore.WithLoggedPayloads())
		in.on("Charge", failWith(errBoom))
		in.runDueAfter(0)
		long := strings.Repeat("😀", 20_000)
		in.fire(invoice.EventCancel(), invoice.EventNote(strings.Repeat("x", 100)+"\x00\xff'"+long))
		entries := in.entries()
		require.Len(t, entries, 4)
		assert.JSONEq(t, `{"cents":500}`, string(entries[0].Payload))
		assert.JSONEq(t, `{"receipt":"500/1","err":"boom"}`, string(entries[1].Payload))
		assert.Nil(t, entries[2].Payload)
		assert.JSONEq(t, `{"text":"`+strings.Repeat("x", 100)+`\u0000\ufffd'`+long+`"}`, string(entries[3].Payload))
	})
}

func TestNoPayloadOrActorMakesTheLogRefuseAStep(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		table := db.table()
		table.Log = "transitions"
		store := newStore[int64](db, table, sqlstore.WithLoggedPayloads())
		require.NoError(t, store.Migrate(t.Context()))
		db.add(1, "Left")
		long := strings.Repeat("x", 70_000)
		ctx := sqlstore.WithActor(t.Context(), "');--\x00\xff"+long)
		_, err := store.Fire(ctx, 1, ticket.EventRun(failWith(nil)))
		require.NoError(t, err)
		entries, err := store.ReadLog(ctx, 1, 0, 10)
		require.NoError(t, err)
		require.Len(t, entries, 1)
		assert.Equal(t, "');--\uFFFD\uFFFD"+long, entries[0].Actor)
		assert.JSONEq(t, `{"f":"(func(context.Context) error)"}`, string(entries[0].Payload))
	})
}

func TestStepAndItsLogEntryStandOrFallTogether(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		before := p.everything()
		_, err := p.Fire(t.Context(), 1, player.EventWake())
		require.ErrorIs(t, err, player.ErrRejected)

		db.exec("ALTER TABLE transitions RENAME TO elsewhere")
		_, err = p.FireOnce(t.Context(), 1, "id", player.EventAdd("a"))
		require.ErrorContains(t, err, "transitions")
		require.NotErrorIs(t, err, sqlstore.ErrCommit)
		db.advance(time.Hour)
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepWith(p, 0))
		db.exec("ALTER TABLE elsewhere RENAME TO transitions")
		assert.Equal(t, "Idle+Loud", p.state())
		assert.Equal(t, before[1:], p.everything()[1:])
	})
}

func TestLogOfRacingStepsReplays(t *testing.T) {
	t.Parallel()
	onServers(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		var racing sync.WaitGroup
		for range 4 {
			racing.Go(func() {
				for range 10 {
					for _, ev := range []player.Event{player.EventSleep(), player.EventWake()} {
						_, err := p.Fire(t.Context(), 1, ev)
						assert.True(t, err == nil || errors.Is(err, player.ErrRejected), "%v", err)
					}
				}
			})
		}
		racing.Wait()
		db.requireReplay(p.entries(), p.state())
	})
}

func TestLogAndJobsFollowTheDefaultClock(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db)
		store, err := storeOn[int64](db, in.table, in.restoreInvoice, sqlstore.WithErrorHandler(db.hear))
		require.NoError(t, err)
		in.Store = store
		in.insert(1)
		eventually(t, func() bool { return in.RunDue(t.Context()) == nil && in.state() == "Draft" })
		for _, entry := range in.entries() {
			assert.WithinDuration(t, time.Now(), entry.Time, time.Minute)
		}
		pruned, err := in.PruneLog(t.Context(), time.Hour)
		require.NoError(t, err)
		assert.Zero(t, pruned)
	})
}

func TestReadLogReturnsPagesOfOneRow(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		p.insert(2)
		for range 5 {
			p.fire(player.EventMute())
			_, err := p.Fire(t.Context(), 2, player.EventFinish())
			require.NoError(t, err)
		}
		db.exec("DELETE FROM players")
		all := p.entries()
		require.Len(t, all, 7)
		var after int64
		for want := range slices.Chunk(all, 3) {
			page, err := p.ReadLog(t.Context(), 1, after, 3)
			require.NoError(t, err)
			require.Equal(t, want, page)
			after = page[len(page)-1].Seq
		}
		rest, err := p.ReadLog(t.Context(), 1, after, math.MaxInt)
		require.NoError(t, err)
		assert.Empty(t, rest)
		_, err = p.ReadLog(t.Context(), 1, 0, 0)
		require.ErrorContains(t, err, "the limit must be positive")
	})
}

func TestPruningGoesPastOneBatchAndKeepsWhatIsRecent(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const doublings = 13
		p := newPlayers(db)
		p.addByHand(1, "Asleep")
		p.fireOnce("old", player.EventFinish())
		for i := range doublings {
			const did = "from_state, event, effect, outcome, to_state"
			const entry = "machine, row_id, logged_at, cause, actor, event_id, " + did
			db.exec("INSERT INTO transitions (" + entry + ") SELECT " + entry + " FROM transitions")
			db.exec(fmt.Sprintf("INSERT INTO event_ids (row_id, machine, event_id, received_at, %s) SELECT row_id + %d, machine, event_id, received_at, %[1]s FROM event_ids", did, 1<<i))
		}
		db.advance(time.Millisecond)
		p.fireOnce("recent", player.EventFinish())
		db.advance(time.Hour - time.Millisecond)

		for _, prune := range []func(context.Context, time.Duration) (int, error){p.PruneLog, p.PruneEventIDs} {
			_, err := prune(t.Context(), -time.Hour)
			require.ErrorContains(t, err, "must not be negative")
			pruned, err := prune(t.Context(), math.MaxInt64)
			require.NoError(t, err)
			assert.Zero(t, pruned)
			pruned, err = prune(t.Context(), time.Hour)
			require.NoError(t, err)
			assert.Equal(t, 1<<doublings, pruned)
		}
		assert.Len(t, p.entries(), 1)
		assert.True(t, p.fireOnce("recent", player.EventFinish()).Duplicate)
		assert.False(t, p.fireOnce("old", player.EventFinish()).Duplicate)
	})
}

func TestSeqIsNotReusedAfterPruning(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		last := p.entries()[1].Seq
		_, err := p.PruneLog(t.Context(), 0)
		require.NoError(t, err)
		p.fire(player.EventMute())
		assert.Greater(t, p.entries()[0].Seq, last)
	})
}

func TestRunPrunesByRetention(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		in := newInvoices(db, sqlstore.WithLogRetention(2*time.Hour), sqlstore.WithEventIDRetention(time.Hour))
		in.addByHand(1, "Draft")
		for _, id := range []string{"two hours", "one hour", "recent"} {
			db.advance(time.Hour)
			in.fireOnce(id, invoice.EventNote(id))
		}
		stop := inBackground(t, in.Run)
		require.Eventually(t, func() bool { return len(db.column("SELECT event_id FROM event_ids")) == 1 }, 20*time.Second, 10*time.Millisecond)
		stop()
		assert.Equal(t, []string{"one hour", "recent"}, db.column("SELECT event_id FROM transitions ORDER BY seq"))
		assert.Empty(t, db.reported())
	})
}
