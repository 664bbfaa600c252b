package statecharts

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Users have stored snapshots like these, so every later version of fsmgen must read them. Never change one.
const (
	version1New  = `{"version":1,"machine":"Statecharts","state":"Booting","new":true}`
	version1Full = `{"version":1,"machine":"Statecharts","state":"Paused","history":{"Album":"Rear","Book":"Page2"},` +
		`"deferred":[{"event":"order","payload":{"id":7}}],"jobs":[{"name":"Job/Fetched","args":{"url":"url"}}]}`
	version1Step      = `{"version":1,"machine":"Statecharts","state":"Booting","jobs":[{"name":"Booting/Warmed","from":"home","event":{"event":"Jump"},"to":"Booting"}]}`
	version1Unsettled = `{"version":1,"machine":"Statecharts","state":"Serving","unsettled":true,` +
		`"deferred":[{"event":"order","payload":{"id":1}},{"event":"order","payload":{"id":2}}]}`
	version1Done    = `{"version":1,"machine":"Statecharts","state":"Fetching","jobs":[{"name":"Job/Fetched","done":true}]}`
	version1Regions = `{"version":1,"machine":"Duo","state":"Off","history":{"On":"l2+Upper+Lower"}}`
)

func TestSnapshotsAreWrittenInVersion1(t *testing.T) {
	assert.JSONEq(t, version1New, newRig(t).snapshot())
	assert.JSONEq(t, version1Full, rigAfter(t, StateRear, EventResumeElse(), EventFetch("url"), EventNext(), EventOrder(7)).snapshot())
	assert.JSONEq(t, version1Unsettled, unsettledRig(t).snapshot())

	r := rigIn(t, StateHome)
	r.route = RouteBoot
	r.must(EventJump())
	assert.JSONEq(t, version1Step, r.snapshot())

	d := duoIn(t, DuoLeafL2, DuoLeafUpper)
	d.must(DuoEventPower())
	data, err := d.Snapshot()
	require.NoError(t, err)
	assert.JSONEq(t, version1Regions, string(data))
}

func TestSnapshotOfANewMachineHasYetToStart(t *testing.T) {
	r := rigFrom(t, version1New)
	require.NoError(t, r.Start(t.Context()))
	assert.Equal(t, booting, r.log)
}

func TestMachineThatHadYetToStartStartsInTodaysInitialState(t *testing.T) {
	assert.JSONEq(t, version1New, rigFrom(t, strings.Replace(version1New, "Booting", "home", 1)).snapshot())
}

func TestSnapshotKeepsStateHistoryDeferredEventsAndJobs(t *testing.T) {
	r := rigFrom(t, version1Full)
	require.NoError(t, r.Start(t.Context()))
	assert.Empty(t, r.log, "it has started")
	assert.JSONEq(t, version1Full, r.snapshot())
	assert.Equal(t, []Event{EventOrder(7)}, r.Deferred())
	r.result(0)
	assert.Equal(t, []string{"Download url"}, r.log)

	require.ErrorIs(t, r.fire(EventResumeDeep()), ErrRejected, "the order is offered")
	assert.Equal(t, StatePage2, r.State())
	r.must(EventBrowse())
	assert.Equal(t, StateRear, r.State())
}

func TestSnapshotKeepsTheStepThatAJobAsksFor(t *testing.T) {
	r := rigFrom(t, version1Step)
	r.result(0)
	assert.Equal(t, []string{"Warm home Jump Booting"}, r.log)
}

func TestSnapshotKeepsTheStepsThatAPanicCutShort(t *testing.T) {
	r := rigFrom(t, version1Unsettled)
	r.holds["Wanted"] = true
	r.must(EventOrder(3))
	assert.Equal(t, []string{"Serve 1", "Serve 2", "Serve 3"}, r.only("Serve"))
}

func TestSnapshotKeepsTheHistoryOfRegions(t *testing.T) {
	d := bareDuo(t)
	var err error
	d.DuoMachine, err = RestoreDuoSnapshot(d, []byte(version1Regions))
	require.NoError(t, err)
	d.connect().must(DuoEventResume())
	assert.Equal(t, "l2+Upper+Lower", d.State().String())
}

