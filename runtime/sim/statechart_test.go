package sim_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// addLink attaches a Link, and adds a user who sends it the events.
func addLink(w *sim.World, hooks *fsm.Linker, events ...fsm.LinkEvent) *fsm.LinkMachine {
	machine := hooks.NewMachine()
	ref := dispatch.AttachAs(w.Dispatcher(), "link", machine)
	var messages []sim.Message
	for _, ev := range events {
		messages = append(messages, sim.Call(ref, ev))
	}
	w.Sender("user", messages...)
	return machine
}

func addDesk(w *sim.World, events ...fsm.DeskEvent) {
	ref := dispatch.AttachAs(w.Dispatcher(), "desk", fsm.NewDeskMachine(fsm.Clerk{}))
	var messages []sim.Message
	for _, ev := range events {
		messages = append(messages, sim.Call(ref, ev))
	}
	w.Sender("user", messages...)
}

// dialEndings returns each way in which a Link's dial ends, if the user drops it at any moment.
func dialEndings(t *testing.T, prepare func(*sim.World)) []string {
	t.Helper()
	seen := map[string]bool{}
	sim.Run(t, func(w *sim.World) {
		prepare(w)
		hooks := &fsm.Linker{}
		addLink(w, hooks, fsm.LinkEventOpen(), fsm.LinkEventShut())
		w.AtRest("", func() error { seen[hooks.Log[1]] = true; return nil })
	})
	return slices.Sorted(maps.Keys(seen))
}

func TestRunJobMaySucceedFailBeCancelledOrComeLate(t *testing.T) {
	assert.Equal(t, []string{
		"discard 0 context canceled", "discard 0 sim: injected failure", "discard 7 <nil>", "keep 0 sim: injected failure", "keep 7 <nil>",
	}, dialEndings(t, func(*sim.World) {}))
}

func TestScenarioChoosesThePoolOfRunJobs(t *testing.T) {
	assert.Equal(t, []string{"discard 0 context canceled", "discard 7 <nil>", "keep 7 <nil>"},
		dialEndings(t, func(w *sim.World) { w.RunJobsOn(w.ReliablePool(1)) }))
}

// forbid fails a run in which the hooks log the text.
func forbid(w *sim.World, hooks *fsm.Linker, text string) {
	w.MayRestIn("Down", "Up", "Holding")
	w.MayStayDeferred("Send", "Dialed", "Tick")
	w.Invariant("forbidden", func() error {
		if slices.Contains(hooks.Log, text) {
			return fmt.Errorf("logged %q", text)
		}
		return nil
	})
}

func TestTraceShowsALateResultAndItsSeedReplays(t *testing.T) {
	scenario := func(w *sim.World) {
		hooks := &fsm.Linker{IsEager: true}
		addLink(w, hooks, fsm.LinkEventDrop())
		forbid(w, hooks, "discard 7 <nil>")
	}
	f := failure(t, scenario)
	assert.Equal(t, "link in Down takes always -> Listening", f.Trace[slices.IndexFunc(f.Trace, func(l string) bool { return strings.HasPrefix(l, "link") })])
	assert.Contains(t, f.Trace, "job 1 (Dialing/Dialed) of link does its work")
	assert.Equal(t, "link in Down gets Dialed(conn: 7, err: <nil>): discarded", f.Trace[len(f.Trace)-1])
	assert.Equal(t, f.Trace, failure(t, scenario, sim.FirstSeed(f.Seed), sim.Runs(1)).Trace)
}

func TestTraceShowsDeferredEvents(t *testing.T) {
	f := failure(t, func(w *sim.World) {
		hooks := &fsm.Linker{}
		addLink(w, hooks, fsm.LinkEventSend(1), fsm.LinkEventOpen())
		forbid(w, hooks, "write 1")
	})
	assert.Contains(t, f.Trace, "link in Down gets Send(n: 1): deferred")
	assert.Equal(t, []string{
		"link in Listening gets Dialed(conn: 7, err: <nil>) [ok] -> Up",
		"link in Up gets the deferred Send(n: 1) -> Up",
	}, f.Trace[len(f.Trace)-2:])
}

func isConnection(ev fsm.LinkEvent) bool {
	_, err, ok := ev.AsDialed()
	return ok && err == nil
}

func TestTraceShowsADeferredResultThatIsDiscarded(t *testing.T) {
	f := failure(t, func(w *sim.World) {
		hooks := &fsm.Linker{}
		machine := addLink(w, hooks, fsm.LinkEventOpen(), fsm.LinkEventHold(), fsm.LinkEventShut())
		wasHeld := false
		w.Invariant("no held result is dropped", func() error {
			isHeld := len(machine.Deferred()) > 0 && isConnection(machine.Deferred()[0])
			if wasHeld && !isHeld {
				return assert.AnError
			}
			wasHeld = isHeld
			return nil
		})
	})
	assert.Equal(t, []string{
		"link in Holding gets Shut -> Shutdown",
		"link discards Dialed(conn: 7, err: <nil>)",
		"link now holds no deferred event",
	}, f.Trace[len(f.Trace)-3:])
}

func TestEventThatStaysDeferredIsAFaultUnlessAllowed(t *testing.T) {
	scenario := func(w *sim.World) {
		addLink(w, &fsm.Linker{}, fsm.LinkEventSend(1))
		w.MayRestIn("Down")
	}
	f := failure(t, scenario)
	assert.Equal(t, sim.NeverRests, f.Kind)
	assert.Contains(t, f.Message, `link still defers Send in state Down, and nothing more can happen; if it may, call MayStayDeferred("Send")`)
	sim.Run(t, func(w *sim.World) {
		scenario(w)
		w.MayStayDeferred("Send")
	}, sim.Runs(20))
}

