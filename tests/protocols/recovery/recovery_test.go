package recovery

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestUnsavedDecisionIsContradicted(t *testing.T) {
	verdict.Refuted(t, Scenario(2, true), sim.Rejected, "participant 0 got Abort in state Committed")
}

func TestSavedDecisionSurvivesCrashes(t *testing.T) {
	sim.Prove(t, Scenario(2, false))
}
