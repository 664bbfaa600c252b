package sim_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// beat attaches a machine that calls f at each interval, for ever.
func beat(w *sim.World, every time.Duration, f func()) {
	dispatch.Attach(w.Dispatcher(), fsm.NewPulseMachine(fsm.Beater{Every: every, Do: f}))
}

func TestPollerThatStartsJobsComesToRest(t *testing.T) {
	sim.Run(t, func(w *sim.World) {
		p, pool := newProbe(w), w.Pool(1)
		beat(w, time.Second, func() { p.submit(pool, 1) })
	}, sim.Runs(100))
}

func TestHeartbeatDoesNotHoldOffALongTimeout(t *testing.T) {
	sim.Run(t, func(w *sim.World) {
		beat(w, 100*time.Millisecond, func() {})
		w.MayRestIn("Bright", "Low")
		lamp := fsm.NewLampMachine(&fsm.Recorder{})
		dispatch.Attach(w.Dispatcher(), lamp)
		w.AtRest("the hour is up", func() error { return map[bool]error{false: errors.New("it is on")}[lamp.State().Final()] })
	}, sim.Runs(100))
}

func TestTimeoutCanComeBeforeWhatAnEarlierOneSent(t *testing.T) {
	first := map[int]bool{}
	sim.Run(t, func(w *sim.World) {
		p := newProbe(w)
		beat(w, time.Second, func() { _ = p.Send(fsm.ProbeEventNote(1)) })
		beat(w, time.Second+time.Microsecond, func() { p.Notes = append(p.Notes, 2) })
		w.AtRest("", func() error { first[p.Notes[0]] = true; return nil })
	}, sim.Runs(100))
	assert.Len(t, first, 2)
}

func TestRaceAtTheEndOfALongFlowIsFound(t *testing.T) {
	const jobs = 50
	for batch := range uint64(5) {
		found := failure(t, func(w *sim.World) {
			p, pool, done := newProbe(w), w.Pool(1), 0
			var next fsm.Func
			next = func(ctx context.Context) (err error) {
				done++
				if done <= jobs {
					_, err = commit.Submit(ctx, pool, p.Ref, func(context.Context) (int, error) { return 0, nil }, func(_ int, err error) fsm.ProbeEvent {
						return map[bool]fsm.ProbeEvent{true: fsm.Run(next), false: fsm.ProbeEventNote(0)}[err == nil]
					})
				}
				return err
			}
			_ = p.Send(fsm.Run(next))
			w.Sender("user", p.post(fsm.Run(func(context.Context) error {
				if done == jobs {
					return p.Send(fsm.ProbeEventWrong())
				}
				return nil
			})))
		}, sim.FirstSeed(1000*batch))
		assert.Equal(t, sim.Rejected, found.Kind)
	}
}

type nothing struct{}

func (nothing) Setup(context.Context) error  { return nil }
func (nothing) Commit(context.Context) error { return nil }
func (nothing) Abort(context.Context) error  { return nil }

func TestNoFailureIsInjectedWhereNoWorkIsDone(t *testing.T) {
	sim.Run(t, func(w *sim.World) {
		p := newProbe(w)
		out := commit.NewOutput(w.Pool(1), p.Ref, nothing{})
		for range 2 {
			_ = out.Setup(t.Context(), func(err error) fsm.ProbeEvent { return fsm.ProbeEventResult(0, err) })
		}
		w.AtRest("a second set-up follows the first's success", func() error { return map[bool]error{true: p.Errors[1]}[p.Errors[0] == nil] })
	})
}