func TestCoverageTellsArcsApartBySourceAndGuard(t *testing.T) {
	path := filepath.Join(t.TempDir(), "taken")
	t.Setenv("FSMGEN_COVERAGE", path)
	report := sim.Run(t, func(w *sim.World) {
		addDesk(w, fsm.DeskEventGo(), fsm.DeskEventPay(101), fsm.DeskEventPay(2), fsm.DeskEventPack())
		addLink(w, &fsm.Linker{IsEager: true}, fsm.LinkEventShut())
	}, sim.Runs(20))
	var untaken []string
	for _, arc := range report.Untaken {
		if arc.Machine == "Desk" {
			untaken = append(untaken, arc.String())
		}
	}
	assert.Equal(t, []string{"Desk: Unpaid on Pay [if Large: ok] -> Paid+Shelved", "Desk: Unpaid on Pay [declined] -> reject"}, untaken)
	assert.True(t, report.Reached[sim.Pair{Machine: "Desk", State: "Picked", Event: "Pack"}])

	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(saved), `{"event":"Pay","from":"Unpaid","guard":"Large","machine":"Desk","outcome":"declined"}`)
	assert.Contains(t, string(saved), `{"event":"","from":"Down","guard":"Eager","machine":"Link","outcome":""}`)
}

func TestEveryRegionMustBeFinalOrAllowed(t *testing.T) {
	unpaidAndPicked := []fsm.DeskEvent{fsm.DeskEventGo()}
	paidAndPicked := []fsm.DeskEvent{fsm.DeskEventGo(), fsm.DeskEventPay(2)}
	for _, c := range []struct {
		events  []fsm.DeskEvent
		allowed []string
		rests   bool
	}{
		{paidAndPicked, nil, false},
		{paidAndPicked, []string{"Picked"}, true},
		{paidAndPicked, []string{"Unpaid+Picked"}, false},
		{unpaidAndPicked, []string{"Picked"}, false},
		{unpaidAndPicked, []string{"Picked", "Unpaid"}, true},
		{unpaidAndPicked, []string{"Picked+Unpaid"}, true},
	} {
		report, err := sim.Explore(func(w *sim.World) {
			addDesk(w, c.events...)
			w.MayRestIn(c.allowed...)
		}, sim.Runs(2))
		require.NoError(t, err)
		assert.Equal(t, c.rests, report.Failure == nil, c)
		assert.NotContains(t, fmt.Sprint(report.Failure), "not the stored name")
	}
}

func TestRunJobMayWaitAtTheEndOnlyInAnAllowedState(t *testing.T) {
	scenario := func(w *sim.World) {
		w.RunJobsOn(w.ReliablePool(1))
		addLink(w, &fsm.Linker{IsEager: true, OnDial: func(ctx context.Context) (int, error) { return 0, commit.Wait(ctx, nil) }})
	}
	f := failure(t, scenario)
	assert.Equal(t, sim.NeverRests, f.Kind)
	assert.Contains(t, f.Trace, "job 1 (Dialing/Dialed) of link works, and then waits")
	sim.Run(t, func(w *sim.World) {
		scenario(w)
		w.MayRestIn("Listening")
	}, sim.Runs(20))
}

func TestRunJobThatOutlastsItsStateIsReported(t *testing.T) {
	f := failure(t, func(w *sim.World) {
		deaf := func(ctx context.Context) (int, error) { return 0, commit.Wait(context.WithoutCancel(ctx), nil) }
		addLink(w, &fsm.Linker{IsEager: true, OnDial: deaf}, fsm.LinkEventShut())
	})
	assert.Equal(t, "job 1 (Dialing/Dialed) of link still waits, and nothing more can happen", f.Message)
}

func TestPanicInARunJobFailsTheRun(t *testing.T) {
	f := failure(t, func(w *sim.World) {
		addLink(w, &fsm.Linker{IsEager: true, OnDial: func(context.Context) (int, error) { panic("boom") }}, fsm.LinkEventShut())
	})
	assert.Equal(t, sim.Panicked, f.Kind)
}

func TestJobThatBlocksOnItsContextIsReportedAfterOneLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		f := failure(t, func(w *sim.World) {
			addLink(w, &fsm.Linker{IsEager: true, OnDial: func(ctx context.Context) (int, error) {
				<-ctx.Done()
				return 0, ctx.Err()
			}})
		})
		assert.Equal(t, sim.Blocked, f.Kind)
		assert.Contains(t, f.Message, "job 1 (Dialing/Dialed) of link did not return within 10s")
		assert.Equal(t, "job 1 (Dialing/Dialed) of link blocks", f.Trace[len(f.Trace)-1])
		assert.Equal(t, 10*time.Second, time.Since(start))
	})
}

func TestJobThatCannotBeReleasedEndsTheProcessWithItsName(t *testing.T) {
	const variable = "SIM_TEST_BLOCK_FOR_EVER"
	if os.Getenv(variable) != "" {
		sim.Run(t, func(w *sim.World) {
			addLink(w, &fsm.Linker{IsEager: true, OnDial: func(context.Context) (int, error) { select {} }})
		}, sim.JobLimit(10*time.Millisecond))
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	child.Env = append(os.Environ(), variable+"=1")
	out, err := child.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "sim: job 1 (Dialing/Dialed) of link is blocked, and cancelling it has not helped")
}

func TestResultWhoseStepAlwaysFailsIsAFault(t *testing.T) {
	f := failure(t, func(w *sim.World) {
		addLink(w, &fsm.Linker{OnKeep: func() error { return assert.AnError }}, fsm.LinkEventOpen())
		w.MayRestIn("Listening")
	})
	assert.Equal(t, sim.NeverRests, f.Kind)
	assert.Contains(t, f.Message, "link has failed to take a job's result Dialed 20 times in a row")
}
