package altbit

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestUncheckedAckLosesAnItem(t *testing.T) {
	verdict.Refuted(t, Scenario(3, true), sim.NeverHappens, `"every item is delivered" has not happened`)
}

func TestEveryItemArrivesInOrder(t *testing.T) {
	sim.Prove(t, Scenario(3, false))
}
