package commit_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

func staged(t *testing.T, target string) *commit.Directory {
	t.Helper()
	dir, err := commit.NewDirectory(target)
	require.NoError(t, err)
	require.NoError(t, dir.Setup(t.Context()))
	require.NoError(t, os.CopyFS(dir.Staging(), fstest.MapFS{"a/part-0": {Data: []byte("ours")}}))
	return dir
}

func names(t *testing.T, dir string) (list []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return list
}

func TestDirectoryAppearsWholeOnCommit(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "new", "parents")
	dir := staged(t, filepath.Join(parent, "out")+string(filepath.Separator))
	assert.NoDirExists(t, filepath.Join(parent, "out"))
	require.NoError(t, dir.Commit(t.Context()))
	require.NoError(t, dir.Commit(t.Context()))
	require.NoError(t, dir.Abort(t.Context()))
	assert.Equal(t, []string{"out"}, names(t, parent))
	assert.FileExists(t, filepath.Join(parent, "out", "a", "part-0"))
}

func TestCancelledCommitAndAbortLeaveNothing(t *testing.T) {
	parent := t.TempDir()
	dir := staged(t, filepath.Join(parent, "out"))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, dir.Commit(ended), context.Canceled)
	require.NoError(t, dir.Abort(t.Context()))
	assert.Empty(t, names(t, parent))
	assert.ErrorIs(t, dir.Commit(t.Context()), fs.ErrNotExist)
}

func TestDirectoryReplacesNothing(t *testing.T) {
	for name, create := range map[string]func(path string) error{
		"file":         func(path string) error { return os.WriteFile(path, []byte("theirs"), 0o666) },
		"empty folder": func(path string) error { return os.Mkdir(path, 0o777) },
		"full folder":  func(path string) error { return os.MkdirAll(filepath.Join(path, "theirs"), 0o777) },
		"broken link":  func(path string) error { return os.Symlink("nowhere", path) },
	} {
		t.Run(name, func(t *testing.T) {
			target := filepath.Join(t.TempDir(), "out")
			early := staged(t, target)
			require.NoError(t, create(target))
			before, err := os.Lstat(target)
			require.NoError(t, err)

			late, err := commit.NewDirectory(target)
			require.NoError(t, err)
			require.ErrorIs(t, late.Setup(t.Context()), fs.ErrExist)
			require.ErrorIs(t, early.Commit(t.Context()), fs.ErrExist)
			require.NoError(t, early.Abort(t.Context()))
			require.NoError(t, late.Abort(t.Context()))

			after, err := os.Lstat(target)
			require.NoError(t, err)
			assert.True(t, os.SameFile(before, after))
			assert.Equal(t, []string{"out"}, names(t, filepath.Dir(target)))
		})
	}
}

func TestWithdrawTakesBackOnlyItsOwnCommit(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "out")
	winner, loser := staged(t, target), staged(t, target)
	require.NoError(t, winner.Commit(t.Context()))
	require.ErrorIs(t, loser.Commit(t.Context()), fs.ErrExist)
	require.NoError(t, loser.Withdraw(t.Context()))
	require.NoError(t, loser.Abort(t.Context()))
	assert.Equal(t, []string{"out"}, names(t, parent))

	require.NoError(t, winner.Withdraw(t.Context()))
	require.NoError(t, winner.Abort(t.Context()))
	assert.Empty(t, names(t, parent))
}
