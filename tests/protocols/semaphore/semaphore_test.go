package semaphore

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestWakeUpIsLost(t *testing.T) {
	verdict.Refuted(t, Scenario(3, true), sim.NeverHappens, `is woken" has not happened`)
}

func TestEverySleeperIsWoken(t *testing.T) {
	sim.Prove(t, Scenario(3, false))
}
