package engine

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
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// writeAll writes a record such as "a0>1" to each partition, padded so that it needs a file.
func writeAll(to string) TaskFunc {
	return func(_ context.Context, t *Task) error {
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

func readAll(from string, into *readings) TaskFunc {
	return func(ctx context.Context, t *Task) error {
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

func inOrder(steps ...TaskFunc) TaskFunc {
	return func(ctx context.Context, t *Task) (err error) {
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
		inBubble(t, func(t *testing.T, g *DAG) {
			var read readings
			// The consumers have the slot before any producer asks for it.
			late := onStart(func(c *vm.Context) error { time.Sleep(time.Second); return c.ScheduleAll() })
			g.Connect(g.Vertex("a", 2, writeAll("b"), late), g.Vertex("b", 2, readAll("a", &read), ManagedBy(vm.ImmediateStart{})), router)
			temp := t.TempDir()
			r := start(t, g, WithSlots(1), WithTempDir(temp))
			synctest.Wait()
			assert.Equal(t, 1, r.Status().Vertices[1].Running)
			require.NoError(t, r.Wait())
			assert.Equal(t, want, read.of(2))
			assert.Empty(t, filesIn(t, temp, "*"))
		})
	}
}

func TestGroupIsReadAsOneInputAndAutoParallelismMergesIt(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var read readings
		both := g.Group("both", g.Vertex("a", 1, writeAll("c")), g.Vertex("b", 1, writeAll("c")))
		merging := vm.Shuffle{AutoParallelism: true, BytesPerTask: 5 * records.InlineLimit}
		g.Connect(both, g.Vertex("c", 4, readAll("both", &read), ManagedBy(merging)), edge.ScatterGather)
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
	inBubble(t, func(t *testing.T, g *DAG) {
		var read readings
		a := g.Vertex("a", Deferred, func(_ context.Context, t *Task) error { return t.To("b").Write(0, t.Splits("in")[0]) })
		a.Input("in", func(context.Context) ([][]byte, error) { return bytes.Fields([]byte("x y z")), nil })
		g.Connect(a, g.Vertex("b", Deferred, readAll("a", &read)), edge.OneToOne)
		g.Vertex("teller", 1, func(_ context.Context, t *Task) error { t.Tell("c", make([]byte, 5)); return nil })
		g.Vertex("c", Deferred, nothing, ManagedBy(vm.PluginFunc(func(c *vm.Context) (vm.Manager, error) { return counting{c: c}, nil })))
		vertices := succeed(t, g).Vertices
		assert.Equal(t, [][]string{{"x"}, {"y"}, {"z"}}, read.of(3))
		assert.Equal(t, []int{3, 3, 5}, []int{vertices[0].Succeeded, vertices[1].Succeeded, vertices[3].Succeeded})
	})
}

func TestOneToOneSizesThatDifferOnlyAsTheDAGRunsFailIt(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		a := g.Vertex("a", Deferred, nothing).Input("in", func(context.Context) ([][]byte, error) { return make([][]byte, 3), nil })
		g.Connect(a, g.Vertex("b", 2, nothing, ManagedBy(vm.ImmediateStart{})), edge.OneToOne)
		assert.ErrorContains(t, g.Run(t.Context()), `the one-to-one edge from "a" to "b" joins 3 tasks to 2`)
	})
}

func TestLostOrDamagedDataIsMadeAgainEvenIfTheReaderDropsTheError(t *testing.T) {
	for _, spoil := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 100) }} {
		inBubble(t, func(t *testing.T, g *DAG) {
			var read readings
			temp := t.TempDir()
			g.Connect(g.Vertex("a", 2, writeAll("b")), g.Vertex("b", 1, func(ctx context.Context, task *Task) error {
				if task.Attempt() == 0 {
					assert.NoError(t, spoil(filesIn(t, temp, "*", "v0-t1-*")[0]))
				}
				_ = readAll("a", &read)(ctx, task)
				return nil
			}, ManagedBy(vm.InputReady{}), MaxFailures(1)), edge.Broadcast)
			status := succeed(t, g, WithTempDir(temp), WithSlots(1))
			assert.Equal(t, [][]string{{"a0>0", "a1>0"}}, read.of(1))
			assert.Equal(t, model.Tally{Failed: 1}, status.Vertices[0].Attempts)
		})
	}
}

