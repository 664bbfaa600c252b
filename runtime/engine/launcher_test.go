package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
)

func TestTrimmedBatchHasOnlyTheReadersRecords(t *testing.T) {
	payload := func(partitions ...int) []byte {
		w := records.NewWriter("")
		for _, partition := range partitions {
			require.NoError(t, w.Write(partition, []byte{byte(partition)}))
		}
		message, err := w.Finish()
		require.NoError(t, err)
		return message.Payload
	}
	own := edge.Range{First: 1, End: 3}
	batch := engine.Batch{Pieces: []engine.Piece{{Partitions: own, Payload: payload(0, 1, 2, 3)}, {Partitions: own, Payload: payload(0)}, {Partitions: own, FileSize: 9}}, Next: 3}
	assert.Equal(t, engine.Batch{Pieces: []engine.Piece{{Partitions: own, Payload: payload(1, 2)}, {Partitions: own, FileSize: 9}}, Next: 3}, batch.Trimmed())
	assert.Equal(t, payload(0, 1, 2, 3), batch.Pieces[0].Payload)
}
