package store

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/locker"
	"github.com/fsmgen/fsmgen/tests/integration/player"
)

// withLeftover returns an idle player that holds a track, as a version in which Idle defers Add would have saved it.
func withLeftover(db *database, track string) players {
	p := onePlayer(db)
	held := `"deferred":[{"event":"Add","payload":{"track":"` + track + `"}}]`
	p.set("memory", `{"format":1,"state":"Idle+Loud","machine":{"version":1,"machine":"Player","state":"Idle+Loud",`+held+`}}`)
	return p
}

func TestLeftoverStepsOutlastTheRejectionOfTheNextEvent(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := withLeftover(db, "a")
		_, err := p.Fire(t.Context(), 1, player.EventWake())
		require.ErrorIs(t, err, player.ErrRejected)
		assert.Equal(t, "Playing+Loud", p.state())
		assert.Equal(t, []string{"a"}, db.loaded())
	})
}

func TestActionsAnswersAfterLeftoverSteps(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		state, actions, err := withLeftover(db, "a").Actions(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, "Playing+Loud", state.String())
		assert.Contains(t, actions, "Finish")
	})
}

func TestSweepTakesLeftoverSteps(t *testing.T) {
	t.Parallel()
	for name, track := range map[string]string{"small": "a", "large": strings.Repeat("x", 10_000)} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				p := withLeftover(db, track)
				assert.Zero(t, db.sweepWith(p, 0))
				assert.Equal(t, "Playing+Loud", p.state())
				assert.Empty(t, p.get("memory"))
			})
		})
	}
}

func TestLeftoverStepsThatFailBackOffAndHoldUpNothing(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		p := withLeftover(db, "a")
		p.on("Cue", failWith(errBoom))
		assert.Equal(t, []int{1, 2, 4, 8, 16}, db.failingSeconds(p, 20))
		require.ErrorIs(t, db.reported()[0], errBoom)

		other := openPlayers(db, p.table)
		assert.True(t, other.fire(player.EventUnmute()).Ignored)
		assert.Empty(t, other.called("Load"), "another replica keeps to the back-off")

		p.runDueAfter(time.Hour)
		assert.Equal(t, "Asleep", p.state(), "the time-out has gone ahead")
		p.on("Cue", nil)
		p.fire(player.EventWake())
		assert.Equal(t, []string{"a"}, db.loaded())
		p.runDueAfter(time.Minute)
		assert.NotContains(t, p.get("timeouts"), "retryLeftovers")
	})
}

// lockerHooks has the one hook of a locker.
type lockerHooks struct{ *script }

func (h lockerHooks) Unlock(ctx context.Context) { sqlstore.Fail(ctx, h.run(ctx, "Unlock")) }

// lockerWithLeftover returns a locker that was mended by hand while it held the event Open.
func lockerWithLeftover(db *database, table sqlstore.Table) chart[locker.State, locker.Event] {
	s := &script{db: db}
	build := func(state locker.State) (*locker.Machine, error) { return locker.Restore(lockerHooks{s}, state) }
	store, err := storeOn[int64](db, table, build, db.options()...)
	require.NoError(db.t, err)
	require.NoError(db.t, store.Migrate(db.t.Context()))
	l := chart[locker.State, locker.Event]{store, s, table}
	l.insert(1)
	l.fire(locker.EventJam(), locker.EventOpen())
	l.set("state", "Shut")
	return l
}

func TestSweepTakesTheLeftoverStepsOfAMachineWithoutTimeouts(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		table := db.fullTable("lockers", "id BIGINT", "id")
		table.Jobs = ""
		l := lockerWithLeftover(db, table)
		db.sweepWith(l, 0)
		assert.Equal(t, "Ajar", l.state())
	})
}

func TestLeftoverStepsBackOffInATableWithoutDeadlines(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		table := db.fullTable("lockers", "id BIGINT", "id")
		table.Jobs = ""
		table.Deadline = ""
		table.Timeouts = ""
		l := lockerWithLeftover(db, table)
		l.on("Unlock", failWith(errBoom))
		require.NoError(t, l.Can(t.Context(), 1, locker.EventJam()))
		assert.True(t, l.fire(locker.EventClose()).Ignored)
		assert.Len(t, db.reported(), 1)

		l.on("Unlock", nil)
		db.advance(time.Second)
		require.ErrorIs(t, l.Can(t.Context(), 1, locker.EventJam()), locker.ErrRejected)
		assert.Equal(t, "Ajar", l.state())
	})
}
