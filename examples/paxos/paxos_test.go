package paxos

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestStubbornProposersChooseTwoValues(t *testing.T) {
	verdict.Refuted(t, Scenario(2, true), sim.BrokenInvariant, "both A and B are chosen")
}

func TestOneValueIsChosen(t *testing.T) {
	sim.Prove(t, Scenario(2, false))
}
