package zone

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// move lets a timer expire, or else starts or restarts it.
type move struct {
	timer   order.Action
	expires bool
	length  time.Duration
}

func (m move) makeOn(c order.Clock) {
	if m.expires {
		c.Expire(m.timer)
	} else {
		c.Act()
		c.Stop(m.timer)
		c.Start(m.timer, m.length, false)
	}
	c.Settle()
}

func (m move) isPossibleOn(c *Clock) bool {
	if m.expires {
		return c.MayExpire(m.timer)
	}
	return c.MayAct()
}

func randomStart(random *rand.Rand) move {
	return move{timer: order.Action{Kind: order.Timeout, ID: random.Int32N(4)}, length: time.Duration(random.IntN(6)) * time.Second}
}

func TestZonesAllowEveryRealRun(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var definite order.Timeline
		zones := NewClock()
		for range 40 {
			m := randomStart(random)
			if definite.MayAct() {
				definite.Pass(time.Duration(random.IntN(5)) * time.Second / 2)
			}
			if !definite.MayAct() {
				m.timer, _ = definite.Next()
				m.expires = true
			}
			require.True(t, m.isPossibleOn(zones), "seed %d", seed)
			m.makeOn(zones)
			m.makeOn(&definite)
		}
	}
}

func TestEveryRunThatZonesAllowIsReal(t *testing.T) {
	refused := 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		zones := NewClock()
		var timetable Timetable
		var moves []move
		for len(moves) < 40 {
			m := randomStart(random)
			if running := zones.AppendTimers(nil); len(running) > 0 && random.IntN(2) == 0 {
				m = move{timer: running[random.IntN(len(running))], expires: true}
			}
			if !m.isPossibleOn(zones) {
				refused++
				continue
			}
			m.makeOn(zones)
			m.makeOn(&timetable)
			moves = append(moves, m)
		}

		times := timetable.Solve()
		require.NotNil(t, times, "seed %d", seed)
		var definite order.Timeline
		for i, m := range moves {
			definite.Pass(times[i+1] - times[i])
			require.Equal(t, !m.expires, definite.MayAct(), "seed %d", seed)
			if m.expires {
				first, _ := definite.Next()
				require.Equal(t, m.timer, first, "seed %d", seed)
			}
			m.makeOn(&definite)
		}
	}
	require.Greater(t, refused, 1000)
}
