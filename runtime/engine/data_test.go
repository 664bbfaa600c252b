package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// writeAll writes a record such as "a0>1" to each partition, padded so that it needs a file.
func writeAll(to string) engine.TaskFunc {
	return func(_ context.Context, t *engine.Task) error {
		for p := range t.To(to).Partitions() {
			record := fmt.Appendf(nil, "%s%d>%d%*s", t.Vertex(), t.Index(), p, records.InlineLimit, "")
			if err := t.To(to).Write(p, record); err != nil {
				return err
			}
		}
		return nil
	}
}

// readings holds what each task has read.
type readings struct{ sync.Map }

func (r *readings) of(tasks int) (all [][]string) {
	for task := range tasks {
		value, _ := r.Load(task)
		read, _ := value.([]string)
		all = append(all, read)
	}
	return all
}

func readAll(from string, into *readings) engine.TaskFunc {
	return func(ctx context.Context, t *engine.Task) error {
		var read []string
		for record, err := range t.Read(ctx, from) {
			if err != nil {
				return err
			}
			read = append(read, string(bytes.TrimSpace(record.Data)))
		}
		if into != nil {
			into.Store(t.Index(), read)
		}
		return nil
	}
}

func inOrder(steps ...engine.TaskFunc) engine.TaskFunc {
	return func(ctx context.Context, t *engine.Task) (err error) {
		for i := 0; err == nil && i < len(steps); i++ {
			err = steps[i](ctx, t)
		}
		return err
	}
}

func filesIn(t *testing.T, pattern ...string) []string {
	files, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(t, err)
	return files
}

// reversed takes the last source task to the first target task.
type reversed struct{ edge.Kind }

func (reversed) Sources(s edge.Shape, target int) edge.Range {
	return edge.Range{First: s.Sources - target - 1, End: s.Sources - target}
}

func TestEdgesRouteEvenToEagerConsumersWithOneSlot(t *testing.T) {
	for router, want := range map[edge.Router][][]string{
		edge.OneToOne:            {{"a0>0"}, {"a1>0"}},
		edge.Broadcast:           {{"a0>0", "a1>0"}, {"a0>0", "a1>0"}},
		edge.ScatterGather:       {{"a0>0", "a1>0"}, {"a0>1", "a1>1"}},
		reversed{edge.Broadcast}: {{"a1>0"}, {"a0>0"}},
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			var read readings
			// The consumers have the slot before any producer asks for it.
			late := onStart(func(c *vm.Context) error { time.Sleep(time.Second); return c.ScheduleAll() })
			g.Connect(g.Vertex("a", 2, writeAll("b"), late), g.Vertex("b", 2, readAll("a", &read), engine.ManagedBy(vm.ImmediateStart{})), router)
			temp := t.TempDir()
			r := start(t, g, engine.WithSlots(1), engine.WithTempDir(temp))
			synctest.Wait()
			assert.Equal(t, 1, r.Status().Vertices[1].Running)
			require.NoError(t, r.Wait())
			assert.Equal(t, want, read.of(2))
			assert.Empty(t, filesIn(t, temp, "*"))
		})
	}
}

func TestGroupIsReadAsOneInputAndAutoParallelismMergesIt(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var read readings
		both := g.Group("both", g.Vertex("a", 1, writeAll("c")), g.Vertex("b", 1, writeAll("c")))
		merging := vm.Shuffle{AutoParallelism: true, BytesPerTask: 5 * records.InlineLimit}
		g.Connect(both, g.Vertex("c", 4, readAll("both", &read), engine.ManagedBy(merging)), edge.ScatterGather)
		assert.Equal(t, 2, succeed(t, g).Vertices[2].Tasks)
		assert.Equal(t, [][]string{{"a0>0", "a0>1", "b0>0", "b0>1"}, {"a0>2", "a0>3", "b0>2", "b0>3"}}, read.of(2))
	})
}

type counting struct {
	vm.Base
	c *vm.Context
}

