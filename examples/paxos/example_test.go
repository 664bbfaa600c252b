package paxos_test

import (
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/examples/paxos"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// Acceptor 1 tells proposer B that it has accepted A. B takes no notice, and so both values are chosen.
func Example() {
	proof, err := sim.Search(paxos.Scenario(2, true))
	if err != nil {
		panic(err)
	}
	fmt.Println(proof.Failure.Message)
	for _, line := range proof.Failure.Trace {
		if strings.Contains(line, " gets ") { // Leave out the sending and queuing of each message.
			fmt.Println(line)
		}
	}
	// Output:
	// one value is chosen: both A and B are chosen
	// proposer A in Idle gets Start -> Preparing
	// acceptor 0 in Listening gets Prepare(ballot: 1) -> Listening
	// proposer A in Preparing gets Promise(acceptor: 0, ballot: 0, value: "") [tooFew] -> Preparing
	// proposer B in Idle gets Start -> Preparing
	// acceptor 0 in Listening gets Prepare(ballot: 2) -> Listening
	// proposer B in Preparing gets Promise(acceptor: 0, ballot: 0, value: "") [tooFew] -> Preparing
	// acceptor 1 in Listening gets Prepare(ballot: 1) -> Listening
	// proposer A in Preparing gets Promise(acceptor: 1, ballot: 0, value: "") [majority] -> Proposing
	// acceptor 1 in Listening gets Accept(ballot: 1, value: A) -> Listening
	// acceptor 1 in Listening gets Prepare(ballot: 2) -> Listening
	// proposer A in Proposing gets Accepted(acceptor: 1) [tooFew] -> Proposing
	// proposer B in Preparing gets Promise(acceptor: 1, ballot: 1, value: A) [majority] -> Proposing
	// acceptor 0 in Listening gets Accept(ballot: 2, value: B) -> Listening
	// proposer B in Proposing gets Accepted(acceptor: 0) [tooFew] -> Proposing
	// acceptor 1 in Listening gets Accept(ballot: 2, value: B) -> Listening
	// proposer B in Proposing gets Accepted(acceptor: 1) [majority] -> Decided
	// acceptor 2 in Listening gets Accept(ballot: 1, value: A) -> Listening
	// proposer A in Proposing gets Accepted(acceptor: 2) [majority] -> Decided
}
