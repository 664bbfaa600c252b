package engine

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withFile runs one task that does something to its file, and returns the output's files and the run's error.
func withFile(t *testing.T, g *DAG, use func(*OutputFile) error, options ...VertexOption) (map[string]string, error) {
	dir := t.TempDir()
	g.Vertex("v", 1, func(_ context.Context, t *Task) error {
		file, err := t.Create("o", "f")
		if err != nil {
			return err
		}
		return use(file)
	}, options...).Output("o", Directory(filepath.Join(dir, "out")))
	err := g.Run(t.Context())
	return tree(t, dir), err
}

func TestDroppedErrorOfAFileFailsTheAttempt(t *testing.T) {
	for name, change := range map[string]func(*OutputFile){
		"Fprintf":     func(f *OutputFile) { _, _ = fmt.Fprintf(f, "%d", 1) },
		"WriteString": func(f *OutputFile) { _, _ = io.WriteString(f, "x") },
		"Copy":        func(f *OutputFile) { _, _ = io.Copy(f, io.LimitReader(strings.NewReader("x"), 1)) },
		"WriteAt":     func(f *OutputFile) { _, _ = f.WriteAt([]byte("x"), 9) },
		"Truncate":    func(f *OutputFile) { _ = f.Truncate(1) },
	} {
		inBubble(t, func(t *testing.T, g *DAG) {
			files, err := withFile(t, g, func(f *OutputFile) (err error) {
				_, _ = f.WriteString("first half")
				// From here on the file refuses writes and still closes well, as one on a full disk does.
				require.NoError(t, f.file.Close())
				f.file, err = os.Open(f.Name())
				require.NoError(t, err)
				change(f)
				return f.Close()
			})
			assert.ErrorAs(t, err, new(*os.PathError), name)
			assert.Empty(t, files, name)
		})
	}
}

func TestFileCanBeRewrittenAndClosedTwiceButNotWrittenAfterThat(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		files, err := withFile(t, g, func(f *OutputFile) error {
			defer func() { _ = f.Close() }()
			_, _ = f.WriteString("abcd")
			_, _ = f.Seek(1, io.SeekStart)
			next, _ := io.ReadAll(f)
			_, _ = f.WriteAt(next[:1], 0)
			return f.Close()
		})
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"out/f": "bbcd"}, files)

		_, err = withFile(t, NewDAG("late"), func(f *OutputFile) error {
			defer func() { _, _ = f.WriteString("the end of a buffer") }()
			return f.Close()
		})
		assert.ErrorIs(t, err, os.ErrClosed)
	})
}

func TestWritingAFileIsAHeartbeat(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		files, err := withFile(t, g, func(f *OutputFile) error {
			for range 10 {
				time.Sleep(30 * time.Second)
				_, _ = f.WriteString("x")
			}
			return nil
		}, HeartbeatTimeout(time.Minute), MaxFailures(1))
		require.NoError(t, err)
		assert.Len(t, files["out/f"], 10)
	})
}

// Journals store this digest. 0xE3069283 is the check value of CRC-32C.
func TestDigestOfAFileNeverChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	require.NoError(t, os.WriteFile(path, []byte("123456789"), 0o666))
	digest, err := digestFile(t.Context(), path, func() {})
	require.NoError(t, err)
	assert.EqualValues(t, uint64(0x1_E3069283), digest)
}
