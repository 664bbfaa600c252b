package sim_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type probe struct {
	fsm.Recorder
	*dispatch.Ref[fsm.ProbeEvent]
	machine *fsm.ProbeMachine
}

func newProbe(w *sim.World) *probe {
	p := &probe{}
	p.machine = fsm.NewProbeMachine(&p.Recorder)
	p.Ref = dispatch.Attach(w.Dispatcher(), p.machine)
	w.MayRestIn("Ready")
	return p
}

func (p *probe) post(ev fsm.ProbeEvent) sim.Message { return sim.Post(p.Ref, ev) }
func (p *probe) note(n int) sim.Message             { return p.post(fsm.ProbeEventNote(n)) }

func (p *probe) submit(executor commit.Executor, n int) *commit.Job {
	job, _ := commit.Submit(context.Background(), executor, p.Ref, func(context.Context) (int, error) { return n, nil }, fsm.ProbeEventResult)
	return job
}

func failure(t *testing.T, scenario sim.Scenario, options ...sim.Option) *sim.Failure {
	t.Helper()
	report, err := sim.Explore(scenario, options...)
	require.NoError(t, err)
	require.NotNil(t, report.Failure)
	storyOf(t, report.Failure)
	return report.Failure
}

// orders returns each order in which the probe took its notes.
func orders(t *testing.T, scenario func(*sim.World, *probe)) []string {
	t.Helper()
	seen := map[string]bool{}
	sim.Run(t, func(w *sim.World) {
		p := newProbe(w)
		scenario(w, p)
		w.AtRest("", func() error { seen[fmt.Sprint(p.Notes)] = true; return nil })
	})
	return slices.Sorted(maps.Keys(seen))
}

func TestSendersInterleaveAndKeepTheirOwnOrder(t *testing.T) {
	assert.Equal(t, []string{"[1 2 3]", "[1 3 2]", "[3 1 2]"}, orders(t, func(w *sim.World, p *probe) {
		w.Sender("a", p.note(1), p.note(2))
		w.Sender("b", p.note(3))
	}))
}

func TestWhatACallCausesComesBeforeTheCallersNextEvent(t *testing.T) {
	causing := func(send func(*dispatch.Ref[fsm.ProbeEvent], fsm.ProbeEvent) sim.Message) func(*sim.World, *probe) {
		return func(w *sim.World, p *probe) {
			w.Sender("a", send(p.Ref, fsm.Run(func(context.Context) error { return p.Send(fsm.ProbeEventNote(1)) })), p.note(2))
		}
	}
	assert.Equal(t, []string{"[1 2]"}, orders(t, causing(sim.Call)))
	assert.Equal(t, []string{"[1 2]", "[2 1]"}, orders(t, causing(sim.Post)))
}

func TestJobsFinishOnlyInOrdersThatThePoolAllows(t *testing.T) {
	jobs := func(workers int, cancelLast bool) []string {
		return orders(t, func(w *sim.World, p *probe) {
			pool := w.ReliablePool(workers)
			p.submit(pool, 1)
			p.submit(pool, 2)
			last := p.submit(pool, 3)
			if cancelLast {
				last.Cancel()
			}
		})
	}
	assert.Equal(t, []string{"[1 2 3]"}, jobs(1, false))
	assert.Equal(t, []string{"[1 2 3]", "[1 3 2]", "[2 1 3]", "[2 3 1]"}, jobs(2, false))
	assert.Equal(t, []string{"[0 1 2]", "[1 0 2]", "[1 2 0]"}, jobs(1, true))
}

func TestSomeJobsFail(t *testing.T) {
	assert.Equal(t, []string{"[0]", "[1]"}, orders(t, func(w *sim.World, p *probe) { p.submit(w.Pool(1), 1) }))
}

func lateNote(w *sim.World) {
	p, noise := newProbe(w), newProbe(w)
	w.Sender("chatter", slices.Repeat([]sim.Message{noise.note(0)}, 30)...)
	w.Sender("writer", p.note(1), p.note(2), p.note(3))
	w.Sender("closer", p.post(fsm.ProbeEventStop()))
}

