package philosophers

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestLeftForkFirstDeadlocks(t *testing.T) {
	verdict.Refuted(t, Scenario(3, true), sim.NeverRests, "philosopher 0 is left in state HoldingOne")
}

func TestOrderedForksFeedEveryone(t *testing.T) {
	sim.Prove(t, Scenario(3, false))
}