func (m counting) MessageReceived(_ string, _ int, payload []byte) error {
	return m.c.SetTasks(len(payload))
}
func (m counting) Started() error { return m.c.ScheduleAll() }

func TestCountsComeFromAnInitializerAOneToOneSourceAndAPlugin(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var read readings
		a := g.Vertex("a", engine.Deferred, func(_ context.Context, t *engine.Task) error { return t.To("b").Write(0, t.Splits("in")[0]) })
		a.Input("in", func(context.Context) ([][]byte, error) { return bytes.Fields([]byte("x y z")), nil })
		g.Connect(a, g.Vertex("b", engine.Deferred, readAll("a", &read)), edge.OneToOne)
		g.Vertex("teller", 1, func(_ context.Context, t *engine.Task) error { t.Tell("c", make([]byte, 5)); return nil })
		g.Vertex("c", engine.Deferred, nothing, engine.ManagedBy(vm.PluginFunc(func(c *vm.Context) (vm.Manager, error) { return counting{c: c}, nil })))
		vertices := succeed(t, g).Vertices
		assert.Equal(t, [][]string{{"x"}, {"y"}, {"z"}}, read.of(3))
		assert.Equal(t, []int{3, 3, 5}, []int{vertices[0].Succeeded, vertices[1].Succeeded, vertices[3].Succeeded})
	})
}

func TestOneToOneSizesThatDifferOnlyAsTheDAGRunsFailIt(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		a := g.Vertex("a", engine.Deferred, nothing).Input("in", func(context.Context) ([][]byte, error) { return make([][]byte, 3), nil })
		g.Connect(a, g.Vertex("b", 2, nothing, engine.ManagedBy(vm.ImmediateStart{})), edge.OneToOne)
		assert.ErrorContains(t, g.Run(t.Context()), `the one-to-one edge from "a" to "b" joins 3 tasks to 2`)
	})
}

func TestLostOrDamagedDataIsMadeAgainEvenIfTheReaderDropsTheError(t *testing.T) {
	for _, spoil := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 100) }} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			var read readings
			temp := t.TempDir()
			g.Connect(g.Vertex("a", 2, writeAll("b")), g.Vertex("b", 1, func(ctx context.Context, task *engine.Task) error {
				if task.Attempt() == 0 {
					assert.NoError(t, spoil(filesIn(t, temp, "*", "v0-t1-*")[0]))
				}
				_ = readAll("a", &read)(ctx, task)
				return nil
			}, engine.ManagedBy(vm.InputReady{}), engine.MaxFailures(1)), edge.Broadcast)
			status := succeed(t, g, engine.WithTempDir(temp), engine.WithSlots(1))
			assert.Equal(t, [][]string{{"a0>0", "a1>0"}}, read.of(1))
			assert.Equal(t, model.Tally{Failed: 1}, status.Vertices[0].Attempts)
		})
	}
}

func TestDataIsReleasedOnceReadAndMadeAgainForFreeIfNeeded(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var read readings
		temp := t.TempDir()
		a, b := g.Vertex("a", 3, writeAll("b"), engine.MaxFailures(1), engine.MaxAttempts(1)), g.Vertex("b", 1, inOrder(readAll("a", &read), writeAll("c")))
		g.Connect(a, b, edge.ScatterGather)
		g.Connect(b, g.Vertex("c", 1, func(ctx context.Context, task *engine.Task) error {
			time.Sleep(time.Second)
			for record, err := range task.Read(ctx, "b") {
				if err == nil && task.Attempt() == 0 {
					assert.Len(t, filesIn(t, temp, "*", "*"), 1, "only b's is left")
					read.Clear()
					return task.Lost(record, errBoom)
				}
			}
			return nil
		}), edge.ScatterGather)
		assert.Equal(t, model.Tally{Killed: 3}, succeed(t, g, engine.WithTempDir(temp), engine.WithSlots(1)).Vertices[0].Attempts)
		assert.Equal(t, [][]string{{"a0>0", "a1>0", "a2>0"}}, read.of(1))
	})
}

