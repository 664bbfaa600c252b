package records

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func readAll(m model.Message, path string, partitions edge.Range) (got map[int][][]byte, err error) {
	got = map[int][][]byte{}
	visit := func(partition int, record []byte) bool {
		got[partition] = append(got[partition], record)
		return true
	}
	if m.FileSize > 0 {
		return got, new(Reader).ReadFile(path, m.FileSize, partitions, visit)
	}
	return got, new(Reader).ReadInline(m.Payload, partitions, visit)
}

func TestRecordsComeBackByPartitionAndInOrder(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	for _, c := range []struct{ records, longest int }{{0, 1}, {20, 5}, {2000, 40}, {60, bufferLimit / 10}} {
		path, want := filepath.Join(t.TempDir(), "new", "data"), map[int][][]byte{}
		w := NewWriter(path)
		for range c.records {
			partition, record := 3*random.IntN(9), make([]byte, random.IntN(c.longest))
			_, _ = source.Read(record)
			require.NoError(t, w.Write(partition, record))
			if partition >= 5 && partition < 21 {
				want[partition] = append(want[partition], record)
			}
		}
		m, err := w.Finish()
		require.NoError(t, err)
		assert.Equal(t, c.records <= 20, m.FileSize == 0)
		got, err := readAll(m, path, edge.Range{First: 5, End: 21})
		require.NoError(t, err)
		assert.True(t, assert.ObjectsAreEqual(want, got), "%+v", c)
		w.Discard()
		assert.NoFileExists(t, path)
	}
}

func TestNoDamageGivesWrongRecords(t *testing.T) {
	w := NewWriter("")
	for partition := range 7 {
		require.NoError(t, w.Write(partition, []byte{byte(partition), 1, 2}))
	}
	m, err := w.Finish()
	require.NoError(t, err)
	whole, path := m.Payload, filepath.Join(t.TempDir(), "data")
	for at := range whole {
		damaged := slices.Clone(whole)
		damaged[at] ^= 0x10
		_, err := readAll(model.Message{Payload: damaged}, "", edge.Range{End: 7})
		assert.ErrorIs(t, err, ErrDamaged)
		if got, err := readAll(model.Message{Payload: damaged}, "", edge.Range{First: 2, End: 3}); err == nil {
			assert.Equal(t, map[int][][]byte{2: {{2, 1, 2}}}, got)
		}
		require.NoError(t, os.WriteFile(path, whole[:at], 0o666))
		_, err = readAll(model.Message{FileSize: int64(len(whole))}, path, edge.Range{End: 1})
		assert.ErrorIs(t, err, ErrDamaged)
	}
}
