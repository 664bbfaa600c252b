package statecharts

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFireIsRefusedUntilSomethingRunsTheJobs(t *testing.T) {
	r := bareRig(t)
	require.NoError(t, r.RunTimers(t.Context(), clock[Event]{r.recorder}))
	err := r.fire(EventBack())
	require.ErrorIs(t, err, ErrNoJobs)
	assert.ErrorContains(t, err, "RunJobs")
}

func TestJobIsHandedOverWithItsNameAndTheContextOfTheStep(t *testing.T) {
	type key struct{}
	r := rigIn(t, StateHome)
	require.NoError(t, r.Fire(context.WithValue(t.Context(), key{}, 7), EventFetch("url")))
	require.Len(t, r.started, 1)
	assert.Equal(t, "Job/Fetched", r.started[0].name)
	assert.Equal(t, 7, r.started[0].ctx.Value(key{}))
	assert.Empty(t, r.only("Download"), "the machine does not run the hook itself")
}

func TestJobsResultIsThePayloadOfItsEvent(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	r.once("Download", fail)
	var seen Event
	r.Observe(func(s Step) { seen = s.Event })
	r.must(r.result(0))
	assert.Equal(t, []string{"Download url", "Keep body of url boom"}, r.only("Download", "Keep"))
	assert.Equal(t, EventFetched("body of url", errBoom), seen)
}

func TestJobSeesTheStepThatEnteredItsState(t *testing.T) {
	r := rigIn(t, StateHome)
	r.route = RouteBoot
	r.must(EventJump())
	r.result(0)
	assert.Equal(t, []string{"Warm home Jump Booting"}, r.only("Warm"))
}

func TestJobThatCannotRunFiresItsEventWithTheError(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	r.must(r.started[0].failed(errBoom))
	assert.Equal(t, []string{"Keep  boom"}, r.only("Keep"))
}

func TestJobRunsOnWhileTheMachineMovesInsideItsState(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"), EventNext(), EventNext())
	require.Len(t, r.started, 1)
	assert.Zero(t, r.started[0].cancels)
}

func TestJobIsCancelledOnceWhenItsVisitEndsOrItsResultArrives(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("left"), EventFetch("finished"))
	r.must(r.result(1))
	assert.Equal(t, []int{1, 1}, []int{r.started[0].cancels, r.started[1].cancels})
	r.must(r.result(0), EventBack())
	assert.Equal(t, []int{1, 1}, []int{r.started[0].cancels, r.started[1].cancels})
}

