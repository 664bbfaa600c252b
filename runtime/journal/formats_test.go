package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// testdata/format1 holds two journals of this DAG: one that two crashes have left unfinished, and one of a run
// that was killed. testdata/format2 holds one of a run that was stopped when only the last task was left.
// Every later version must go on from them, so never make them anew.
func format1DAG(note func(what string), last engine.TaskFunc) *engine.DAG {
	write := func(_ context.Context, t *engine.Task) error {
		note(fmt.Sprint(t.Vertex(), t.Index()))
		if t.Attempt() == 0 && t.Index() == 1 {
			return errors.New("boom")
		}
		// The first task's records are in a file, and the second's in the journal.
		return t.To("last").Write(t.Index(), fmt.Appendf(nil, "%s%d%*s", t.Vertex(), t.Index(), 5000*(1-t.Index()), ""))
	}
	g := engine.NewDAG("format 1")
	a := g.Vertex("a", engine.Deferred, write).Output("own", noted{"own", note}).Input("in", func(context.Context) ([][]byte, error) {
		note("initializer")
		return [][]byte{{0xff}, {}}, nil
	})
	b := g.Vertex("b", 1, write)
	g.Group("both", a, b).Output("shared", noted{"shared", note})
	end := g.Vertex("last", engine.Deferred, last, engine.ManagedBy(vm.PluginFunc(func(c *vm.Context) (vm.Manager, error) {
		return vm.Base{}, errors.Join(c.SetTasks(2), c.SetRouter("b", custom{edge.ScatterGather}), c.ScheduleAll())
	}))).Output("end", noted{"end", note})
	g.Connect(a, end, edge.ScatterGather)
	g.Connect(b, end, edge.Custom)
	return g
}

type custom struct{ edge.Kind }

type noted struct {
	name string
	note func(string)
}

func (noted) Setup(context.Context) error    { return nil }
func (n noted) Commit(context.Context) error { n.note("commit " + n.name); return nil }
func (n noted) Abort(context.Context) error  { n.note("abort " + n.name); return nil }

func (noted) Adopt(context.Context, string) error                      { return nil }
func (noted) RecoverTask(context.Context, engine.Winner) (bool, error) { return true, nil }

func copyOf(t *testing.T, name string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/"+name)))
	return dir
}

func resume(t *testing.T, dir string, options ...engine.Option) (status engine.Status, happened []string, err error) {
	var mu sync.Mutex
	note := func(what string) {
		mu.Lock()
		defer mu.Unlock()
		happened = append(happened, what)
	}
	run, err := format1DAG(note, func(ctx context.Context, t *engine.Task) error {
		for _, source := range []string{"a", "b"} {
			for record, err := range t.Read(ctx, source) {
				if err != nil {
					return err
				}
				note(fmt.Sprintf("last%d reads %s", t.Index(), bytes.TrimSpace(record.Data)))
			}
		}
		return nil
	}).Start(t.Context(), append(options, engine.WithHistory(open(t, dir), "version"), engine.WithTempDir(dir))...)
	require.NoError(t, err)
	err = run.Wait()
	return run.Status(), happened, err
}

func TestFormat1GoesOn(t *testing.T) {
	status, happened, err := resume(t, copyOf(t, "format1/unfinished"), engine.CommitPerVertex())
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"last0 reads a0", "last0 reads b0", "last1 reads a1", "commit end"}, happened)
	assert.Equal(t, model.Tally{Failed: 1, Killed: 4}, status.Attempts)
	assert.Equal(t, 2027, status.Vertices[0].Started.Year())
}

func TestFormat1KillIsHonoured(t *testing.T) {
	status, happened, err := resume(t, copyOf(t, "format1/killed"), engine.CommitPerVertex())
	assert.EqualError(t, err, `DAG "format 1" was killed: an earlier run ended so: enough`)
	var ended *engine.DAGError
	require.ErrorAs(t, err, &ended)
	assert.Equal(t, model.DAGKill, ended.Cause)
	assert.Equal(t, dag.StateKilled, status.State)
	assert.Empty(t, happened)
}

func TestFormat2GoesOn(t *testing.T) {
	_, happened, err := resume(t, copyOf(t, "format2/stopped"))
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"last0 reads a0", "last0 reads b0", "commit own", "commit shared", "commit end"}, happened)
}

// The task that has finished does not run again, since the journal's digests show that the files come out the same.
func TestFormat2KnowsItsFiles(t *testing.T) {
	dir := copyOf(t, "format2/stopped")
	data, _ := filepath.Glob(filepath.Join(dir, "fsmgen-*"))
	require.NoError(t, os.RemoveAll(data[0]))
	_, happened, err := resume(t, dir)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"a0", "b0", "last0 reads a0", "last0 reads b0", "commit own", "commit shared", "commit end"}, happened)
}
