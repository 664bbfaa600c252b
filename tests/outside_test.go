package tests

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/internal/scripts"
)

func TestOutsideModule(t *testing.T) {
	readSources(t)
	checkout, err := filepath.Abs("..")
	require.NoError(t, err)
	// Scripts have no network, and need more than this package imports: `go mod tidy` looks at the libraries' tests too.
	for _, download := range [][]string{{"mod", "download"}, {"mod", "why", "all"}} {
		output, err := exec.Command("go", download...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	scripts.Run(t, "testdata", "CHECKOUT="+checkout)
}

// readSources lets go test's cache see files that only the commands run here would read.
func readSources(t *testing.T) {
	t.Helper()
	for _, dir := range []string{"cmd", "docs", "dsl", "gen", "examples", "generated", "machines", "runtime", "README.md"} {
		require.NoError(t, fs.WalkDir(os.DirFS(".."), dir, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
}
