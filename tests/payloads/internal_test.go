package payloads

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKindKnowsWhetherItIsInternal(t *testing.T) {
	for kind, want := range map[LinkKind]bool{0: false, LinkKindOpen: false, LinkKindRetry: true, LinkKindDialed: true, 200: false} {
		assert.Equal(t, want, kind.Internal(), kind)
	}
}

func TestInternalEventIsRefusedWhateverItsPayload(t *testing.T) {
	for _, text := range []string{
		`{"event":"Retry","payload":{"attempt":2}}`,
		`{"event":"again","payload":{"attempt":2}}`,
		`{"event":"Dialed","payload":{"conn":"bad"}}`,
	} {
		ev := LinkEventOpen()
		err := json.Unmarshal([]byte(text), &ev)
		require.ErrorIs(t, err, ErrLinkUnknownName, text)
		assert.ErrorContains(t, err, "is internal, so only the program itself can send it")
		assert.Equal(t, LinkEventOpen(), ev)
	}
	for _, text := range []string{`{"event":"Ring"}`, `{"event": "Ring"}`} {
		assert.ErrorIs(t, json.Unmarshal([]byte(text), new(AlarmEvent)), ErrAlarmUnknownName, text)
	}
	assert.NoError(t, json.Unmarshal([]byte(`{"event":"Open"}`), new(LinkEvent)))
	assert.NoError(t, json.Unmarshal([]byte(`{"event":"Arm"}`), new(AlarmEvent)))
}

func TestProgramReadsBackAnyEventThatItWrote(t *testing.T) {
	for _, ev := range []LinkEvent{LinkEventOpen(), LinkEventRetry(2)} {
		written, err := json.Marshal(ev)
		require.NoError(t, err)
		var read LinkEvent
		require.NoError(t, read.decodeJSON(written, true))
		assert.Equal(t, ev, read)
	}
	written, err := json.Marshal(AlarmEventRing())
	require.NoError(t, err)
	var read AlarmEvent
	require.NoError(t, read.decodeJSON(written, true))
	assert.Equal(t, AlarmEventRing(), read)
}
