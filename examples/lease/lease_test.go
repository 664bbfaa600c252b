package lease

import (
	"testing"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestLongTermGivesTwoHolders(t *testing.T) {
	verdict.Refuted(t, Scenario(2, true), sim.BrokenInvariant, "clients [0 1] hold the lease")
}

func TestShortTermGivesOneHolder(t *testing.T) {
	sim.Prove(t, Scenario(2, false))
}

func TestOneMillisecondDecides(t *testing.T) {
	sim.Prove(t, WithTerm(2, 10*time.Second-time.Millisecond))
	verdict.Refuted(t, WithTerm(2, 10*time.Second+time.Millisecond), sim.BrokenInvariant, "hold the lease")
}
