// Package command runs programs for tests.
package command

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Run runs a command in dir, with env added to its environment. The command must succeed.
func Run(t *testing.T, dir string, env []string, words ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir = dir
	command.Env = append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
