package payloads

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStoredNamesAreEscapedInJSON(t *testing.T) {
	written, err := OddEventSay().MarshalJSON()
	require.NoError(t, err)
	assert.Equal(t, `{"event":"say \"\u003chi\u003e\""}`, string(written))
	for _, text := range []string{string(written), `{"event":"a\\n"}`} {
		var ev OddEvent
		require.NoError(t, json.Unmarshal([]byte(text), &ev))
		assert.Equal(t, OddEventSay(), ev)
	}
	assert.ErrorIs(t, json.Unmarshal([]byte(`{"event":"a\n"}`), new(OddEvent)), ErrOddUnknownName)
}

func TestScanReadsIntegersWhereStoredNamesAreNumbers(t *testing.T) {
	for _, column := range []any{int64(3), int64(-1), "3", []byte("3")} {
		var state OddState
		require.NoError(t, state.Scan(column))
		assert.Equal(t, OddStateReady, state)
	}
	var kind OddKind
	require.NoError(t, kind.Scan(int64(7)))
	assert.Equal(t, OddKindCount, kind)

	// Neither the constant's own value nor the name "007" is a match.
	for _, column := range []any{int64(OddStateReady), int64(7), 3.0} {
		state := OddStatePadded
		assert.ErrorIs(t, state.Scan(column), ErrOddUnknownName)
		assert.Equal(t, OddStatePadded, state)
	}
	assert.ErrorContains(t, new(BareState).Scan(int64(1)), "stored as text, not as int64")
}