func TestTimeoutsStartAtTheirFullLengthAfterASnapshot(t *testing.T) {
	r := rigIn(t, StatePage1)
	assert.Equal(t, r.running, rigFrom(t, r.snapshot()).running)
	assert.Len(t, r.running, 1)
}

func TestFinishedJobDoesNotStartAgainAfterASnapshot(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	r.must(r.result(0))
	assert.JSONEq(t, version1Done, r.snapshot())
	assert.Empty(t, rigFrom(t, version1Done).started)
}

func TestJobThatIsNewerThanTheSnapshotStartsAsAfterRestore(t *testing.T) {
	r := rigFrom(t, `{"version":1,"machine":"Statecharts","state":"Fetching"}`)
	_, err, _ := r.result(0).AsFetched()
	assert.ErrorContains(t, err, "has no arguments")
}

func TestFinishedJobMayHaveBeenRemovedSinceTheSnapshot(t *testing.T) {
	assert.Equal(t, StateHome, rigFrom(t, strings.Replace(version1Done, "Fetching", "home", 1)).State())
}

func TestJobWhoseResultIsDeferredStartsAgainAfterASnapshot(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"), EventNext())
	r.must(r.result(0))
	restored := rigFrom(t, r.snapshot())
	assert.Len(t, restored.started, 1)
	assert.Empty(t, restored.Deferred())
}

func TestResultForAnotherMachineIsDiscarded(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	restored := rigFrom(t, r.snapshot())
	restored.must(r.result(0))
	assert.Equal(t, []string{"discard"}, restored.calls())
}

func TestSnapshotKeepsADeferredInternalEvent(t *testing.T) {
	r := rigAfter(t, StatePaused, EventFetched("by hand", nil))
	assert.Equal(t, r.Deferred(), rigFrom(t, r.snapshot()).Deferred())
}

func TestSnapshotIsReadByWasNames(t *testing.T) {
	r := rigFrom(t, `{"version":1,"machine":"Statecharts","state":"Starting","history":{"Book":"LastPage"},`+
		`"deferred":[{"event":"buy","payload":{"id":7}}],"jobs":[{"name":"Starting/Heated","from":"start","to":"Starting"}]}`)
	assert.JSONEq(t, `{"version":1,"machine":"Statecharts","unsettled":true,"state":"Booting","history":{"Book":"Page2"},`+
		`"deferred":[{"event":"order","payload":{"id":7}}],"jobs":[{"name":"Booting/Warmed","from":"home","to":"Booting"}]}`, r.snapshot())
}

func TestSnapshotFailsIfJSONCannotHoldAValue(t *testing.T) {
	_, err := rigAfter(t, StateHolding, EventAttach(math.NaN())).Snapshot()
	require.ErrorContains(t, err, "deferred event")
	_, err = rigAfter(t, StateHome, EventFetch("\xff")).Snapshot()
	assert.ErrorContains(t, err, "arguments of job Job/Fetched")
}

