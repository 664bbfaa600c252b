package statecharts

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

// duo is a Duo machine whose hooks, observer and timers all note what they see.
type duo struct {
	*DuoMachine
	*recorder
	left  DuoPickLeftOutcome
	right DuoPickRightOutcome
}

func bareDuo(t *testing.T) *duo {
	return &duo{recorder: newRecorder(t), left: DuoPickLeftWest, right: DuoPickRightEast}
}

func duoIn(t *testing.T, leaves ...DuoLeaf) *duo {
	d := bareDuo(t)
	var err error
	d.DuoMachine, err = RestoreDuoMachine(d, DuoStateWith(leaves...))
	require.NoError(t, err)
	return d.connect()
}

func (d *duo) connect() *duo {
	require.NoError(d.t, d.RunTimers(d.t.Context(), clock[DuoEvent]{d.recorder}))
	d.Observe(func(s DuoStep) { d.tell("observer", s.From, s.Event, s.To) })
	d.log = nil
	return d
}

func (d *duo) fire(ev DuoEvent) error { return d.Fire(d.t.Context(), ev) }

// must fires events that succeed, and returns the name of the state that they lead to.
func (d *duo) must(events ...DuoEvent) string {
	d.t.Helper()
	for _, ev := range events {
		require.NoError(d.t, d.fire(ev))
	}
	return d.State().String()
}

// crossed returns the exit and enter hooks that have run.
func (d *duo) crossed() []string {
	return d.only("LeaveLeft", "LeaveRight", "LeaveOn", "EnterOn", "EnterLeft", "EnterRight")
}

func (d *duo) PickLeft(context.Context) (DuoPickLeftOutcome, error) {
	return d.left, d.note("PickLeft")
}
func (d *duo) PickRight(context.Context) (DuoPickRightOutcome, error) {
	return d.right, d.note("PickRight")
}

func (d *duo) ClashRight(context.Context) (DuoClashRightOutcome, error) {
	return DuoClashRightInside, d.note("ClashRight")
}

func (d *duo) MoveLeft(context.Context) error      { return d.note("MoveLeft") }
func (d *duo) MoveRight(context.Context) error     { return d.note("MoveRight") }
func (d *duo) Handle(context.Context) error        { return d.note("Handle") }
func (d *duo) MayLeaveLeft(context.Context) error  { return d.note("MayLeaveLeft") }
func (d *duo) MayLeaveRight(context.Context) error { return d.note("MayLeaveRight") }
func (d *duo) MayLeaveOn(context.Context) error    { return d.note("MayLeaveOn") }
func (d *duo) MayEnterOn(context.Context) error    { return d.note("MayEnterOn") }
func (d *duo) MayEnterLeft(context.Context) error  { return d.note("MayEnterLeft") }
func (d *duo) MayEnterRight(context.Context) error { return d.note("MayEnterRight") }
func (d *duo) EachOn(context.Context) error        { return d.note("EachOn") }
func (d *duo) EachLeft(context.Context) error      { return d.note("EachLeft") }

func (d *duo) LeaveLeft(context.Context)  { d.tell("LeaveLeft") }
func (d *duo) LeaveRight(context.Context) { d.tell("LeaveRight") }
func (d *duo) LeaveOn(context.Context)    { d.tell("LeaveOn") }
func (d *duo) EnterOn(context.Context)    { d.tell("EnterOn") }
func (d *duo) EnterLeft(context.Context)  { d.tell("EnterLeft") }
func (d *duo) EnterRight(context.Context) { d.tell("EnterRight") }

func (d *duo) LeftMoves(context.Context) (bool, error)    { return d.ask("LeftMoves") }
func (d *duo) LeftRejects(context.Context) (bool, error)  { return d.ask("LeftRejects") }
func (d *duo) LeftDefers(context.Context) (bool, error)   { return d.ask("LeftDefers") }
func (d *duo) RightMoves(context.Context) (bool, error)   { return d.ask("RightMoves") }
func (d *duo) RightRejects(context.Context) (bool, error) { return d.ask("RightRejects") }
func (d *duo) RightDefers(context.Context) (bool, error)  { return d.ask("RightDefers") }