func TestDataIsReleasedOnceReadAndMadeAgainForFreeIfNeeded(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var read readings
		temp := t.TempDir()
		a, b := g.Vertex("a", 3, writeAll("b"), MaxFailures(1), MaxAttempts(1)), g.Vertex("b", 1, inOrder(readAll("a", &read), writeAll("c")))
		g.Connect(a, b, edge.ScatterGather)
		g.Connect(b, g.Vertex("c", 1, func(ctx context.Context, task *Task) error {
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
		assert.Equal(t, model.Tally{Killed: 3}, succeed(t, g, WithTempDir(temp), WithSlots(1)).Vertices[0].Attempts)
		assert.Equal(t, [][]string{{"a0>0", "a1>0", "a2>0"}}, read.of(1))
	})
}

func TestToleratedFailureLeavesItsDataOut(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var read readings
		g.Connect(g.Vertex("a", 4, inOrder(writeAll("b"), func(_ context.Context, t *Task) error {
			if t.Index() == 1 {
				return Fatal(errBoom)
			}
			return nil
		}), Tolerate(25)), g.Vertex("b", 1, readAll("a", &read)), edge.ScatterGather)
		assert.Equal(t, []string{`vertex "a" goes on without task 1: attempt 0: boom`}, succeed(t, g).Diagnostics)
		assert.Equal(t, [][]string{{"a0>0", "a2>0", "a3>0"}}, read.of(1))
	})
}

