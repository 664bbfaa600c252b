package statecharts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhereEachHistoryTargetLeads(t *testing.T) {
	for name, c := range map[string]struct {
		event            Event
		never, fromPage2 State
	}{
		"history":            {EventResume(), StateCover, StatePage1},
		"deep history":       {EventResumeDeep(), StateCover, StatePage2},
		"history, with else": {EventResumeElse(), StatePage2, StatePage1},
	} {
		assert.Equal(t, c.never, rigAfter(t, StateHome, c.event).State(), name)
		assert.Equal(t, c.fromPage2, rigAfter(t, StatePage2, EventBack(), c.event).State(), name)
	}
}

func TestHistoryIsOfTheLastTimeThatTheParentWasLeft(t *testing.T) {
	r := rigAfter(t, StateCover, EventBack(), EventResumeDeep(), EventNext(), EventBack(), EventResumeDeep())
	assert.Equal(t, StatePage1, r.State())
}

func TestHistoryEntersStatesAsUsual(t *testing.T) {
	r := rigAfter(t, StatePage2, EventBrowse())
	r.must(EventResumeDeep())
	assert.Equal(t, []string{"MayClose", "EachMachine Front ResumeDeep Page2", "OpenChapter", "startTimer Chapter/Back", "observer Front ResumeDeep Page2"}, r.log)
}

func TestHistoryFromInsideLeavesEverythingInsideTheParent(t *testing.T) {
	r := rigAfter(t, StatePage1, EventBack(), EventResumeDeep(), EventNext())
	r.must(EventResumeDeep())
	assert.Equal(t, []string{"EachMachine", "OpenChapter", "stopTimer", "startTimer", "observer"}, r.calls())
	assert.Equal(t, StatePage1, r.State(), "Book itself was last left from Page1")
}

func TestReenterHistoryReturnsToTheSamePlace(t *testing.T) {
	r := rigAfter(t, StateCover, EventBack(), EventResumeDeep(), EventNext(), EventNext())
	r.must(EventAgain())
	assert.Equal(t, []string{"OpenChapter", "observer Page2 Again Page2"}, r.only("OpenChapter", "observer"))
}

func TestInitialHistoryMakesEveryArcResume(t *testing.T) {
	r := rigAfter(t, StateHome, EventBrowse())
	assert.Equal(t, StateFront, r.State())
	r.must(EventNext(), EventBack(), EventBrowse())
	assert.Equal(t, StateRear, r.State())
}

func TestRefusedStepRecordsNoHistory(t *testing.T) {
	for way, leave := range map[string]Event{"quick": EventBack(), "general": EventFetch("url")} {
		r := rigIn(t, StateRear)
		r.once("MayClose", fail)
		require.ErrorIs(t, r.fire(leave), errBoom)
		assert.NotContains(t, r.snapshot(), "history", way)
	}
}

func TestStepThatPanicsAfterTakingEffectRecordsHistory(t *testing.T) {
	r := rigIn(t, StateRear)
	r.once("OpenChapter", explode)
	r.mustPanic(EventResumeElse())
	r.must(EventBrowse())
	assert.Equal(t, StateRear, r.State())
}

func TestArcToAHistoryLeadsWhereItWouldWithoutOne(t *testing.T) {
	assert.Contains(t, Arcs(), Arc{From: StateHome, Kind: KindResumeElse, To: StatePage2, Source: "home"})
}
