package lease_test

import (
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/examples/lease"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// The clients count on 11 s, so client 0 still holds the lease when the server lends it to client 1.
func Example() {
	proof, err := sim.Search(lease.Scenario(2, true))
	if err != nil {
		panic(err)
	}
	fmt.Println(proof.Failure.Message)
	for _, line := range proof.Failure.Trace {
		if !strings.Contains(line, " queues ") && !strings.Contains(line, " is sent ") { // Show only the steps and the time.
			fmt.Println(line)
		}
	}
	// Output:
	// one holder: clients [0 1] hold the lease
	// client 0 in Idle gets Want -> Asking
	// server in Free gets Request(client: 0, attempt: 1) -> Lent
	// client 0 in Asking gets Grant(attempt: 1) -> Holding
	// client 1 in Idle gets Want -> Asking
	// 10s passes
	// server in Lent times out with Expire -> Free
	// server in Free gets Request(client: 1, attempt: 1) -> Lent
	// client 1 in Asking gets Grant(attempt: 1) -> Holding
}
