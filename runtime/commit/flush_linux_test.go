package commit_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

// procfs answers EINVAL to every fsync, as some shared file systems do for folders.
func TestOnlyAFolderMayBeImpossibleToFlush(t *testing.T) {
	assert.NoError(t, commit.Flush("/proc"))
	assert.ErrorIs(t, commit.Flush("/proc/version"), syscall.EINVAL)
}

func TestCommitCanBeRetriedAfterDescriptorsRanOut(t *testing.T) {
	target := filepath.Join(t.TempDir(), "out")
	dir := staged(t, target)

	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 0, Max: usual.Max}))
	err := dir.Commit(t.Context())
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual))
	require.ErrorIs(t, err, syscall.EMFILE)

	require.NoError(t, dir.Commit(t.Context()))
	assert.FileExists(t, filepath.Join(target, "a", "part-0"))
}
