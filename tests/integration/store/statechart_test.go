package store

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/player"
)

func TestRegionsAndHistorySurviveBetweenSteps(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		assert.Empty(t, p.get("memory"), "there is nothing to remember yet")
		p.fire(player.EventMute(), player.EventAdd("a"))
		assert.Equal(t, "Playing+Muted", p.state())
		p.fire(player.EventSleep())
		assert.Equal(t, "Asleep", p.state())

		other := openPlayers(db.replica(), p.table)
		assert.Equal(t, "Playing+Muted", other.fire(player.EventWake()).State.String())
		assert.Equal(t, []string{"Announce Asleep"}, other.called(""))
	})
}

func TestResultTellsTheCallersOwnStep(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		result := p.fire(player.EventAdd("a"))
		playing := player.StateWith(player.LeafPlaying)
		assert.Equal(t, sqlstore.Result[player.State]{
			State: playing, From: player.StateWith(player.LeafIdle), To: player.StateWith(player.LeafCueing), Outcome: "found",
		}, result)
		assert.Equal(t, sqlstore.Result[player.State]{State: playing, From: playing, To: playing, Ignored: true}, p.fire(player.EventUnmute()))
		assert.Equal(t, sqlstore.Result[player.State]{State: playing, From: playing, To: playing, Deferred: true}, p.fire(player.EventAdd("b")))
	})
}

func TestFailingAlwaysRuleUndoesTheWholeStep(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		before := p.everything()
		p.on("Cue", failWith(errBoom))
		_, err := p.Fire(t.Context(), 1, player.EventAdd("a"))
		require.ErrorIs(t, err, errBoom)
		assert.False(t, player.TookEffect(err))
		assert.Equal(t, before, p.everything())
	})
}

func TestGuardsReadTheStepsTransaction(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		db.exec("CREATE TABLE licences (player BIGINT)")
		p.on("Licensed", func(ctx context.Context) error {
			var licences int
			err := db.hookTx(ctx).queryRow(ctx, "SELECT count(*) FROM licences WHERE player = $1", sqlstore.Key[int64](ctx)).Scan(&licences)
			if err == nil && licences == 0 {
				return errNo
			}
			return err
		})
		require.ErrorContains(t, p.Can(t.Context(), 1, player.EventAdd("a")), "it has no licence")
		_, err := p.Fire(t.Context(), 1, player.EventAdd("a"))
		require.ErrorIs(t, err, player.ErrRejected)

		tx, joined, _ := db.join()
		require.NoError(t, tx.exec(joined, "INSERT INTO licences VALUES (1)"))
		require.NoError(t, p.Can(joined, 1, player.EventAdd("a")))
		_, err = p.Fire(joined, 1, player.EventAdd("a"))
		require.NoError(t, err)
		require.NoError(t, tx.commit())
		assert.Equal(t, "Playing+Loud", p.state())
	})
}

func TestCanAndActionsRunOnlyGuards(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		before := p.everything()
		require.NoError(t, p.Can(t.Context(), 1, player.EventAdd("a")))
		require.NoError(t, p.Can(t.Context(), 1, player.EventFinish()), "it would be ignored")
		require.ErrorIs(t, p.Can(t.Context(), 1, player.EventWake()), player.ErrRejected)
		require.ErrorIs(t, p.Can(t.Context(), 2, player.EventWake()), sqlstore.ErrNoRow)

		state, actions, err := p.Actions(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, "Idle+Loud", state.String())
		assert.Equal(t, []string{"Add", "Mute", "Sleep", "Scrap"}, actions)

		p.on("Mutable", failWith(errNo))
		_, actions, err = p.Actions(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, []string{"Add", "Sleep", "Scrap"}, actions)

		p.on("Mutable", failWith(errBoom))
		_, _, err = p.Actions(t.Context(), 1)
		require.ErrorIs(t, err, errBoom)
		assert.Equal(t, before, p.everything())

		p.fire(player.EventScrap())
		_, actions, err = p.Actions(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, []string{}, actions)
	})
}

func TestCanAndActionsSaveNothingOfWhatAGuardDoes(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		before := p.everything()
		p.on("Mutable", func(ctx context.Context) error {
			sqlstore.AfterCommit(ctx, func(context.Context) { p.note("After") })
			return p.write(ctx, "Guard")
		})
		ask := func(ctx context.Context) {
			require.NoError(t, p.Can(ctx, 1, player.EventMute()))
			_, actions, err := p.Actions(ctx, 1)
			require.NoError(t, err)
			assert.Contains(t, actions, "Mute")
		}
		ask(t.Context())
		tx, joined, afterCommit := db.join()
		ask(joined)
		require.NoError(t, tx.commit())
		afterCommit(t.Context())
		assert.Equal(t, before, p.everything())
		assert.Empty(t, p.called("After"))
	})
}

