package main

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// writeMachine writes a file machine.fsm in a folder of its own, and returns its path.
func writeMachine(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), "machine.fsm")
	text := "machine " + name + " { initial Shut; event Push; state Shut { on Push -> stay } }"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// generateAtOnce runs gen for each source at the same time, and returns each run's error.
func generateAtOnce(out string, sources ...string) []error {
	errs := make([]error, len(sources))
	var runs sync.WaitGroup
	for i, source := range sources {
		command := genCommand{outputFlags: outputFlags{Out: out}, inputFlags: inputFlags{Paths: []string{source}}}
		runs.Go(func() { errs[i] = command.Run() })
	}
	runs.Wait()
	return errs
}

func TestOfTwoMachinesGeneratedAtOnceIntoOneFileOneIsRefused(t *testing.T) {
	door, gate := writeMachine(t, "Door"), writeMachine(t, "Gate")
	for range 30 {
		out := filepath.Join(t.TempDir(), "out")
		errs := generateAtOnce(out, door, gate)
		winner, refusal := "Door", errs[1]
		if errs[0] != nil {
			require.NoError(t, errs[1])
			winner, refusal = "Gate", errs[0]
		}
		require.ErrorContains(t, refusal, "will not replace")
		entries, err := os.ReadDir(out)
		require.NoError(t, err)
		require.Len(t, entries, 3)
		for _, entry := range entries {
			content, err := os.ReadFile(filepath.Join(out, entry.Name()))
			require.NoError(t, err)
			assert.Contains(t, string(content), winner, entry.Name())
		}
	}
}

func TestOneMachineCanBeGeneratedTwiceAtOnce(t *testing.T) {
	door := writeMachine(t, "Door")
	for range 30 {
		require.Equal(t, []error{nil, nil}, generateAtOnce(filepath.Join(t.TempDir(), "out"), door, door))
	}
}
