package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/internal/scripts"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"wordcount": main}) }

func TestScripts(t *testing.T) { scripts.Run(t, "testdata") }

func TestCtrlCDrainsAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	// With one worker, the speculative attempt never gets to run.
	command := exec.Command("wordcount", "--out", filepath.Join(dir, "out"), "--workers", "1", "--straggle", "sum=1h", "../../runtime")
	command.Env = append(os.Environ(), "TMPDIR="+dir)
	require.NoError(t, command.Start())
	matches := func(pattern string) []string {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		return paths
	}
	assert.Eventually(t, func() bool { return matches(".out.*") != nil && matches("fsmgen-*/*") != nil }, time.Minute, time.Millisecond, "the staging and shuffle folders")
	require.NoError(t, command.Process.Signal(os.Interrupt))
	require.Error(t, command.Wait())
	assert.Equal(t, 130, command.ProcessState.ExitCode())
	assert.Empty(t, matches("*"))
}
