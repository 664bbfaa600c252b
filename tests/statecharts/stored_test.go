package statecharts

// This file tests the methods with which a store rebuilds a machine for each step.

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// unconnectedRig has a machine that is fresh from Restore.
func unconnectedRig(t *testing.T, s State) *rig {
	r := bareRig(t)
	var err error
	r.Machine, err = Restore(r, s)
	require.NoError(t, err)
	return r
}

func rigWithMemory(t *testing.T, s State, memory string) *rig {
	r := unconnectedRig(t, s)
	require.NoError(t, r.LoadMemory([]byte(memory)))
	return r.connect()
}

func TestRewoundMachineStartsAsANewOneDoes(t *testing.T) {
	r := unconnectedRig(t, State(0).InitialState())
	r.RewindToStart()
	r.connect()
	assert.Empty(t, r.started)
	require.NoError(t, r.Start(t.Context()))
	assert.Equal(t, booting, r.log)
	assert.Len(t, r.started, 1)
}

func TestSaveMemoryIsNilIfThereIsOnlyTheState(t *testing.T) {
	memory, err := rigIn(t, StateHome).SaveMemory()
	require.NoError(t, err)
	assert.Nil(t, memory)
}

func TestMemoryIsTheSnapshot(t *testing.T) {
	for snapshot, state := range map[string]State{
		version1New: StateBooting, version1Full: StatePaused, version1Step: StateBooting,
		version1Done: StateFetching, version1Unsettled: StateServing,
	} {
		memory, err := rigWithMemory(t, state, snapshot).SaveMemory()
		require.NoError(t, err)
		assert.JSONEq(t, snapshot, string(memory))
	}
}

func TestLoadMemoryKeepsObservers(t *testing.T) {
	r := unconnectedRig(t, StateFetching)
	steps := 0
	r.Observe(func(Step) { steps++ })
	require.NoError(t, r.LoadMemory([]byte(version1Done)))
	r.connect().must(EventBack())
	assert.Equal(t, 1, steps)
}

func TestMemoryOfAnotherStateKeepsHistoryAndDeferredEventsButNoJob(t *testing.T) {
	const memory = `{"version":1,"machine":"Statecharts","state":%q,"history":{"Album":"Rear"},` +
		`"deferred":[{"event":"Attach","payload":{"value":1}}],"jobs":[{"name":"Job/Fetched","args":{"url":"url"}}]}`
	for _, earlier := range []string{"Paused", "Removed"} {
		r := rigWithMemory(t, StateSorting, fmt.Sprintf(memory, earlier))
		assert.Empty(t, r.started)
		require.NoError(t, r.Start(t.Context()))
		r.must(EventBrowse())
		assert.Equal(t, []string{"observer Sorting Attach Serving", "observer Serving Browse Rear"}, r.steps())
	}
	assert.Len(t, rigWithMemory(t, StatePaused, version1Done).started, 1, "the job that is done belongs to another visit")
	assert.True(t, rigWithMemory(t, StateHome, version1New).HasStarted())
}

func TestBadMemoryIsRefusedWithItsCause(t *testing.T) {
	const head = `{"version":1,"machine":"Statecharts"`
	for memory, cause := range map[string]string{
		``:              "not valid JSON",
		`{"version":2}`: "version 2",
		version1Regions: `machine "Duo"`,
		head + `}`:      "names no state",
		head + `,"state":"home","deferred":[{"event":"Sell"}]}`:   "Sell",
		head + `,"state":"home","jobs":[{"name":"Job/Fetched"}]}`: "no job of state home",
	} {
		err := unconnectedRig(t, StateHome).LoadMemory([]byte(memory))
		assert.ErrorIs(t, err, ErrBadSnapshot, memory)
		assert.ErrorContains(t, err, cause)
	}
}

func TestJobNameFollowsRenames(t *testing.T) {
	m := New(nil)
	assert.Equal(t, "Booting/Warmed", m.JobName("Starting/Heated"))
	assert.Equal(t, "Job/Fetched", m.JobName("Job/Fetched"))
	assert.Equal(t, "Gone/Fetched", m.JobName("Gone/Fetched"))
}

func TestAdoptedResultFinishesTheJobOnce(t *testing.T) {
	worker := rigAfter(t, StateHome, EventFetch("url"))
	result := worker.result(0)
	r := rigFrom(t, worker.snapshot())
	r.must(r.AdoptResult("Job/Fetched", result))
	assert.JSONEq(t, version1Done, r.snapshot())
	r.must(r.AdoptResult("Job/Fetched", result))
	assert.Equal(t, []string{"Keep body of url <nil>", "discard body body of url err <nil>"}, r.only("Keep", "discard"))
}