func TestRejectIsFoundShrunkAndReplayed(t *testing.T) {
	found := failure(t, lateNote, sim.FirstSeed(500))
	assert.Equal(t, sim.Rejected, found.Kind)
	assert.Equal(t, []string{
		"closer queues Stop for Probe#1",
		"Probe#1 in Ready gets Stop -> Stopped",
		"writer queues Note(n: 1) for Probe#1",
		"Probe#1 in Stopped gets Note(n: 1)",
		"  error: machine Probe: event Note in state Stopped: rejected",
	}, found.Trace)

	t.Setenv("FSMGEN_SIM_SEED", strconv.FormatUint(found.Seed, 10))
	report, err := sim.Explore(lateNote)
	require.NoError(t, err)
	assert.Equal(t, []any{found, 1}, []any{report.Failure, report.Runs})

	t.Setenv("FSMGEN_SIM_SEED", "soon")
	_, err = sim.Explore(lateNote)
	assert.ErrorContains(t, err, "FSMGEN_SIM_SEED")
}

type fatalities []string

func (*fatalities) Helper()             {}
func (*fatalities) Logf(string, ...any) {}
func (f *fatalities) Fatalf(format string, args ...any) {
	*f = append(*f, fmt.Sprintf(format, args...))
}

func TestRunFailsTheTestWithSeedAndTrace(t *testing.T) {
	t.Setenv("FSMGEN_SIM_FAILURES", "")
	var got fatalities
	sim.Run(&got, lateNote)
	require.Len(t, got, 1)
	assert.Regexp(t, `(?s)^seed \d+ reached a reject: Probe#1 got Note in state Stopped\n   1  closer .*FSMGEN_SIM_SEED=\d+\nto see it as a diagram, set FSMGEN_SIM_FAILURES .*$`, got[0])
}

func TestWhatIsAndIsNotAFailure(t *testing.T) {
	raising := func(p *probe) sim.Message {
		return p.post(fsm.Run(func(context.Context) error { return p.machine.Raise(fsm.ProbeEventWrong()) }))
	}
	for name, c := range map[string]struct {
		scenario func(*sim.World, *probe)
		want     sim.Kind
	}{
		"a hook's error": {func(w *sim.World, p *probe) {
			w.Sender("a", p.post(fsm.Run(func(context.Context) error { return fsm.ErrProbeRejected })))
		}, ""},
		"an expected rejection": {func(w *sim.World, p *probe) {
			w.Sender("a", p.note(1), p.post(fsm.ProbeEventWrong()).MayBeRejected(), p.note(2))
			w.Sender("b", p.post(fsm.ProbeEventWrong()).MayBeRejected())
		}, ""},
		"the rejection after an expected one": {func(w *sim.World, p *probe) {
			w.Sender("a", p.post(fsm.ProbeEventWrong()).MayBeRejected(), p.post(fsm.ProbeEventWrong()))
		}, sim.Rejected},
		"a raised reject": {func(w *sim.World, p *probe) { w.Sender("a", raising(p).MayBeRejected()) }, sim.Rejected},
		"a hook's panic": {func(w *sim.World, p *probe) {
			w.Sender("a", p.post(fsm.Run(func(context.Context) error { panic("bang") })))
		}, sim.Panicked},
		"a job's panic": {func(w *sim.World, p *probe) {
			_, _ = commit.Submit(t.Context(), w.Pool(1), p.Ref, func(context.Context) (int, error) { panic("bang") }, fsm.ProbeEventResult)
		}, sim.Panicked},
		"no outcome": {func(w *sim.World, p *probe) {
			p.OnDim = func() (fsm.LampDimOutcome, error) { return 0, nil }
			dispatch.Attach(w.Dispatcher(), fsm.NewLampMachine(p))
		}, sim.Misstep},
		"an invariant": {func(w *sim.World, p *probe) {
			w.Sender("a", p.note(1), p.note(2))
			w.Invariant("never one note", func() error { return map[int]error{1: errors.New("one")}[len(p.Notes)] })
		}, sim.BrokenInvariant},
		"a check at rest": {func(w *sim.World, _ *probe) { w.AtRest("", func() error { return errors.New("no") }) }, sim.BrokenInvariant},
		"a check's panic": {func(w *sim.World, _ *probe) { w.AtRest("", func() error { panic("bang") }) }, sim.Panicked},
		"endless sends": {func(_ *sim.World, p *probe) {
			var again fsm.ProbeEvent
			again = fsm.Run(func(context.Context) error { return p.Send(again) })
			_ = p.Send(again)
		}, sim.NeverRests},
		"sends until told to stop": {func(w *sim.World, p *probe) {
			var again fsm.ProbeEvent
			again = fsm.Run(func(context.Context) error {
				if len(p.Notes) == 3 {
					return nil
				}
				return p.Send(again)
			})
			w.Sender("a", p.post(again), p.note(1), p.note(2), p.note(3))
		}, ""},
		"a promise from elsewhere": {func(_ *sim.World, p *probe) { _, _ = p.Promise() }, sim.Unrepeatable},
	} {
		report, err := sim.Explore(func(w *sim.World) { c.scenario(w, newProbe(w)) }, sim.Runs(200), sim.MaxSteps(200))
		require.NoError(t, err)
		if c.want == "" {
			assert.Nil(t, report.Failure, name)
		} else if assert.NotNil(t, report.Failure, name) {
			assert.Equal(t, c.want, report.Failure.Kind, name)
		}
	}
}

