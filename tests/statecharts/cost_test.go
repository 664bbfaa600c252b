package statecharts

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stillClock is a clock that notes nothing.
type stillClock[E any] struct{}

func (stillClock[E]) Start(string, time.Duration, E) {}
func (stillClock[E]) Stop(string)                    {}

// quiet has the hooks that the walks below reach, and notes nothing. Its guards do not hold.
type quiet struct{ Hooks }

func (quiet) EachMachine(context.Context, State, Event, State) error { return nil }
func (quiet) MayClose(context.Context) error                         { return nil }
func (quiet) OpenChapter(context.Context)                            {}
func (quiet) Open(context.Context)                                   {}
func (quiet) Touch(context.Context) error                            { return nil }
func (quiet) First(context.Context, string) (bool, error)            { return false, nil }
func (quiet) Bored(context.Context) (bool, error)                    { return false, nil }
func (quiet) Banned(context.Context) (bool, error)                   { return false, nil }
func (quiet) Outer(context.Context, State, Event) (bool, error)      { return false, nil }
func (quiet) Spin(context.Context) (bool, error)                     { return false, nil }
func (quiet) Ready(context.Context) (bool, error)                    { return false, nil }

// quietDuo is quiet for Duo. Its guards hold.
type quietDuo struct{ DuoHooks }

func (quietDuo) MoveLeft(context.Context) error                         { return nil }
func (quietDuo) MoveRight(context.Context) error                        { return nil }
func (quietDuo) MayLeaveLeft(context.Context) error                     { return nil }
func (quietDuo) MayLeaveRight(context.Context) error                    { return nil }
func (quietDuo) MayLeaveOn(context.Context) error                       { return nil }
func (quietDuo) MayEnterOn(context.Context) error                       { return nil }
func (quietDuo) MayEnterLeft(context.Context) error                     { return nil }
func (quietDuo) MayEnterRight(context.Context) error                    { return nil }
func (quietDuo) EachOn(context.Context) error                           { return nil }
func (quietDuo) EachLeft(context.Context) error                         { return nil }
func (quietDuo) LeaveLeft(context.Context)                              {}
func (quietDuo) LeaveRight(context.Context)                             {}
func (quietDuo) LeaveOn(context.Context)                                {}
func (quietDuo) EnterOn(context.Context)                                {}
func (quietDuo) EnterLeft(context.Context)                              {}
func (quietDuo) EnterRight(context.Context)                             {}
func (quietDuo) LeftMoves(context.Context) (bool, error)                { return true, nil }
func (quietDuo) RightMoves(context.Context) (bool, error)               { return true, nil }
func (quietDuo) PickLeft(context.Context) (DuoPickLeftOutcome, error)   { return DuoPickLeftWest, nil }
func (quietDuo) PickRight(context.Context) (DuoPickRightOutcome, error) { return DuoPickRightEast, nil }

// assertNoAllocation fires the events round and round. The last must give the error want.
func assertNoAllocation[E any](t *testing.T, fire func(context.Context, E) error, events []E, want error) {
	ctx := t.Context()
	var err error
	assert.Zero(t, testing.AllocsPerRun(99, func() {
		for _, ev := range events {
			err = fire(ctx, ev)
		}
	}))
	assert.ErrorIs(t, err, want)
}

func TestFireAllocatesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		from   State
		events []Event
		want   error
	}{
		"guards":   {StateAsking, []Event{EventAsk("secret")}, ErrRejected},
		"always":   {StateWaiting, []Event{EventPoke(), EventNext()}, nil},
		"history":  {StatePage2, []Event{EventBrowse(), EventResumeDeep(), EventAgain()}, nil},
		"rejected": {StateHome, []Event{EventNext()}, ErrRejected},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := Restore(quiet{}, c.from)
			require.NoError(t, err)
			require.NoError(t, m.RunTimers(t.Context(), stillClock[Event]{}))
			require.NoError(t, m.RunJobs(t.Context(), bareRig(t)))
			m.Observe(func(Step) {})
			assertNoAllocation(t, m.Fire, c.events, c.want)
		})
	}
}

func TestJointStepAllocatesNothing(t *testing.T) {
	flip, turn := PanelEventFlip(), PanelEventTurn()
	assertNoAllocation(t, NewPanelMachine(quietDuo{}).Fire, []PanelEvent{flip, flip, turn, turn, PanelEventStep(), flip, turn}, nil)
}

func TestFireWithRegionsAllocatesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		events []DuoEvent
		want   error
	}{
		"one arc":      {[]DuoEvent{DuoEventSolo()}, nil},
		"several arcs": {[]DuoEvent{DuoEventRewind(), DuoEventStep()}, nil},
		"guards":       {[]DuoEvent{DuoEventRewind(), DuoEventVote()}, nil},
		"outcomes":     {[]DuoEvent{DuoEventRewind(), DuoEventPick()}, nil},
		"history":      {[]DuoEvent{DuoEventPower(), DuoEventResume()}, nil},
		"rejected":     {[]DuoEvent{DuoEventHalf(), DuoEventOdd(), DuoEventResume()}, ErrDuoRejected},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := RestoreDuoMachine(quietDuo{}, DuoStateWith(DuoLeafL1))
			require.NoError(t, err)
			require.NoError(t, m.RunTimers(t.Context(), stillClock[DuoEvent]{}))
			assertNoAllocation(t, m.Fire, c.events, c.want)
		})
	}
}
