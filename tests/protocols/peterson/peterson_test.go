package peterson

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestSwappedWritesLetTwoIn(t *testing.T) {
	verdict.Refuted(t, Scenario(3, true), sim.BrokenInvariant, "two processes are in the critical section")
}

func TestLockIsExclusiveAndStarvesNobody(t *testing.T) {
	sim.Prove(t, Scenario(3, false))
}
