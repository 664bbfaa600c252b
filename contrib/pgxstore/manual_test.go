//go:build unix

package pgxstore

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// firstCommands returns the first sh block of a page of the manual.
func firstCommands(t *testing.T, name string) string {
	page, err := os.ReadFile(filepath.Join("../../docs", name))
	require.NoError(t, err)
	_, rest, found := strings.Cut(string(page), "```sh\n")
	require.True(t, found, name)
	block, _, _ := strings.Cut(rest, "```")
	return block
}

// `go mod tidy` may use the module proxy.
func TestManualsCommandsAddTheModule(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.Symlink(checkout, filepath.Join(dir, "fsmgen")))
	const newProgram = `mkdir app; cd app; go mod init app; cp ../fsmgen/contrib/pgxstore/go.sum .
echo 'package app; import _ "github.com/fsmgen/fsmgen/contrib/pgxstore"' > app.go
`
	command := exec.CommandContext(t.Context(), "sh", "-ec", newProgram+firstCommands(t, "vendoring.md")+firstCommands(t, "pgx.md")+"go vet")
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
