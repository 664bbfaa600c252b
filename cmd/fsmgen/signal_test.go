//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const manyMachines = 300

func temporaryFiles(t *testing.T, dir string) []string {
	found, err := filepath.Glob(filepath.Join(dir, ".fsmgen-*"))
	require.NoError(t, err)
	return found
}

// pausedWhileWriting returns a run of fmt -w that is stopped among its temporary files, and its folder.
func pausedWhileWriting(t *testing.T) (*exec.Cmd, string) {
	for range 20 {
		dir := t.TempDir()
		for i := range manyMachines {
			require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint("m", i, ".fsm")), []byte("machine   M {}"), 0o666))
		}
		run := exec.CommandContext(t.Context(), "fsmgen", "fmt", "-w", dir)
		require.NoError(t, run.Start())
		for deadline := time.Now().Add(2 * time.Second); time.Now().Before(deadline); {
			if temporaryFiles(t, dir) != nil {
				break
			}
		}
		require.NoError(t, run.Process.Signal(syscall.SIGSTOP))
		time.Sleep(50 * time.Millisecond)
		if temporaryFiles(t, dir) != nil {
			return run, dir
		}
		require.NoError(t, run.Process.Signal(syscall.SIGCONT))
		require.NoError(t, run.Wait())
	}
	require.FailNow(t, "every run finished before it could be stopped")
	return nil, ""
}

func TestASignalLeavesNoTemporaryFile(t *testing.T) {
	run, dir := pausedWhileWriting(t)
	require.NoError(t, run.Process.Signal(syscall.SIGTERM))
	require.NoError(t, run.Process.Signal(syscall.SIGCONT))
	require.EqualError(t, run.Wait(), "signal: terminated")
	assert.Empty(t, temporaryFiles(t, dir))

	unformatted, err := exec.Command("fsmgen", "fmt", "-l", dir).Output()
	require.NoError(t, err)
	assert.Contains(t, []int{0, manyMachines}, bytes.Count(unformatted, []byte("\n")), "all files are written, or none")
}

func TestTheNextRunClearsUpAfterAKill(t *testing.T) {
	run, dir := pausedWhileWriting(t)
	require.NoError(t, run.Process.Kill())
	require.Error(t, run.Wait())
	require.NoError(t, exec.Command("fsmgen", "fmt", "-w", filepath.Join(dir, "m0.fsm")).Run())
	assert.Empty(t, temporaryFiles(t, dir))
}

func TestClearingUpDoesNotHarmARunThatIsGoingOn(t *testing.T) {
	run, dir := pausedWhileWriting(t)
	require.NoError(t, exec.Command("fsmgen", "fmt", "-w", filepath.Join(dir, "m0.fsm")).Run())
	require.NoError(t, run.Process.Signal(syscall.SIGCONT))
	require.NoError(t, run.Wait())
	assert.Empty(t, temporaryFiles(t, dir))

	unformatted, err := exec.Command("fsmgen", "fmt", "-l", dir).Output()
	require.NoError(t, err)
	assert.Empty(t, string(unformatted))
}
