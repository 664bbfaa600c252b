package integration

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/internal/command"
)

// build returns the path of one of the main module's commands.
func build(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), name)
	command.Run(t, "../..", nil, "go", "build", "-o", path, "./cmd/"+name)
	return path
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}
