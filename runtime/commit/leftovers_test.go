package commit_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

// TestMain runs the test binary as the other process when it is given a target.
func TestMain(m *testing.M) {
	target := os.Getenv("COMMIT_TEST_TARGET")
	if target == "" {
		m.Run()
		return
	}
	if err := stageAndWait(target, os.Getenv("COMMIT_TEST_STAGE")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// stageAndWait takes a Directory as far as stage, says so, and waits for its standard input to end.
func stageAndWait(target, stage string) error {
	ctx := context.Background()
	dir, err := commit.NewDirectory(target)
	if stage == "reopened" {
		dir, err = commit.ReopenDirectory(target, "JOURNALLED", false)
	}
	if err != nil {
		return err
	}
	if err := dir.Setup(ctx); err != nil {
		return err
	}
	if _, err := dir.MakeScratch(); err != nil {
		return err
	}
	if stage == "committed" || stage == "withdrawn" {
		err = dir.Commit(ctx)
	}
	if err == nil && stage == "withdrawn" {
		err = dir.Withdraw(ctx)
	}
	if err != nil {
		return err
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin) // Either way, the test is over.
	return dir.Abort(ctx)
}

// startProcess returns when another process has got as far as stage. kill gives it no time to clean up.
func startProcess(t *testing.T, target, stage string) (kill func()) {
	process := exec.CommandContext(t.Context(), os.Args[0])
	process.Env = append(os.Environ(), "COMMIT_TEST_TARGET="+target, "COMMIT_TEST_STAGE="+stage)
	process.Stderr = os.Stderr
	_, err := process.StdinPipe()
	require.NoError(t, err)
	output, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	return func() {
		require.NoError(t, process.Process.Kill())
		require.Error(t, process.Wait())
	}
}

func TestSetupClearsTheFoldersOfADeadProcessAndNotOfALiveOne(t *testing.T) {
	for _, stage := range []string{"staged", "withdrawn"} {
		t.Run(stage, func(t *testing.T) {
			parent := t.TempDir()
			target := filepath.Join(parent, "out")
			kill := startProcess(t, target, stage)
			theirs := names(t, parent)
			require.NoError(t, staged(t, target).Abort(t.Context()))
			assert.Equal(t, theirs, names(t, parent))

			kill()
			require.NoError(t, staged(t, target).Commit(t.Context()))
			assert.Equal(t, []string{"out"}, names(t, parent))
		})
	}
}

func TestSetupClearsUpBesideAnOutputThatStands(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "out")
	startProcess(t, target, "committed")()
	dir, err := commit.NewDirectory(target)
	require.NoError(t, err)
	require.ErrorIs(t, dir.Setup(t.Context()), fs.ErrExist)
	assert.Equal(t, []string{"out"}, names(t, parent))
}

func TestSetupKeepsFoldersThatALaterProcessCanReopen(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "out")
	startProcess(t, target, "reopened")()
	require.NoError(t, staged(t, target).Abort(t.Context()))
	assert.Equal(t, []string{".out.staging-JOURNALLED", ".out.staging-JOURNALLED.attempts"}, names(t, parent))
}

func TestDirectoriesThatRaceKeepEachOthersFiles(t *testing.T) {
	parent := t.TempDir()
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			for range 100 {
				dir, err := commit.NewDirectory(filepath.Join(parent, "out"))
				assert.NoError(t, err)
				assert.NoError(t, dir.Setup(t.Context()))
				assert.NoError(t, os.WriteFile(filepath.Join(dir.Staging(), "part"), nil, 0o666))
				assert.NoError(t, dir.Abort(t.Context()))
			}
		})
	}
	racers.Wait()
	assert.Empty(t, names(t, parent))
}

// Where locks do not reach other hosts, a process there sees this one's lock as free.
func TestADirectoryThatWasTakenForDeadIsNotPublished(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "out")
	dir := staged(t, target)
	for _, name := range names(t, parent) {
		require.NoError(t, os.RemoveAll(filepath.Join(parent, name)))
	}
	require.NoError(t, os.MkdirAll(filepath.Join(dir.Staging(), "later"), 0o777))
	require.ErrorContains(t, dir.Commit(t.Context()), "may have removed")
	assert.NoDirExists(t, target)
}

// A process can die after it has made the folder for its lock file, or before it has removed it.
func TestSetupClearsAnEmptyLockFolder(t *testing.T) {
	parent := t.TempDir()
	target := filepath.Join(parent, "out")
	require.NoError(t, os.Mkdir(target, 0o777))
	require.NoError(t, os.Mkdir(filepath.Join(parent, ".out.staging-owner-locks"), 0o777))
	dir, err := commit.NewDirectory(target)
	require.NoError(t, err)
	require.ErrorIs(t, dir.Setup(t.Context()), fs.ErrExist)
	assert.Equal(t, []string{"out"}, names(t, parent))
}