func TestWrongNamesAndRoutersFailAtOnceAndSayWhy(t *testing.T) {
	for want, c := range map[string]struct {
		work   TaskFunc
		router edge.Router
	}{
		`task 0: attempt 0: the vertex has no edge for records to "x"`:                                    {work: writeAll("x")},
		`task 0: attempt 0: the vertex has no edge for records from "x"`:                                  {work: readAll("x", nil)},
		`attempt 0: the vertex has no input "x"; then: panic`:                                             {work: func(_ context.Context, t *Task) error { _ = t.Splits("x")[0]; return nil }},
		`attempt 0: the vertex has no output "x"`:                                                         {work: func(_ context.Context, t *Task) error { _, _ = t.Create("x", "f"); return nil }},
		`attempt 0: there is no vertex "x" to tell`:                                                       {work: func(_ context.Context, t *Task) error { t.Tell("x", nil); return nil }},
		`the record given to Lost did not come from Read`:                                                 {work: func(_ context.Context, t *Task) error { return t.Lost(Record{}, nil) }},
		`the edge to "b" has partitions 0 to 0, not 1`:                                                    {work: func(_ context.Context, t *Task) error { return t.To("b").Write(1, nil) }},
		`router of the edge from "a" to "b": it names the source tasks {First:-1 End:0}, and there are 1`: {work: nothing, router: reversed{edge.Broadcast}},
	} {
		inBubble(t, func(t *testing.T, g *DAG) {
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
	Launcher
	Link
}

func (w wire) Launch(ctx context.Context, spec Spec, link Link) (Result, error) {
	result, err := w.Launcher.Launch(ctx, overJSON(spec), wire{Link: link})
	return overJSON(result), err
}

func (w wire) Fetch(ctx context.Context, f Fetch) (Batch, error) {
	batch, err := w.Link.Fetch(ctx, overJSON(f))
	return overJSON(batch), err
}

func TestLauncherMessagesSurviveSerialising(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var read readings
		small := g.Vertex("small", Deferred, func(_ context.Context, t *Task) error { return t.To("b").Write(0, t.Splits("in")[0]) })
		small.Input("in", func(context.Context) ([][]byte, error) { return [][]byte{[]byte("\xff")}, nil })
		out := filepath.Join(t.TempDir(), "out")
		g.Connect(g.Group("both", g.Vertex("a", 1, writeAll("b")), small), g.Vertex("b", 1, inOrder(func(ctx context.Context, t *Task) error {
			for record, err := range t.Read(ctx, "a") {
				if err == nil && t.Attempt() == 0 {
					return t.Lost(record, errBoom)
				}
			}
			return t.AwaitCommit(ctx)
		}, readAll("both", &read), createFile)).Output("o", Directory(out)), edge.ScatterGather)
		assert.Equal(t, model.Tally{Failed: 1, Killed: 1}, succeed(t, g, WithLauncher(wire{Launcher: Local(g)})).Attempts)
		assert.Equal(t, [][]string{{"a0>0", "\xff"}}, read.of(1))
		assert.FileExists(t, filepath.Join(out, "b", "0"))
	})
}

type launcherFunc func() (Result, error)

func (f launcherFunc) Launch(context.Context, Spec, Link) (Result, error) { return f() }

func TestLauncherThatFailsOrTalksNonsenseFailsTheAttempt(t *testing.T) {
	for want, launch := range map[string]launcherFunc{
		"boom":                      func() (Result, error) { return Result{}, errBoom },
		"does not fit the DAG":      func() (Result, error) { return Result{Messages: []model.Message{{Kind: model.Data, To: "v"}}}, nil },
		"which it cannot have read": func() (Result, error) { return Result{Fault: &Fault{Lost: &model.AttemptID{}}}, nil },
	} {
		inBubble(t, func(t *testing.T, g *DAG) {
			g.Vertex("v", 1, nothing)
			err := g.Run(t.Context(), WithLauncher(launch))
			assert.ErrorContains(t, err, "after 4 attempts")
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestAllThatIsMissingIsMadeAgainAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		temp := t.TempDir()
		g.Connect(g.Vertex("a", 20, writeAll("b")), g.Vertex("b", 1, inOrder(func(_ context.Context, task *Task) error {
			if task.Attempt() > 0 {
				return nil
			}
			return os.RemoveAll(filesIn(t, temp, "*")[0])
		}, readAll("a", nil)), ManagedBy(vm.InputReady{}), MaxAttempts(2)), edge.Broadcast)
		assert.Equal(t, model.Tally{Failed: 1, Killed: 19}, succeed(t, g, WithTempDir(temp)).Vertices[0].Attempts)
	})
}

func TestVerticesThatShrinkAlikeGetTheSamePartitions(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var first, second readings
		a := g.Vertex("a", 1, inOrder(writeAll("b"), writeAll("c")))
		b := g.Vertex("b", 9, readAll("a", &first), ManagedBy(vm.Shuffle{AutoParallelism: true, MinTasks: 2}))
		c := g.Vertex("c", Deferred, readAll("a", &second))
		g.Connect(a, b, edge.ScatterGather)
		g.Connect(a, c, edge.ScatterGather)
		g.Connect(b, c, edge.OneToOne)
		assert.Equal(t, 3, succeed(t, g).Vertices[2].Tasks)
		assert.Equal(t, first.of(3), second.of(3))
	})
}

func TestEmptyInputLeavesATaskForTheSourcesAndNoTasksIsNoted(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var read readings
		a := g.Vertex("a", 1, inOrder(writeAll("b"), writeAll("none")))
		g.Connect(a, g.Vertex("b", Deferred, readAll("a", &read)).Input("in", func(context.Context) ([][]byte, error) { return nil, nil }), edge.ScatterGather)
		g.Connect(a, g.Vertex("none", 0, nothing), edge.ScatterGather)
		assert.Equal(t, []string{`vertex "none" has no tasks to read the records of "a"`}, succeed(t, g).Diagnostics)
		assert.Equal(t, [][]string{{"a0>0"}}, read.of(1))
	})
}

func TestReadsOnTwoGoroutinesDoNotWaitForEachOther(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		fastWasRead := make(chan struct{})
		slow := g.Vertex("slow", 1, func(context.Context, *Task) error { <-fastWasRead; return nil })
		g.Connect(g.Group("both", slow, g.Vertex("fast", 1, func(ctx context.Context, _ *Task) error { return sleep(ctx, time.Minute) })),
			g.Vertex("c", 1, func(ctx context.Context, t *Task) error {
				go func() {
					time.Sleep(time.Second)
					_ = readAll("fast", nil)(ctx, t) // The task keeps an error.
					close(fastWasRead)
				}()
				return readAll("slow", nil)(ctx, t)
			}, ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
		assert.Zero(t, succeed(t, g, WithSlots(3)).Attempts)
	})
}