func TestMachineLeftInAStateThatIsNotFinal(t *testing.T) {
	stranded := func(detach bool) sim.Scenario {
		return func(w *sim.World) {
			ref := dispatch.Attach(w.Dispatcher(), fsm.NewProbeMachine(nil))
			if detach {
				ref.Detach()
			}
		}
	}
	assert.Contains(t, failure(t, stranded(false)).Message, "Probe#1 is left in state Ready")
	sim.Run(t, stranded(true))
}

func TestMachineAttachedTwiceFailsTheRun(t *testing.T) {
	found := failure(t, func(w *sim.World) { dispatch.Attach(w.Dispatcher(), newProbe(w).machine) })
	assert.Equal(t, sim.Misstep, found.Kind)
	assert.Contains(t, found.Message, "already attached")
}

func TestRunThatDoesNotRepeatIsNoticed(t *testing.T) {
	found := failure(t, func(w *sim.World) {
		for p := range maps.Keys(map[*probe]bool{newProbe(w): true, newProbe(w): true, newProbe(w): true, newProbe(w): true}) {
			_ = p.Send(fsm.ProbeEventStop())
		}
	})
	assert.Equal(t, sim.Unrepeatable, found.Kind)
	assert.Contains(t, found.Error(), "second time: Probe#")
}

func TestTimeoutsRunAndUntakenArcsAreListed(t *testing.T) {
	report := sim.Run(t, func(w *sim.World) {
		hooks := &fsm.Recorder{OnDim: func() (fsm.LampDimOutcome, error) { return fsm.LampDimDimmed + fsm.LampDimOutcome(w.Choose(2)), nil }}
		lamp := dispatch.Attach(w.Dispatcher(), fsm.NewLampMachine(hooks))
		w.Sender("hand", sim.Post(lamp, fsm.LampEventTouch()).MayBeRejected())
	})
	assert.Equal(t, "[Lamp: Bright on Flip -> Off Lamp: Low on Flip -> Off Lamp: Off on Flip -> Bright]", fmt.Sprint(report.Untaken))
}

func TestARestThatIsNotAllowedGetsAdvice(t *testing.T) {
	report, err := sim.Explore(func(w *sim.World) {
		dispatch.Attach(w.Dispatcher(), fsm.NewProbeMachine(&fsm.Recorder{}))
		w.MayRestIn("Stopped", "Redy")
	})
	require.NoError(t, err)
	assert.Contains(t, report.Failure.Message, `call MayRestIn("Ready") ("Redy" is not the stored name of a leaf)`)
	assert.NotContains(t, report.Failure.Message, "Stopped")
}
