package journal

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzDamage holds that a file with any bytes written over any place is read whole or refused as damaged.
func FuzzDamage(f *testing.F) {
	dir := f.TempDir()
	want, path := write(f, dir, 130), segmentPath(dir, 1)
	whole, err := os.ReadFile(path)
	require.NoError(f, err)
	for page := range uint8(12) {
		f.Add(page, uint16(10), []byte{0xFF, 0x7F})
	}
	f.Fuzz(func(t *testing.T, page uint8, at uint16, patch []byte) {
		damaged := append([]byte(nil), whole...)
		copy(damaged[(int(page)*os.Getpagesize()+int(at))%len(whole):], patch)
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		if got, _, err := readAll(dir); err == nil {
			require.Equal(t, want, got)
		} else {
			require.ErrorIs(t, err, ErrDamaged)
		}
	})
}
