// Package verdict has the assertion that the tests of the protocols share.
package verdict

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sim"
)

// Refuted asserts that a search finds a failure of this kind whose message contains text, and that its replay fails in the same way.
func Refuted(t *testing.T, scenario sim.Scenario, kind sim.Kind, text string) {
	t.Helper()
	proof, err := sim.Search(scenario)
	require.NoError(t, err)
	require.Equal(t, sim.Refuted, proof.Verdict, proof)
	assert.Equal(t, kind, proof.Failure.Kind)
	assert.Contains(t, proof.Failure.Message, text)

	replay, err := sim.Search(scenario, sim.Replay(proof.Failure.Replay))
	require.NoError(t, err)
	require.Equal(t, sim.Refuted, replay.Verdict, replay)
	assert.Equal(t, proof.Failure, replay.Failure)
}
