package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/internal/scripts"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"wordcount": main}) }

func TestScripts(t *testing.T) { scripts.Run(t, "testdata") }

func TestCtrlCDrainsAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	// With one worker, the straggler's twin never gets to run.
	command := exec.Command("wordcount", "--out", filepath.Join(dir, "out"), "--workers", "1", "--straggle", "sum=1h", "../../runtime")
	command.Env = append(os.Environ(), "TMPDIR="+dir)
	require.NoError(t, command.Start())
	entries := func() []os.DirEntry {
		list, _ := os.ReadDir(dir)
		return list
	}
	assert.Eventually(t, func() bool { return len(entries()) == 2 }, time.Minute, time.Millisecond, "the staging and shuffle folders")
	require.NoError(t, command.Process.Signal(os.Interrupt))
	require.Error(t, command.Wait())
	assert.Equal(t, exitInterrupted, command.ProcessState.ExitCode())
	assert.Empty(t, entries())
}

func TestProgressRedrawsABarForEachVertex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := engine.NewDAG("bars")
		g.Vertex("slow", 1, func(_ context.Context, t *engine.Task) error {
			t.Progress(0.5)
			time.Sleep(150 * time.Millisecond)
			return nil
		})
		run, err := g.Start(t.Context())
		require.NoError(t, err)
		var terminal strings.Builder
		showProgress(&terminal, run)
		assert.Equal(t, "\x1b[?7l\rslow     [============            ]  50%     0/1 RUNNING\x1b[K\n\x1b[?7h"+
			"\x1b[1A\x1b[?7l\rslow     [========================] 100%     1/1 SUCCEEDED\x1b[K\n\x1b[?7h", terminal.String())
	})
}