func TestToleratedFailureLeavesItsDataOut(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var read readings
		g.Connect(g.Vertex("a", 4, inOrder(writeAll("b"), func(_ context.Context, t *engine.Task) error {
			if t.Index() == 1 {
				return engine.Fatal(errBoom)
			}
			return nil
		}), engine.Tolerate(25)), g.Vertex("b", 1, readAll("a", &read)), edge.ScatterGather)
		assert.Equal(t, []string{`vertex "a" goes on without task 1: attempt 0: boom`}, succeed(t, g).Diagnostics)
		assert.Equal(t, [][]string{{"a0>0", "a2>0", "a3>0"}}, read.of(1))
	})
}

func TestWrongNamesAndRoutersFailAtOnceAndSayWhy(t *testing.T) {
	for want, c := range map[string]struct {
		work   engine.TaskFunc
		router edge.Router
	}{
		`task 0: attempt 0: the vertex has no edge for records to "x"`:                                    {work: writeAll("x")},
		`task 0: attempt 0: the vertex has no edge for records from "x"`:                                  {work: readAll("x", nil)},
		`attempt 0: the vertex has no input "x"; then: panic`:                                             {work: func(_ context.Context, t *engine.Task) error { _ = t.Splits("x")[0]; return nil }},
		`attempt 0: the vertex has no output "x"`:                                                         {work: func(_ context.Context, t *engine.Task) error { _, _ = t.Create("x", "f"); return nil }},
		`attempt 0: there is no vertex "x" to tell`:                                                       {work: func(_ context.Context, t *engine.Task) error { t.Tell("x", nil); return nil }},
		`the record given to Lost did not come from Read`:                                                 {work: func(_ context.Context, t *engine.Task) error { return t.Lost(engine.Record{}, nil) }},
		`the edge to "b" has partitions 0 to 0, not 1`:                                                    {work: func(_ context.Context, t *engine.Task) error { return t.To("b").Write(1, nil) }},
		`router of the edge from "a" to "b": it names the source tasks {First:-1 End:0}, and there are 1`: {work: nothing, router: reversed{edge.Broadcast}},
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			if c.router == nil {
				c.router = edge.Broadcast
			}
			g.Connect(g.Vertex("a", 1, c.work), g.Vertex("b", 2, readAll("a", nil)), c.router)
			assert.ErrorContains(t, g.Run(t.Context()), want)
		})
	}
}

// wire is a launcher and link that pass everything through JSON.
type wire struct {
	engine.Launcher
	engine.Link
}

func (w wire) Launch(ctx context.Context, spec engine.Spec, link engine.Link) (engine.Result, error) {
	result, err := w.Launcher.Launch(ctx, overJSON(spec), wire{Link: link})
	return overJSON(result), err
}

func (w wire) Fetch(ctx context.Context, f engine.Fetch) (engine.Batch, error) {
	batch, err := w.Link.Fetch(ctx, overJSON(f))
	return overJSON(batch), err
}

func TestLauncherMessagesSurviveSerialising(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var read readings
		small := g.Vertex("small", engine.Deferred, func(_ context.Context, t *engine.Task) error { return t.To("b").Write(0, t.Splits("in")[0]) })
		small.Input("in", func(context.Context) ([][]byte, error) { return [][]byte{[]byte("\xff")}, nil })
		out := filepath.Join(t.TempDir(), "out")
		g.Connect(g.Group("both", g.Vertex("a", 1, writeAll("b")), small), g.Vertex("b", 1, inOrder(func(ctx context.Context, t *engine.Task) error {
			for record, err := range t.Read(ctx, "a") {
				if err == nil && t.Attempt() == 0 {
					return t.Lost(record, errBoom)
				}
			}
			return t.AwaitCommit(ctx)
		}, readAll("both", &read), createFile)).Output("o", engine.Directory(out)), edge.ScatterGather)
		assert.Equal(t, model.Tally{Failed: 1, Killed: 1}, succeed(t, g, engine.WithLauncher(wire{Launcher: engine.Local(g)})).Attempts)
		assert.Equal(t, [][]string{{"a0>0", "\xff"}}, read.of(1))
		assert.FileExists(t, filepath.Join(out, "b", "0"))
	})
}