func TestCanAndActionsAnswerAfterOverdueTimeouts(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		db.advance(time.Hour)
		require.NoError(t, p.Can(t.Context(), 1, player.EventWake()))
		p.fire(player.EventWake())
		db.advance(time.Hour)
		state, actions, err := p.Actions(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, player.StateAsleep, state)
		assert.Equal(t, []string{"Wake", "Scrap"}, actions)
	})
}

func TestEachRegionKeepsItsOwnTimeouts(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		start := db.advance(0)
		p.fire(player.EventAdd("a"), player.EventMute())
		db.advance(90 * time.Second)
		p.fire(player.EventMute())
		for _, next := range []struct {
			at    time.Duration
			state string
		}{{180 * time.Second, "Idle+Muted"}, {190 * time.Second, "Idle+Loud"}, {time.Hour, "Asleep"}} {
			due, ok, err := p.NextDue(t.Context())
			require.NoError(t, err)
			require.True(t, ok)
			require.Equal(t, next.at, due.Sub(start))
			p.runDueAfter(due.Sub(db.advance(0)))
			assert.Equal(t, next.state, p.state())
		}
		_, ok, err := p.NextDue(t.Context())
		require.NoError(t, err)
		assert.False(t, ok)
	})
}

func TestAnotherVersionsTimeoutLastsAsLongAsItsVisitInAStatechart(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		for _, test := range []struct {
			holder string
			event  player.Event
			kept   bool
		}{
			{"Muted", player.EventAdd("a"), true},
			{"Muted", player.EventMute(), false},
			{"Muted", player.EventUnmute(), false},
			{"Sound", player.EventUnmute(), true},
			{"On", player.EventMute(), true},
			{"On", player.EventSleep(), false},
			{"Player", player.EventSleep(), true},
			{"Player", player.EventScrap(), false},
			{"NewParent", player.EventSleep(), true},
			{"NewParent", player.EventScrap(), false},
		} {
			foreign := fmt.Sprintf(`{"name":"%s/Fade","event":"Fade","after":5000,"due":%d}`, test.holder, db.advance(0).UnixMilli()+5000)
			p.set("state", "Idle+Muted")
			p.set("timeouts", `{"format":1,"state":"Idle+Muted","timeouts":[`+foreign+`]}`)
			p.fire(test.event)
			assert.Equal(t, test.kept, strings.Contains(p.get("timeouts"), "/Fade"), "%s after %v", test.holder, test.event)
		}
	})
}

func TestStateSetByHandKeepsHistoryAndDeferredEvents(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		p.fire(player.EventMute(), player.EventSleep(), player.EventWake(), player.EventAdd("a"), player.EventAdd("b"))
		p.set("state", "Asleep")
		p.runDueAfter(time.Hour)
		assert.Empty(t, p.get("due"), "the time-outs of the old state are gone")
		assert.Equal(t, "Playing+Muted", p.fire(player.EventWake()).State.String())
		assert.Equal(t, []string{"Load a", "Load b"}, p.called("Load"))
	})
}

func TestStateSetByHandReleasesDeferredEventsBeforeTheNextEvent(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		p.fire(player.EventAdd("a"), player.EventAdd("b"))
		p.set("state", "Loud+Idle")
		assert.True(t, p.fire(player.EventAdd("c")).Deferred)
		assert.Equal(t, []string{
			"deferred: Add taken found -> Cueing+Loud", "deferred: always taken -> Playing+Loud", "caller: Add deferred -> Playing+Loud",
		}, p.lastOfStory(3))
	})
}

func TestMemoryCanBeJSONB(t *testing.T) {
	t.Parallel()
	onPostgreSQL(t, func(t *testing.T, db *database) {
		p := newPlayers(db)
		db.exec("ALTER TABLE players ALTER memory TYPE jsonb USING memory::jsonb")
		require.NoError(t, p.Check(t.Context()))
		p.insert(1)
		p.fire(player.EventSleep(), player.EventAdd("<é>"), player.EventAdd("b"))
		assert.Equal(t, "b", p.get("memory #>> '{machine,deferred,1,payload,track}'"))
		_, err := p.Fire(t.Context(), 1, player.EventAdd("\x00"))
		require.ErrorContains(t, err, "jsonb cannot hold a NUL")

		p.fire(player.EventWake())
		p.runDueAfter(3 * time.Minute)
		assert.Equal(t, []string{"Load <é>", "Load b"}, p.called("Load"))
		assert.Empty(t, db.reported())
	})
}

func TestIgnoredEventDoesNotWriteARowThatHasMemory(t *testing.T) {
	t.Parallel()
	onPostgreSQL(t, func(t *testing.T, db *database) {
		p := onePlayer(db)
		p.fire(player.EventSleep())
		version := p.get("xmin::text")
		assert.True(t, p.fire(player.EventFinish()).Ignored)
		assert.Equal(t, version, p.get("xmin::text"))
	})
}
