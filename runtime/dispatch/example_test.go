package dispatch_test

import (
	"context"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

func Example() {
	ctx, clock := context.Background(), &dispatch.ManualClock{}
	d := dispatch.New(dispatch.WithClock(clock))
	lamp, _ := testfsm.RestoreLampMachine(hooks{}, testfsm.LampStateOff)
	fmt.Println(dispatch.Attach(d, lamp).Call(ctx, testfsm.LampEventFlip()))

	clock.Advance(time.Hour) // The lamp has `after 1h fire Expire`.
	fmt.Println(d.Close(ctx), lamp.State())
	// Output:
	// <nil>
	// <nil> Off
}

// hooks has the one that this walk needs.
type hooks struct{ testfsm.LampHooks }

func (hooks) Patience(context.Context) time.Duration { return 2 * time.Hour }