func TestAdoptedResultIsDiscardedUnlessItsJobRuns(t *testing.T) {
	for state, job := range map[State]string{StateHome: "Job/Fetched", StateParked: "Job/Fetched", StateFetching: "Booting/Warmed"} {
		r := rigIn(t, state)
		r.must(r.AdoptResult(job, EventFetched("", nil)))
		assert.Equal(t, []string{"discard"}, r.calls(), state)
	}
}

// noteOffers notes each offer of a deferred event, and makes it end with err.
func (r *rig) noteOffers(err error) {
	r.WrapOffers(func(ev Event, offer func() (bool, error)) error {
		heldAgain, offerErr := offer()
		r.tell("offer", ev, heldAgain, offerErr != nil)
		return err
	})
}

func TestEachOfferGoesThroughTheWrapper(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1), EventAttach(2))
	r.noteOffers(nil)
	r.must(EventNext())
	assert.Equal(t, []string{"offer order true false", "offer Attach false false", "offer order true false"}, r.only("offer"))
}

func TestWrappersErrorCountsAsTheOffers(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1))
	r.noteOffers(errBoom)
	assert.Equal(t, &RaisedError{Failures: []error{errBoom}}, r.fire(EventNext()))
}

func TestFailedOfferIsDroppedWithWhatItRaisedEvenIfTheWrapperHidesTheError(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1))
	r.holds["Wanted"] = true
	r.raising("Serve", fail, EventBack())
	r.noteOffers(nil)
	r.must(EventAgain())
	assert.Equal(t, []string{"offer order false true"}, r.only("offer"))
	assert.Equal(t, StateServing, r.State())
	assert.Empty(t, r.Deferred())
}

// visit spells what VisitOf says.
func visit(running, left, known bool) string {
	return map[[3]bool]string{
		{false, false, false}: "unknown",
		{false, false, true}:  "idle",
		{false, true, true}:   "left",
		{true, false, true}:   "running",
		{true, true, true}:    "again",
	}[[3]bool{running, left, known}]
}

func TestVisitOfTellsWhatTheStepHasLeft(t *testing.T) {
	for _, c := range []struct {
		from State
		ev   Event
		want map[string]string
	}{
		{StatePage1, EventNext(), map[string]string{"Page1": "left", "Page2": "running", "Chapter": "running", "Cover": "idle", "Statecharts": "running"}},
		{StatePage1, EventAgain(), map[string]string{"Page1": "again", "Book": "again", "Statecharts": "running"}},
		{StateHome, EventPoke(), map[string]string{"home": "running", "Home": "unknown", "start": "unknown", "": "unknown"}},
		{StateHome, EventQuick(""), map[string]string{"Source": "left", "Untimed": "running"}},
		{StateHome, EventFinish(), map[string]string{"Done": "running", "Source": "idle", "Statecharts": "idle"}},
	} {
		r := rigIn(t, c.from)
		got := map[string]string{}
		r.Observe(func(Step) {
			for name := range c.want {
				got[name] = visit(r.VisitOf(name))
			}
		})
		r.must(c.ev)
		assert.Equal(t, c.want, got, "%v in %v", c.ev, c.from)
	}
	assert.Equal(t, "idle", visit(rigAfter(t, StatePage1, EventNext()).VisitOf("Page1")), "outside an observer")
}

func TestVisitOfKeepsRegionsApart(t *testing.T) {
	for ev, want := range map[DuoEvent]map[string]string{
		DuoEventSolo():    {"L1": "left", "Left": "running", "R1": "running", "On": "running", "Duo": "running"},
		DuoEventStep():    {"L1": "left", "R1": "left", "Right": "running"},
		DuoEventCross():   {"L1": "again", "R1": "left", "On": "again", "Duo": "running"},
		DuoEventEndLeft(): {"Left": "idle", "Right": "running", "On": "running"},
	} {
		d := duoIn(t, DuoLeafL1, DuoLeafR1)
		got := map[string]string{}
		d.Observe(func(DuoStep) {
			for name := range want {
				got[name] = visit(d.VisitOf(name))
			}
		})
		d.must(ev)
		assert.Equal(t, want, got, ev)
	}
}
