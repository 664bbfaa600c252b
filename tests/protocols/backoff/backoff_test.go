package backoff

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestAlwaysGivingWayLivelocks(t *testing.T) {
	verdict.Refuted(t, Scenario(3, true), sim.NeverRests, "the run can go on for ever")
}

func TestCoinEndsTheLivelock(t *testing.T) {
	sim.Prove(t, Scenario(3, false))
}
