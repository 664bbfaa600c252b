package election

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestUnsavedVoteElectsTwoLeaders(t *testing.T) {
	verdict.Refuted(t, Scenario(3, true), sim.BrokenInvariant, "two nodes lead in the same term")
}

func TestSavedVoteElectsAtMostOneLeader(t *testing.T) {
	sim.Prove(t, Scenario(3, false))
}
