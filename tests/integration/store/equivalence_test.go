package store

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/player"
)

// memoryPlayer is a player in memory with a clock of its own, which stored players are compared with.
type memoryPlayer struct {
	*script
	machine *player.Machine
	now     time.Duration
	// timers is in the order in which they were started.
	timers []memoryTimer
}

type memoryTimer struct {
	name  string
	due   time.Duration
	event player.Event
}

func (m *memoryPlayer) Start(name string, after time.Duration, ev player.Event) {
	m.timers = append(m.timers, memoryTimer{name, m.now + after, ev})
}

func (m *memoryPlayer) Stop(name string) {
	m.timers = slices.DeleteFunc(m.timers, func(timer memoryTimer) bool { return timer.name == name })
}

// wait moves the clock, and then fires the time-outs that are due.
func (m *memoryPlayer) wait(ctx context.Context, length time.Duration) {
	m.now += length
	for len(m.timers) > 0 {
		first := slices.MinFunc(m.timers, func(a, b memoryTimer) int { return cmp.Compare(a.due, b.due) })
		if first.due > m.now {
			return
		}
		m.Stop(first.name)
		_ = m.machine.Fire(ctx, first.event) // Only deferred events can fail, and the hooks' calls show those.
	}
}

// misbehave makes some tracks fail, each in its own way, and one raise an event.
func (s *script) misbehave() {
	s.on("Licensed unlicensed", failWith(errNo))
	s.on("Load missing", failWith(errNo))
	s.on("Load failing", failWith(errBoom))
	s.on("Load muting", raise(player.EventMute()))
}

func TestRowBehavesLikeAMachineInMemory(t *testing.T) {
	t.Parallel()
	events := []player.Event{
		player.EventAdd("a"), player.EventAdd("b"), player.EventAdd("unlicensed"), player.EventAdd("missing"), player.EventAdd("failing"),
		player.EventAdd("muting"), player.EventFinish(), player.EventFinish(), player.EventMute(), player.EventUnmute(),
		player.EventSleep(), player.EventWake(), player.EventWake(),
	}
	waits := []time.Duration{0, 0, 0, 7 * time.Second, 97 * time.Second, 29 * time.Minute, 59 * time.Minute}
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			onEach(t, func(t *testing.T, db *database) {
				ctx := t.Context()
				stored := onePlayer(db)
				stored.misbehave()
				hooks := &playerHooks{script: &script{}}
				hooks.misbehave()
				hooks.machine = player.New(hooks)
				model := &memoryPlayer{script: hooks.script, machine: hooks.machine}
				require.NoError(t, model.machine.RunTimers(ctx, model))
				require.NoError(t, model.machine.Start(ctx))

				random := rand.New(rand.NewPCG(seed, 0))
				for step := range 250 {
					wait := waits[random.IntN(len(waits))]
					model.wait(ctx, wait)
					db.advance(wait)
					if random.IntN(3) == 0 {
						stored.runDueAfter(0)
					}

					ev := events[random.IntN(len(events))]
					want, wantErr := model.machine.FireWithResult(ctx, ev)
					got, err := stored.FireWithResult(ctx, 1, ev)
					require.Equal(t, model.called(""), stored.called(""), "step %d, %v", step, ev)
					if wantErr != nil && !player.TookEffect(wantErr) {
						require.ErrorContains(t, err, wantErr.Error(), "step %d", step)
						continue
					}
					require.NoError(t, err, "step %d", step)
					require.Equal(t, sqlstore.Result[player.State]{
						State: model.machine.State(), From: want.From, To: want.To, Outcome: want.Outcome, Ignored: want.Ignored, Deferred: want.Deferred,
					}, got, "step %d, %v", step, ev)
				}
				db.requireReplay(stored.entries(), model.machine.State().String())
				assert.NotContains(t, db.loaded(), "failing")
			})
		})
	}
}

// In PostgreSQL a sweep saves quick steps together, and moves one that uses its transaction out of the batch.
func TestRowsThatAreSweptTogetherFareLikeOneAlone(t *testing.T) {
	t.Parallel()
	kinds := [][]player.Event{
		{player.EventMute()},
		{},
		{player.EventAdd("a"), player.EventAdd("unlicensed"), player.EventAdd("failing"), player.EventAdd("b")},
	}
	kindOf := func(key int64) int { return []int{0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 2}[key%12] }
	onEach(t, func(t *testing.T, db *database) {
		const rows = 60
		p := newPlayers(db)
		p.misbehave()
		start := func(key int64, kind int) {
			p.insert(key)
			for _, ev := range kinds[kind] {
				_, err := p.Fire(t.Context(), key, ev)
				require.NoError(t, err)
			}
		}
		outcome := func(key int64) []string {
			return append(p.storyOf(key), db.column("SELECT memory FROM players WHERE id = $1", key)...)
		}
		var alone [][]string
		for kind := range kinds {
			key := int64(rows + kind)
			start(key, kind)
			p.runDueAfter(time.Hour)
			alone = append(alone, outcome(key))
			db.exec("DELETE FROM players")
		}
		dropped := len(db.reported())

		for key := range int64(rows) {
			start(key, kindOf(key))
		}
		p.runDueAfter(time.Hour)
		for key := range int64(rows) {
			assert.Equal(t, alone[kindOf(key)], outcome(key), "row %d", key)
		}
		assert.Len(t, db.reported(), dropped*(1+rows/12))
	})
}
