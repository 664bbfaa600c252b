package dispatch_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// stepLog is a monitor that lists steps.
type stepLog struct {
	dispatch.TransitionLog
	steps []string
}

func (l *stepLog) Stepped(_ dispatch.Member, t dispatch.Transition) {
	l.steps = append(l.steps, fmt.Sprint(t.From, " ", t.Event, " ", t.To))
}

func TestAttachStartsANewMachineAndMonitorsSeeWhatFollows(t *testing.T) {
	monitor := &stepLog{}
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{IsEager: true})
		r.drain()
		assert.Equal(t, []string{"down", "keep 7 <nil>"}, l.Log)
		assert.Equal(t, []string{"Down always Listening", "Listening Dialed Up"}, monitor.steps)
	}, dispatch.WithMonitor(monitor))
}

func TestAttachEntersNothingInARestoredMachineButStartsItsJobs(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		hooks := &fsm.Linker{}
		for _, state := range []fsm.LinkState{fsm.LinkStateDown, fsm.LinkStateListening} {
			machine, err := fsm.RestoreLinkMachine(hooks, state)
			require.NoError(t, err)
			dispatch.Attach(r.Dispatcher, machine)
		}
		r.drain()
		assert.Equal(t, []string{"keep 7 <nil>"}, hooks.Log)
	})
}

func TestFailedStartIsReportedAndTheNextEventTriesAgain(t *testing.T) {
	for name, admit := range map[string]func() error{
		"error": func() error { return errBoom },
		"panic": func() error { panic(errBoom) },
	} {
		t.Run(name, func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				l := r.link(&fsm.Linker{OnAdmit: admit})
				r.drain()
				require.Len(t, r.failures, 1)
				assert.Equal(t, "Attach", r.failures[0].Event)
				require.ErrorIs(t, r.failures[0], errBoom)
				assert.Empty(t, l.Log)

				l.OnAdmit = nil
				l.call(fsm.LinkEventOpen())
				assert.Equal(t, []string{"down", "keep 7 <nil>"}, l.Log)
			})
		})
	}
}
