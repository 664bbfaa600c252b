package commit

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/internal/disk"
)

func stagedFile(t *testing.T, target string) *Directory {
	t.Helper()
	d, err := NewDirectory(target)
	require.NoError(t, err)
	require.NoError(t, d.Setup(t.Context()))
	require.NoError(t, os.WriteFile(filepath.Join(d.Staging(), "part"), nil, 0o666))
	return d
}

func TestDataIsFlushedBeforeTheRenameAndFoldersAboveAfter(t *testing.T) {
	root := t.TempDir()
	target := filepath.Join(root, "new", "out")
	d, flushed := stagedFile(t, target), map[bool][]string{}
	d.flush = func(path string, isDir bool) error {
		flushed[exists(target)] = append(flushed[exists(target)], path)
		return flush(path, isDir)
	}
	require.NoError(t, d.Commit(t.Context()))
	assert.Equal(t, []string{d.Staging(), filepath.Join(d.Staging(), "part")}, flushed[false])
	assert.Subset(t, flushed[true], []string{root, filepath.Dir(target)})
}

func TestDataThatFailedToFlushIsNeverPublished(t *testing.T) {
	target := filepath.Join(t.TempDir(), "out")
	d := stagedFile(t, target)
	d.flush = func(string, bool) error { return &disk.SyncError{Err: io.ErrShortWrite} }
	require.ErrorIs(t, d.Commit(t.Context()), io.ErrShortWrite)
	d.flush = flush
	require.ErrorIs(t, d.Commit(t.Context()), io.ErrShortWrite)
	assert.NoDirExists(t, target)
}
