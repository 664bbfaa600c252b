package twophase

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/sim"
)

func TestStatesAreThoseOfTheSpecification(t *testing.T) {
	for participants, states := range map[int]int{3: 288, 5: 8832, 7: 296_448} {
		assert.Equal(t, states, sim.Prove(t, Scenario(participants)).States)
	}
}
