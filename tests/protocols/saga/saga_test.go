package saga

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestFailedCancellationLeavesABooking(t *testing.T) {
	verdict.Refuted(t, Scenario(1, true), sim.BrokenInvariant, "trip 0 is Abandoned, but its reservations are [true false false]")
}

func TestTripIsAllOrNothing(t *testing.T) {
	sim.Prove(t, Scenario(2, false))
}
