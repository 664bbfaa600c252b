package race

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/sim"
)

// In a test, sim.Run(t, scenario) would fail with this text, and a line on how to draw it.
func Example() {
	report, _ := sim.Explore(func(w *sim.World) {
		quote := NewQuote(w.Dispatcher(), w.Pool(4), func(context.Context) (int, error) { return 42, nil })
		w.Sender("customer", sim.Call(quote, QuoteEventAsk()))
	})
	fmt.Println(report.Failure)
	// Output:
	// seed 6 reached a reject: quote got Fetched in state Unavailable
	//    1  customer queues Ask for quote
	//    2  quote in Idle gets Ask -> Fetching
	//    3  job 1 of quote does its work
	//    4  5s passes
	//    5  quote in Fetching times out with TimeUp -> Unavailable
	//    6  job 1 queues its result for quote
	//    7  quote in Unavailable gets Fetched(price: 42)
	//    8    error: machine Quote: event Fetched in state Unavailable: rejected
	// replay it with FSMGEN_SIM_SEED=6
}
