package statecharts

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// forEachHook runs a test for each of the hooks, in both ways.
func forEachHook(t *testing.T, hooks []string, test func(t *testing.T, r *rig, w way, hook string)) {
	for _, hook := range hooks {
		t.Run(hook, func(t *testing.T) {
			inBothWays(t, func(t *testing.T, r *rig, w way) { test(t, r, w, hook) })
		})
	}
}

// upTo returns the hooks that have been called once hook has.
func upTo(hook string) []string {
	all := slices.Concat(refusingHooks, laterHooks)
	return all[:slices.Index(all, hook)+1]
}

// assertUndisturbed checks that the machine is still at Home, and has dropped what the failed step raised.
func assertUndisturbed(t *testing.T, r *rig) {
	t.Helper()
	assert.Empty(t, r.running)
	r.raising("observer", nil, EventPoke())
	r.must(EventPoke())
	assert.Equal(t, []string{"observer home Poke home", "observer home Poke home"}, r.steps())
}

func TestErrorFromAHookRefusesTheStep(t *testing.T) {
	forEachHook(t, refusingHooks, func(t *testing.T, r *rig, w way, hook string) {
		r.raising(hook, fail, EventFinish())
		assert.Equal(t, &StepError{State: StateHome, Kind: w.event.Kind(), Hook: hook, Err: errBoom}, r.fire(w.event))
		assert.Equal(t, upTo(hook), r.calls())
		assertUndisturbed(t, r)
	})
}

func TestPanicInAHookThatCanRefuseKeepsTheState(t *testing.T) {
	forEachHook(t, refusingHooks, func(t *testing.T, r *rig, w way, hook string) {
		r.raising(hook, explode, EventFinish())
		r.mustPanic(w.event)
		assert.False(t, r.PanicTookEffect())
		assertUndisturbed(t, r)
	})
}

func TestPanicInALaterHookLeavesTheMachineInTheTarget(t *testing.T) {
	forEachHook(t, laterHooks, func(t *testing.T, r *rig, w way, hook string) {
		r.raising(hook, explode, EventBrowse())
		r.mustPanic(w.event)
		assert.True(t, r.PanicTookEffect())
		assert.Equal(t, w.to, r.State())
		assert.Equal(t, w.to == StateFar, len(r.running) == 1, "the target's timers run")
		hooks := slices.DeleteFunc(r.calls(), func(name string) bool { return name == "Patience" || name == "startTimer" })
		assert.Equal(t, upTo(hook), hooks)

		r.log = nil
		r.must(EventBack())
		assert.Equal(t, []string{"observer " + w.to.String() + " Back home"}, r.steps(), "the raised event is dropped")
		assert.Empty(t, r.running)
	})
}

func TestPanicInAnEnterHookStillStopsAndStartsJobs(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	r.route = RouteBoot
	r.once("Boot", explode)
	r.mustPanic(EventJump())
	assert.Equal(t, []string{"cancelJob Job/Fetched", "startJob Booting/Warmed"}, r.only("cancelJob", "startJob"))
}

func TestPanicInADurationHookLeavesTheMachineInTheTarget(t *testing.T) {
	r := rigIn(t, StateHome)
	r.once("Patience", explode)
	r.mustPanic(EventSlow("tag", "why"))
	assert.True(t, r.PanicTookEffect())
	assert.Equal(t, StateFar, r.State())
	r.must(EventBack())
}

func TestPanicInAGuardKeepsTheState(t *testing.T) {
	r := rigIn(t, StateAsking)
	r.once("First", explode)
	r.mustPanic(EventAsk(""))
	assert.False(t, r.PanicTookEffect())
	r.must(EventBack())
	assert.Equal(t, []string{"observer Asking Back home"}, r.steps())
}

func TestAfterAPanicAlwaysRulesAndDeferredEventsComeBeforeTheNextEvent(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1))
	r.holds["Ready"] = true
	r.holds["Wanted"] = true
	r.once("observer", explode)
	r.mustPanic(EventFinish())
	r.log = nil
	r.must(EventBack())
	assert.Equal(t, []string{"observer Waiting always Serving", "observer Serving order Serving", "observer Serving Back home"}, r.steps())
}

func TestPanicInADeferredEventDropsOnlyThatEvent(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1), EventOrder(2))
	r.holds["Wanted"] = true
	r.once("Serve", explode)
	r.mustPanic(EventAgain())
	assert.True(t, r.PanicTookEffect())
	r.must(EventOrder(3))
	assert.Equal(t, []string{"Serve 1", "Serve 2", "Serve 3"}, r.only("Serve"))
}

// unsettledRig has two orders that a panic has kept from being served.
func unsettledRig(t *testing.T) *rig {
	r := rigAfter(t, StateHolding, EventOrder(1), EventOrder(2))
	r.holds["Wanted"] = true
	r.once("Open", explode)
	r.mustPanic(EventAgain())
	return r
}

