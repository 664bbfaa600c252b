package dispatch_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// funcMonitor is called with the name of each Monitor method.
type funcMonitor func(method string)

func (f funcMonitor) Attached(dispatch.Member, dispatch.Inspector)   { f("Attached") }
func (f funcMonitor) Handling(dispatch.Member, dispatch.Event, bool) { f("Handling") }
func (f funcMonitor) Stepped(dispatch.Member, dispatch.Transition)   { f("Stepped") }
func (f funcMonitor) Detached(dispatch.Member)                       { f("Detached") }

func TestMonitorsPanicDisturbsNeitherTheMachineNorOtherMonitors(t *testing.T) {
	for method, event := range map[string]string{"Attached": "Attach", "Handling": "Dim", "Stepped": "Dim", "Detached": "Detach"} {
		t.Run(method, func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				var seen, failures []string
				faulty := funcMonitor(func(called string) {
					if called == method {
						panic("bang")
					}
				})
				d := r.another(
					dispatch.WithMonitor(faulty),
					dispatch.WithMonitor(funcMonitor(func(called string) { seen = append(seen, called) })),
					dispatch.WithErrorHandler(func(f *dispatch.Failure) { failures = append(failures, f.Error()) }),
				)
				lamp, err := fsm.RestoreLampMachine(r, fsm.LampStateBright)
				require.NoError(t, err)
				lamp.Observe(func(fsm.LampStep) { seen = append(seen, "observer") })
				dispatch.Attach(d, lamp)
				<-time.After(time.Minute + time.Second)
				require.NoError(t, d.Close(context.Background()))

				assert.Equal(t, fsm.LampStateLow, lamp.State())
				assert.Equal(t, []string{"Attached", "Handling", "Stepped", "observer", "Detached"}, seen)
				assert.Equal(t, []string{"Lamp#1: " + event + ": panic: bang"}, failures)
			})
		})
	}
}
