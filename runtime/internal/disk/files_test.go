package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Journals store this digest. 0xE3069283 is the check value of CRC-32C.
func TestDigestOfAFileNeverChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(path, []byte("123456789"), 0o666))
	digest, err := Digest(t.Context(), path, func() {})
	require.NoError(t, err)
	assert.EqualValues(t, uint64(0x1_E3069283), digest)
}
