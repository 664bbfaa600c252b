package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// runIn runs a command, which must succeed.
func runIn(t *testing.T, dir string, env []string, words ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// build returns the path of one of the main module's commands.
func build(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), name)
	runIn(t, "../..", nil, "go", "build", "-o", path, "./cmd/"+name)
	return path
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}
