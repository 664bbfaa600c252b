package statecharts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const deferLimit = 1000

// fullRig holds as many orders as a machine can.
func fullRig(t *testing.T) *rig {
	r := rigIn(t, StateHolding)
	for id := range deferLimit {
		r.must(EventOrder(id))
	}
	return r
}

func TestDeferredEventsAreOfferedOldestFirstBeforeFireReturns(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1), EventOrder(2))
	assert.Equal(t, []Event{EventOrder(1), EventOrder(2)}, r.Deferred())
	r.holds["Wanted"] = true
	r.must(EventAgain())
	assert.Equal(t, []string{"Serve 1", "Serve 2"}, r.only("Serve"))
	assert.Empty(t, r.Deferred())
}

func TestDeferredEventsAreOfferedOnlyAfterAStateIsLeft(t *testing.T) {
	r := rigAfter(t, StateServing, EventOrder(1))
	r.must(EventPoke())
	assert.Empty(t, r.only("Wanted"))
	r.must(EventAgain())
	assert.Equal(t, []string{"Wanted 1"}, r.only("Wanted"), "reenter leaves the state")
}

func TestEventThatIsDeferredAgainKeepsItsPlace(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1), EventOrder(2), EventOrder(3))
	r.during["Wanted"] = func() error {
		r.holds["Wanted"] = r.log[len(r.log)-1] == "Wanted 2"
		return nil
	}
	r.raising("Serve", nil, EventOrder(4))
	r.must(EventAgain())
	assert.Equal(t, []Event{EventOrder(1), EventOrder(3), EventOrder(4)}, r.Deferred())
}

func TestOffersStartAgainWithTheOldestWhenOneLeavesAState(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1), EventAttach(nil), EventOrder(2))
	r.holds["Wanted"] = true
	r.must(EventNext())
	assert.Equal(t, []string{"Serve 1", "Serve 2"}, r.only("Serve"))
}

func TestDeferredEventThatFailsIsDroppedAndReportedToTheLaterCaller(t *testing.T) {
	r := rigAfter(t, StateHolding, EventAttach(nil), EventOrder(1), EventOrder(2))
	r.holds["Wanted"] = true
	r.once("Serve", fail)
	assert.Equal(t, &RaisedError{Failures: []error{
		&StepError{State: StateServing, Kind: KindAttach, Err: ErrRejected},
		&StepError{State: StateServing, Kind: KindOrder, Hook: "Serve", Err: errBoom},
	}}, r.fire(EventAgain()))
	assert.Equal(t, []string{"observer Holding Again Serving", "observer Serving order Serving"}, r.steps())
	assert.Empty(t, r.Deferred())
}

func TestDeferredIsACopyWithoutTheEventBeingHandled(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1), EventOrder(2))
	r.Deferred()[1] = EventBack()
	r.holds["Wanted"] = true
	var held []Event
	r.once("Serve", func() error {
		held = r.Deferred()
		return nil
	})
	r.must(EventAgain())
	assert.Equal(t, []Event{EventOrder(2)}, held)
}

func TestMachineRefusesToDeferPastItsLimit(t *testing.T) {
	r := fullRig(t)
	want := &StepError{State: StateHolding, Kind: KindOrder, Err: ErrDeferLimit}
	assert.Equal(t, want, r.Can(t.Context(), EventOrder(-1)))
	assert.Equal(t, want, r.fire(EventOrder(-1)))

	r.must(EventFinish())
	assert.Len(t, r.Deferred(), deferLimit, "those that it holds can be deferred again")
}

func TestJobsResultIsDeferredPastTheLimit(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"), EventNext())
	for id := range deferLimit {
		r.must(EventOrder(id))
	}
	require.ErrorIs(t, r.fire(EventFetched("by hand", nil)), ErrDeferLimit)
	r.must(r.result(0))
	assert.Len(t, r.Deferred(), deferLimit+1)
	assert.Len(t, rigFrom(t, r.snapshot()).Deferred(), deferLimit)
}

func TestDrainingAFullMachineOffersEachEventOnce(t *testing.T) {
	r := fullRig(t)
	r.holds["Wanted"] = true
	r.must(EventAgain())
	assert.Len(t, r.only("Wanted"), deferLimit)
	assert.Empty(t, r.Deferred())
}

func TestDeferredEventsThatKeepRaisingEachOtherEndInAnError(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1))
	r.during["Wanted"] = func() error {
		r.log = nil
		r.holds["Wanted"] = !r.holds["Wanted"]
		return nil
	}
	// Each order that is served raises another, which is deferred, and an arc that has it offered.
	r.during["Serve"] = func() error {
		require.NoError(t, r.Raise(EventOrder(1)))
		return r.Raise(EventAgain())
	}
	require.ErrorIs(t, r.fire(EventAgain()), ErrRaiseLimit)
	r.must(EventPoke())
}
