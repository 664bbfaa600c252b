package payment

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestEarlyDuplicateIsChargedTwice(t *testing.T) {
	verdict.Refuted(t, Scenario(2, true), sim.BrokenInvariant, "order 0 is charged 2 times")
}

func TestEachOrderIsChargedOnce(t *testing.T) {
	sim.Prove(t, Scenario(2, false))
}