func TestBadSnapshotIsRefusedWithItsCause(t *testing.T) {
	const head = `{"version":1,"machine":"Statecharts",`
	const order = `{"event":"order","payload":{"id":7}}`
	for _, c := range []struct{ data, cause string }{
		{``, "not valid JSON"},
		{version1New + `{}`, "not valid JSON"},
		{`{"version":2,"machine":"Statecharts","future":1}`, "version 2"},
		{`null`, "version 0"},
		{version1Regions, `machine "Duo"`},
		{head + `"state":"Nowhere"}`, "Nowhere"},
		{head + `"state":"Book"}`, "Book"},
		{head + `"state":3}`, "cannot"},
		{head + `"state":"home","colour":"red"}`, "colour"},
		{head + `"state":"Nowhere","new":true}`, "Nowhere"},
		{head + `"state":"Booting","new":true,"deferred":[` + order + `]}`, "has not started"},
		{head + `"state":"Booting","new":true,"history":{"Book":"Cover"}}`, "has not started"},
		{head + `"state":"home","history":{"Gate":"Asking"}}`, "does not keep"},
		{head + `"state":"home","history":{"Book":"Rear"}}`, "not inside"},
		{head + `"state":"home","history":{"Book":"Page3"}}`, "Page3"},
		{head + `"state":"home","deferred":[null]}`, "is an object"},
		{head + `"state":"home","deferred":[{"event":"Sell"}]}`, "Sell"},
		{head + `"state":"home","deferred":[{"event":"order"}]}`, "id"},
		{head + `"state":"home","deferred":[` + strings.Repeat(order+",", deferLimit) + order + `]}`, "1001 deferred events"},
		{head + `"state":"home","jobs":[{"name":"Job/Fetched"}]}`, "no job of state home"},
		{head + `"state":"Booting","jobs":[{"name":"Booting/Warmed","from":"Nowhere"}]}`, "Nowhere"},
		{head + `"state":"Paused","jobs":[{"name":"Job/Fetched"},{"name":"Job/Fetched"}]}`, `job "Job/Fetched" twice`},
		{head + `"state":"Booting","jobs":[{"name":"Booting/Warmed","done":true},{"name":"Starting/Heated","done":true}]}`, "twice"},
		{head + `"state":"Paused","jobs":[{"name":"Job/Fetched","args":{"id":7}}]}`, "parameter url is missing"},
		{head + `"state":"Paused","jobs":[{"name":"Job/Fetched","args":{"url":7}}]}`, "not a valid string"},
	} {
		m, err := RestoreSnapshot(nil, []byte(c.data))
		assert.ErrorIs(t, err, ErrBadSnapshot, c.data)
		assert.ErrorContains(t, err, c.cause)
		assert.Nil(t, m)
	}
}

func TestTruncatedSnapshotIsRefused(t *testing.T) {
	for length := range len(version1Full) {
		_, err := RestoreSnapshot(nil, []byte(version1Full[:length]))
		require.ErrorIs(t, err, ErrBadSnapshot)
	}
}

func TestHistoryOfRegionsNeedsALeafOfEach(t *testing.T) {
	for _, leaves := range []string{"", "L1", "L1+l2+R1", "L1+Upper", "Off"} {
		_, err := RestoreDuoSnapshot(nil, []byte(strings.Replace(version1Regions, "l2+Upper+Lower", leaves, 1)))
		assert.ErrorIs(t, err, ErrDuoBadSnapshot, leaves)
	}
}

// A snapshot that is accepted gives a machine that works, and whose own snapshot is accepted.
func FuzzRestoreSnapshot(f *testing.F) {
	for _, seed := range []string{version1New, version1Full, version1Step, version1Done, version1Unsettled} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		if _, err := RestoreSnapshot(nil, []byte(data)); err != nil {
			require.ErrorIs(t, err, ErrBadSnapshot)
			return
		}
		r := rigFrom(t, data)
		assert.Equal(t, r.snapshot(), rigFrom(t, r.snapshot()).snapshot())
		for i := range r.started {
			_ = r.fire(r.result(i))
		}
		_ = r.fire(EventResumeDeep())
		assert.Contains(t, States(), r.State())
	})
}

func TestSnapshotHasOnlyTheParametersThatAJobAsksFor(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetchAs("secret", "url", make(chan int)))
	assert.JSONEq(t, `{"version":1,"machine":"Statecharts","state":"Fetching","jobs":[{"name":"Job/Fetched","args":{"url":"url"}}]}`, r.snapshot())
}

func TestHeldEventThatTheStateNoLongerDefersComesBeforeANewerOne(t *testing.T) {
	r := rigFrom(t, `{"version":1,"machine":"Statecharts","state":"Sorting","deferred":[{"event":"Attach","payload":{"value":1}}]}`)
	r.must(EventPoke())
	assert.Equal(t, []string{"observer Sorting Attach Serving", "observer Serving Poke Serving"}, r.steps())
}

func TestJobThatAsksForTheEventDoesNotRunWithoutIt(t *testing.T) {
	const head = `{"version":1,"machine":"Statecharts","state":"Booting","jobs":[{"name":"Booting/Warmed"`
	err, _ := rigFrom(t, head+`}]}`).result(0).AsWarmed()
	assert.ErrorContains(t, err, "has no arguments")

	started := newRig(t)
	require.NoError(t, started.Start(t.Context()))
	err, _ = rigFrom(t, started.snapshot()).result(0).AsWarmed()
	assert.NoError(t, err)
}
