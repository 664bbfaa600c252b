package engine_test

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
)

// createFile writes the attempt's number to VERTEX/TASK of output o.
func createFile(_ context.Context, t *engine.Task) error {
	file, err := t.Create("o", fmt.Sprint(t.Vertex(), "/", t.Index()))
	if err == nil {
		_, err = fmt.Fprint(file, t.Attempt())
	}
	return err
}

func TestDirectoryHoldsOnlyTheWinnersFilesEvenIfALoserWritesOn(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		dir := t.TempDir()
		straggle := func(_ context.Context, t *engine.Task) error {
			if t.Attempt() == 0 {
				time.Sleep(time.Hour)
			}
			return nil
		}
		a := g.Vertex("a", 1, inOrder(straggle, createFile), engine.Speculate(engine.Speculation{Alone: time.Second}))
		g.Group("both", a, g.Vertex("b", 2, createFile)).Output("o", engine.Directory(filepath.Join(dir, "out")))
		succeed(t, g, engine.WithSlots(3))
		want := map[string]string{"out/a/0": "1", "out/b/0": "0", "out/b/1": "0"}
		assert.Equal(t, want, enginetest.Tree(t, dir))

		assert.ErrorIs(t, g.Run(t.Context()), fs.ErrExist)
		assert.ErrorIs(t, g.Run(cancelled()), context.Canceled)
		assert.Equal(t, want, enginetest.Tree(t, dir), "a later run takes nothing back")
	})
}

// lateFailure fails its commit when the others have landed.
type lateFailure struct{ engine.Collector }

func (lateFailure) Commit(context.Context) error {
	time.Sleep(time.Second)
	return errBoom
}

func TestFailedDAGTakesBackWhatHasLandedUnlessItCommitsPerVertex(t *testing.T) {
	for _, perVertex := range []bool{false, true} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			dir, want, options := t.TempDir(), map[string]string{}, []engine.Option(nil)
			if perVertex {
				want["first/a/0"], options = "0", []engine.Option{engine.CommitPerVertex()}
			}
			a := g.Vertex("a", 1, createFile).Output("o", engine.Directory(filepath.Join(dir, "first")))
			g.Connect(a, g.Vertex("b", 1, createFile).Output("o", lateFailure{engine.Directory(filepath.Join(dir, "second"))}), edge.OneToOne)
			assert.ErrorContains(t, g.Run(t.Context(), options...), `commit of output "o" of vertex "b": boom`)
			assert.Equal(t, want, enginetest.Tree(t, dir))
		})
	}
}

func TestFileNamesMustBeInsideTheOutputAndUnique(t *testing.T) {
	for name, want := range map[string]string{
		"same":    `two tasks made the file "same": task 0 of vertex "v" and task 1 of vertex "v"`,
		"../away": `the name "../away" is not inside output "o"`,
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			dir := t.TempDir()
			g.Vertex("v", 2, func(_ context.Context, t *engine.Task) error {
				_, err := t.Create("o", name)
				return err
			}).Output("o", engine.Directory(filepath.Join(dir, "out")))
			assert.ErrorContains(t, g.Run(t.Context()), want)
			assert.Empty(t, enginetest.Tree(t, dir))
		})
	}
}

func TestDAGWithOutputsRunsOnceAtATime(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 1, untilStopped).Output("o", engine.Directory(filepath.Join(t.TempDir(), "out")))
		r := start(t, g)
		assert.ErrorContains(t, g.Run(t.Context()), "already running")
		r.Kill(nil)
		assert.EqualError(t, r.Wait(), `DAG "test" was killed: the DAG was killed`)
	})
}
