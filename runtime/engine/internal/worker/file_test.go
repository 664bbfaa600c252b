package worker_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
)

// withFile runs one task that does something to its file, and returns the output's files and the run's error.
func withFile(t *testing.T, use func(*engine.OutputFile) error, options ...engine.VertexOption) (map[string]string, error) {
	dir := t.TempDir()
	g := engine.NewDAG("test")
	g.Vertex("v", 1, func(_ context.Context, t *engine.Task) error {
		file, err := t.Create("o", "f")
		if err != nil {
			return err
		}
		return use(file)
	}, options...).Output("o", engine.Directory(filepath.Join(dir, "out")))
	err := g.Run(t.Context())
	return enginetest.Tree(t, dir), err
}

func TestDroppedErrorOfAFileFailsTheAttempt(t *testing.T) {
	for name, change := range map[string]func(*engine.OutputFile){
		"Fprintf":     func(f *engine.OutputFile) { _, _ = fmt.Fprintf(f, "%d", 1) },
		"WriteString": func(f *engine.OutputFile) { _, _ = io.WriteString(f, "x") },
		"Copy":        func(f *engine.OutputFile) { _, _ = io.Copy(f, io.LimitReader(strings.NewReader("x"), 1)) },
		"WriteAt":     func(f *engine.OutputFile) { _, _ = f.WriteAt([]byte("x"), 9) },
		"Truncate":    func(f *engine.OutputFile) { _ = f.Truncate(1) },
	} {
		synctest.Test(t, func(t *testing.T) {
			files, err := withFile(t, func(f *engine.OutputFile) error {
				_, _ = f.WriteString("first half")
				// From here on the file refuses writes and still closes well, as one on a full disk does.
				require.NoError(t, f.MakeReadOnly())
				change(f)
				return f.Close()
			})
			assert.ErrorAs(t, err, new(*os.PathError), name)
			assert.Empty(t, files, name)
		})
	}
}

func TestFileCanBeRewrittenAndClosedTwiceButNotWrittenAfterThat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files, err := withFile(t, func(f *engine.OutputFile) error {
			defer func() { _ = f.Close() }()
			_, _ = f.WriteString("abcd")
			_, _ = f.Seek(1, io.SeekStart)
			next, _ := io.ReadAll(f)
			_, _ = f.WriteAt(next[:1], 0)
			return f.Close()
		})
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"out/f": "bbcd"}, files)

		_, err = withFile(t, func(f *engine.OutputFile) error {
			defer func() { _, _ = f.WriteString("the end of a buffer") }()
			return f.Close()
		})
		assert.ErrorIs(t, err, os.ErrClosed)
	})
}

func TestWritingAFileIsAHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files, err := withFile(t, func(f *engine.OutputFile) error {
			for range 10 {
				time.Sleep(30 * time.Second)
				_, _ = f.WriteString("x")
			}
			return nil
		}, engine.HeartbeatTimeout(time.Minute), engine.MaxFailures(1))
		require.NoError(t, err)
		assert.Len(t, files["out/f"], 10)
	})
}

func TestFileOfAFailedCreateCanBeClosed(t *testing.T) {
	var file *engine.OutputFile
	assert.ErrorIs(t, file.Close(), os.ErrInvalid)
}