type launcherFunc func() (engine.Result, error)

func (f launcherFunc) Launch(context.Context, engine.Spec, engine.Link) (engine.Result, error) {
	return f()
}

func TestLauncherThatFailsOrTalksNonsenseFailsTheAttempt(t *testing.T) {
	for want, launch := range map[string]launcherFunc{
		"boom": func() (engine.Result, error) { return engine.Result{}, errBoom },
		"does not fit the DAG": func() (engine.Result, error) {
			return engine.Result{Messages: []model.Message{{Kind: model.Data, To: "v"}}}, nil
		},
		"which it cannot have read": func() (engine.Result, error) {
			return engine.Result{Fault: &engine.Fault{Lost: &model.AttemptID{}}}, nil
		},
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			g.Vertex("v", 1, nothing)
			err := g.Run(t.Context(), engine.WithLauncher(launch))
			assert.ErrorContains(t, err, "after 4 attempts")
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestAllThatIsMissingIsMadeAgainAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		temp := t.TempDir()
		g.Connect(g.Vertex("a", 20, writeAll("b")), g.Vertex("b", 1, inOrder(func(_ context.Context, task *engine.Task) error {
			if task.Attempt() > 0 {
				return nil
			}
			return os.RemoveAll(filesIn(t, temp, "*")[0])
		}, readAll("a", nil)), engine.ManagedBy(vm.InputReady{}), engine.MaxAttempts(2)), edge.Broadcast)
		assert.Equal(t, model.Tally{Failed: 1, Killed: 19}, succeed(t, g, engine.WithTempDir(temp)).Vertices[0].Attempts)
	})
}

func TestVerticesThatShrinkAlikeGetTheSamePartitions(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var first, second readings
		a := g.Vertex("a", 1, inOrder(writeAll("b"), writeAll("c")))
		b := g.Vertex("b", 9, readAll("a", &first), engine.ManagedBy(vm.Shuffle{AutoParallelism: true, MinTasks: 2}))
		c := g.Vertex("c", engine.Deferred, readAll("a", &second))
		g.Connect(a, b, edge.ScatterGather)
		g.Connect(a, c, edge.ScatterGather)
		g.Connect(b, c, edge.OneToOne)
		assert.Equal(t, 3, succeed(t, g).Vertices[2].Tasks)
		assert.Equal(t, first.of(3), second.of(3))
	})
}

func TestEmptyInputLeavesATaskForTheSourcesAndNoTasksIsNoted(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var read readings
		a := g.Vertex("a", 1, inOrder(writeAll("b"), writeAll("none")))
		g.Connect(a, g.Vertex("b", engine.Deferred, readAll("a", &read)).Input("in", func(context.Context) ([][]byte, error) { return nil, nil }), edge.ScatterGather)
		g.Connect(a, g.Vertex("none", 0, nothing), edge.ScatterGather)
		assert.Equal(t, []string{`vertex "none" has no tasks to read the records of "a"`}, succeed(t, g).Diagnostics)
		assert.Equal(t, [][]string{{"a0>0"}}, read.of(1))
	})
}

func TestReadsOnTwoGoroutinesDoNotWaitForEachOther(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		fastWasRead := make(chan struct{})
		slow := g.Vertex("slow", 1, func(context.Context, *engine.Task) error { <-fastWasRead; return nil })
		g.Connect(g.Group("both", slow, g.Vertex("fast", 1, func(ctx context.Context, _ *engine.Task) error { return enginetest.Sleep(ctx, time.Minute) })),
			g.Vertex("c", 1, func(ctx context.Context, t *engine.Task) error {
				go func() {
					time.Sleep(time.Second)
					_ = readAll("fast", nil)(ctx, t) // The task keeps an error.
					close(fastWasRead)
				}()
				return readAll("slow", nil)(ctx, t)
			}, engine.ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
		assert.Zero(t, succeed(t, g, engine.WithSlots(3)).Attempts)
	})
}