func TestPanicWhileCatchingUpMeansThatTheEventHadNoEffect(t *testing.T) {
	r := unsettledRig(t)
	r.once("Serve", explode)
	r.mustPanic(EventBack())
	assert.False(t, r.PanicTookEffect())
	assert.Equal(t, StateServing, r.State())
}

func TestFailureWhileCatchingUpIsReportedWithTheNextEvent(t *testing.T) {
	r := unsettledRig(t)
	r.once("Serve", fail)
	err := r.fire(EventBack())
	require.ErrorIs(t, err, errBoom)
	assert.True(t, TookEffect(err))

	r = unsettledRig(t)
	r.once("Serve", fail)
	err = r.fire(EventNext())
	require.ErrorIs(t, err, errBoom)
	require.ErrorIs(t, err, ErrRejected)
	assert.False(t, TookEffect(err))
}

func TestOutcomeThatLeadsNowhereRefusesTheStep(t *testing.T) {
	for outcome, want := range map[RouteOutcome]string{
		RouteRefuse:     "hook Route chose refuse: rejected",
		0:               "hook Route: returned no declared outcome",
		RouteRefuse + 1: "hook Route: returned no declared outcome",
	} {
		r := rigIn(t, StateHome)
		r.route = outcome
		r.raising("Route", nil, EventFinish())
		require.EqualError(t, r.fire(EventJump()), "machine Statecharts: event Jump in state home: "+want)
		assertUndisturbed(t, r)
	}
}

func TestFailedRaisedEventIsDroppedAndTheOthersAreHandled(t *testing.T) {
	r := rigIn(t, StateHome)
	r.raising("EachInner", nil, EventNext(), EventFinish())
	rejection := &StepError{State: StateHome, Kind: KindNext, Err: ErrRejected}
	assert.Equal(t, &RaisedError{Failures: []error{rejection}}, r.fire(EventPoke()))
	assert.Equal(t, StateDone, r.State())
}

func TestMachineIsBusyDuringAStep(t *testing.T) {
	forEachHook(t, slices.Concat(refusingHooks, laterHooks), func(t *testing.T, r *rig, w way, hook string) {
		ctx := t.Context()
		var errs []error
		r.once(hook, func() error {
			_, snapshotErr := r.Snapshot()
			_, resultErr := r.FireWithResult(ctx, EventBack())
			errs = []error{r.fire(EventBack()), r.Can(ctx, EventBack()), r.TryAlways(ctx), r.RunJobs(ctx, r), snapshotErr, resultErr}
			return nil
		})
		r.must(w.event)
		require.NotEmpty(t, errs)
		for _, err := range errs {
			require.ErrorIs(t, err, ErrBusy)
		}
		assert.Equal(t, w.to, r.State())
	})
}

func TestRaiseOutsideAStepIsAnError(t *testing.T) {
	assert.ErrorIs(t, rigIn(t, StateHome).Raise(EventPoke()), ErrNoStep)
}

func TestZeroEventIsRejectedAndNeverStandsForAlways(t *testing.T) {
	r := rigIn(t, StateWaiting)
	r.holds["Ready"] = true
	require.ErrorIs(t, r.fire(Event{}), ErrRejected)
	require.ErrorContains(t, r.fire(Event{}), "the zero event in state Waiting")
	require.ErrorIs(t, r.Can(t.Context(), Event{}), ErrRejected)
	assert.Empty(t, r.log)
	r.once("Touch", func() error { return r.Raise(Event{}) })
	assert.ErrorIs(t, r.fire(EventPoke()), ErrRejected)
}

func TestPayloadsStayOutOfErrorsAndLogs(t *testing.T) {
	const secret = "hunter2"
	var out bytes.Buffer
	logger := slog.New(slog.NewJSONHandler(&out, nil))
	report := func(err error) {
		require.Error(t, err)
		fmt.Fprintf(&out, "%v %+v %#v\n", err, err, err)
	}

	asking := rigIn(t, StateAsking)
	report(asking.fire(EventAsk(secret)))
	report(asking.Can(t.Context(), EventAsk(secret)))
	asking.once("First", fail)
	report(asking.fire(EventAsk(secret)))

	holding := rigAfter(t, StateHolding, EventAttach([]byte(secret)))
	logger.Info("held", "event", holding.Deferred()[0])
	_, err := holding.Snapshot()
	report(err)
	report(holding.fire(EventBack()))

	fetching := rigIn(t, StateHome)
	fetching.Observe(func(s Step) { logger.Info("step", "step", s) })
	fetching.must(EventFetch(secret))
	result, err := fetching.FireWithResult(t.Context(), fetching.result(0))
	require.NoError(t, err)
	logger.Info("result", "result", result)

	_, err = RestoreSnapshot(nil, []byte(`{"version":1,"machine":"Statecharts","state":"Holding","deferred":[{"event":"order","payload":{"id":"`+secret+`"}}]}`))
	report(err)

	assert.Contains(t, out.String(), "Fetched")
	assert.NotContains(t, out.String(), secret)
}