// orders returns every order of the moves.
func orders(moves []string) [][]string {
	if len(moves) == 1 {
		return [][]string{moves}
	}
	var all [][]string
	for i, first := range moves {
		for _, rest := range orders(slices.Concat(moves[:i], moves[i+1:])) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

func TestResultNeverReachesALaterVisitInAnyOrder(t *testing.T) {
	for _, moves := range orders([]string{"old result", "new result", "new visit", "pause", "leave"}) {
		if slices.Index(moves, "new result") < slices.Index(moves, "new visit") {
			continue
		}
		t.Run(strings.Join(moves, ","), func(t *testing.T) {
			r := rigAfter(t, StateHome, EventFetch("old"))
			visit := "old"
			r.during["Keep"] = func() error {
				assert.Equal(t, "Keep body of "+visit+" <nil>", r.log[len(r.log)-1])
				return nil
			}
			for _, move := range moves {
				switch move {
				case "old result":
					r.must(r.result(0))
				case "new result":
					r.must(r.result(1))
				case "new visit":
					visit = "new"
					r.must(EventFetch(visit))
				case "pause":
					if r.State().InJob() {
						r.must(EventNext())
					}
				case "leave":
					r.must(EventBack())
				}
			}
			if r.State() == StatePaused {
				r.must(EventNext())
			}
			assert.Len(t, r.only("Keep", "discard"), 2, "each result is handled or discarded, once")
			assert.Len(t, r.only("cancelJob"), 2)
			assert.Empty(t, r.Deferred())
		})
	}
}

func TestLateResultGoesToTheDiscardObserversAndNowhereElse(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"), EventBack())
	late := r.result(0)
	r.ObserveDiscards(func(Event) { r.tell("second") })
	r.log = nil
	r.must(late)
	assert.Equal(t, []string{"discard body body of url err <nil>", "second"}, r.log)
}

func TestDeferredResultIsHandledInTheSameVisit(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"), EventNext())
	r.must(r.result(0), EventNext())
	assert.Equal(t, []string{"Keep body of url <nil>"}, r.only("Keep", "discard", "startJob"))
}

func TestQueuedResultIsDiscardedWhenItsVisitEnds(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("old"))
	r.raising("EachMachine", nil, r.result(0))
	r.must(EventFetch("new"))
	assert.Equal(t, []string{"discard body body of old err <nil>"}, r.only("Keep", "discard"))
}

func TestResultThatIsFiredTwiceIsHandledOnce(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	result := r.result(0)
	r.must(result, result)
	assert.Len(t, r.only("Keep"), 1)
}

func TestFinalStateStopsItsParentsJobAndLeavingItStartsTheJobAgain(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"), EventFinish())
	assert.Equal(t, 1, r.started[0].cancels)
	r.must(EventNext())
	r.must(r.result(0))
	assert.Empty(t, r.only("Keep"))
	r.must(r.result(1))
	assert.Equal(t, []string{"Keep body of url <nil>"}, r.only("Keep"))
}

func TestLeavingAFinalStateDoesNotRepeatAFinishedJob(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	r.must(r.result(0), EventFinish(), EventNext())
	assert.Len(t, r.started, 1)
}

func TestRunJobsMovesUnfinishedJobsToTheNewRunner(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	other := bareRig(t)
	require.NoError(t, r.RunJobs(t.Context(), other))
	assert.Equal(t, 1, r.started[0].cancels)
	r.must(r.result(0))
	assert.Empty(t, r.only("Keep"))
	r.must(other.result(0))
	assert.Equal(t, []string{"Keep body of url <nil>"}, r.only("Keep"))

	require.NoError(t, r.RunJobs(t.Context(), other))
	assert.Len(t, other.started, 1, "the job has finished")
}

func TestRunJobsWithNilOnlyCancels(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	require.NoError(t, r.RunJobs(t.Context(), nil))
	assert.Equal(t, []string{"cancelJob Job/Fetched"}, r.log)
	assert.ErrorIs(t, r.fire(EventBack()), ErrNoJobs)
}

func TestRestoreStartsTheJobsOfTheState(t *testing.T) {
	r := rigIn(t, StateBooting)
	r.must(r.result(0))
	assert.Equal(t, []string{"observer Booting Warmed home"}, r.steps())
}

func TestRestoredJobThatNeedsAPayloadFails(t *testing.T) {
	r := rigIn(t, StateFetching)
	r.must(r.result(0))
	assert.Empty(t, r.only("Download"))
	assert.Contains(t, fmt.Sprint(r.only("Keep")), "has no arguments")
}

func TestInternalEventIsWrittenToJSONButNotRead(t *testing.T) {
	data, err := json.Marshal(EventWarmed(nil))
	require.NoError(t, err)
	require.ErrorIs(t, json.Unmarshal(data, new(Event)), ErrUnknownName)
	assert.True(t, KindWarmed.Internal())
	assert.False(t, KindBack.Internal())
}

func TestJobIsUnfinishedUntilItsResultTakesEffect(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	result := r.result(0)
	r.once("Keep", fail)
	require.ErrorIs(t, r.fire(result), errBoom)
	assert.NotContains(t, r.snapshot(), "done")

	r.must(result)
	assert.Contains(t, r.snapshot(), "done")
	assert.Empty(t, r.only("discard"))
}

func TestDiscardObserverCannotSendAnEvent(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"), EventNext())
	r.must(r.result(0))
	r.once("discard", func() error {
		assert.ErrorIs(t, r.fire(EventOrder(1)), ErrBusy)
		assert.ErrorIs(t, r.Raise(EventOrder(2)), ErrNoStep)
		return nil
	})
	r.must(EventBack())
	assert.Len(t, r.only("discard"), 1)
	assert.Empty(t, r.Deferred())
}
