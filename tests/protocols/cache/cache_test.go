package cache

import (
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/tests/protocols/verdict"
)

func TestOvertakenValueStaysStale(t *testing.T) {
	verdict.Refuted(t, Scenario(2, true), sim.BrokenInvariant, "has version 1, but the origin has 2")
}

func TestNoCopyStaysStale(t *testing.T) {
	sim.Prove(t, Scenario(2, false))
}
