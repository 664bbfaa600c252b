package sim_test

import (
	"context"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// A lamp that is off rejects Touch, and its time-out can come first.
func ExampleExplore() {
	report, _ := sim.Explore(func(w *sim.World) {
		lamp := dispatch.Attach(w.Dispatcher(), testfsm.NewLampMachine(patient{}))
		w.Sender("reader", sim.Post(lamp, testfsm.LampEventTouch()))
	})
	fmt.Println(report.Failure.Kind)
	// Output: reached a reject
}

// patient has the one hook that these runs need.
type patient struct{ testfsm.LampHooks }

func (patient) Patience(context.Context) time.Duration { return 2 * time.Hour }
