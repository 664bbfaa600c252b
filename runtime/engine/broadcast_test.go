package engine_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

func takes(d time.Duration) engine.TaskFunc {
	return func(ctx context.Context, _ *engine.Task) error { return enginetest.Sleep(ctx, d) }
}

// notBefore fails a task that runs before so much time has passed from now.
func notBefore(d time.Duration) engine.TaskFunc {
	earliest := time.Now().Add(d)
	return func(context.Context, *engine.Task) error {
		if time.Now().Before(earliest) {
			return engine.Fatal(fmt.Errorf("it runs %v early", time.Until(earliest)))
		}
		return nil
	}
}

// readOnce works as a sync.Once does, on a channel so that a bubble can tell that it blocks.
func readOnce(from string) engine.TaskFunc {
	lock, done := make(chan struct{}, 1), false
	return func(ctx context.Context, t *engine.Task) error {
		lock <- struct{}{}
		defer func() { <-lock }()
		if done {
			return nil
		}
		done = true
		return readAll(from, nil)(ctx, t)
	}
}

func TestReadersThatShareALockFinish(t *testing.T) {
	for _, options := range [][]engine.VertexOption{nil, {engine.ManagedBy(vm.ImmediateStart{})}} {
		for slots := 1; slots <= 5; slots++ {
			inBubble(t, func(t *testing.T, g *engine.DAG) {
				// The readers have every slot before the source asks for one.
				late := onStart(func(c *vm.Context) error { time.Sleep(time.Second); return c.ScheduleAll() })
				a := g.Vertex("a", 3, inOrder(takes(time.Second), writeAll("b"), writeAll("c")), late)
				g.Connect(a, g.Vertex("b", 8, readOnce("a"), options...), edge.Broadcast)
				g.Connect(a, g.Vertex("c", 8, readOnce("a"), options...), edge.Broadcast)
				succeed(t, g, engine.WithSlots(slots))
			})
		}
	}
}

// whenTold schedules its vertex at the first message.
type whenTold struct {
	vm.Base
	c *vm.Context
}

func (whenTold) NewManager(c *vm.Context) (vm.Manager, error) { return whenTold{c: c}, nil }
func (m whenTold) MessageReceived(string, int, []byte) error  { return m.c.ScheduleAll() }

func TestReservedSlotIsLentWhenNothingElseCanMove(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		a := g.Vertex("a", 1, writeAll("reader"), engine.ManagedBy(whenTold{}))
		g.Connect(a, g.Vertex("reader", 1, readAll("a", nil), engine.ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
		late := onStart(func(c *vm.Context) error { time.Sleep(time.Second); return c.ScheduleAll() })
		g.Connect(a, g.Vertex("teller", 1, func(_ context.Context, t *engine.Task) error { t.Tell("a", nil); return nil }, late), edge.Broadcast)
		succeed(t, g, engine.WithSlots(1))
	})
}

func TestVertexWaitsForItsBroadcastSourcesWithoutReading(t *testing.T) {
	for name, add := range map[string]func(g *engine.DAG, link *engine.Vertex){
		"alone": func(*engine.DAG, *engine.Vertex) {},
		"with an input": func(_ *engine.DAG, link *engine.Vertex) {
			link.Input("in", func(context.Context) ([][]byte, error) { return nil, nil })
		},
		"with a shuffle": func(g *engine.DAG, link *engine.Vertex) {
			g.Connect(g.Vertex("other", 1, nothing), link, edge.ScatterGather)
		},
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			link := g.Vertex("link", 1, notBefore(time.Hour))
			g.Connect(g.Vertex("compile", 2, takes(time.Hour)), link, edge.Broadcast)
			add(g, link)
			r := start(t, g, engine.WithSlots(4))
			synctest.Wait()
			assert.Equal(t, []string{`vertex "compile" to succeed`}, r.Status().Vertices[0].WaitingFor, name)
			assert.NoError(t, r.Wait(), name)
		})
	}
}

func TestAfterHoldsBackTasksAndInitializersUnderAnyManager(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		check := notBefore(time.Hour)
		first, empty := g.Vertex("first", 2, takes(time.Hour)), g.Vertex("empty", 0, nothing)
		g.Connect(first, empty, edge.After)
		g.Connect(empty, g.Vertex("eager", 2, check, engine.ManagedBy(vm.ImmediateStart{})), edge.After)
		g.Connect(first, g.Vertex("listing", engine.Deferred, check).Input("in", func(ctx context.Context) ([][]byte, error) {
			return make([][]byte, 3), check(ctx, nil)
		}), edge.After)
		assert.Equal(t, 3, succeed(t, g, engine.WithSlots(8)).Vertices[3].Succeeded)
	})
}

func TestAfterCarriesNoRecords(t *testing.T) {
	for want, work := range map[string][2]engine.TaskFunc{
		`the vertex has no edge for records to "b"`:   {writeAll("b"), nothing},
		`the vertex has no edge for records from "a"`: {nothing, readAll("a", nil)},
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			g.Connect(g.Vertex("a", 1, work[0]), g.Vertex("b", 1, work[1]), edge.After)
			assert.ErrorContains(t, g.Run(t.Context()), want)
		})
	}
}

// joined is a Shared of the text of all records from a. It calls before at the start of each build.
func joined(before func(build int32) error) (*engine.Shared[string], *atomic.Int32) {
	builds := new(atomic.Int32)
	return engine.NewShared("a", func(_ context.Context, records iter.Seq2[engine.Record, error]) (text string, err error) {
		if err := before(builds.Add(1)); err != nil {
			return "", err
		}
		for record, err := range records {
			if err != nil {
				break // Get must notice all the same.
			}
			text += string(record.Data)
		}
		return text, nil
	}), builds
}

func get(shared *engine.Shared[string], into *readings) engine.TaskFunc {
	return func(ctx context.Context, t *engine.Task) error {
		text, err := shared.Get(ctx, t)
		into.Store(t.Index(), []string{text})
		return err
	}
}

func TestSharedValueIsBuiltOnceInEachRun(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var got readings
		input := "x"
		shared, builds := joined(func(int32) error { return enginetest.Sleep(t.Context(), time.Second) })
		a := g.Vertex("a", 2, func(_ context.Context, t *engine.Task) error {
			return t.To("b").Write(0, fmt.Append(nil, input, t.Index()))
		})
		g.Connect(a, g.Vertex("b", 3, get(shared, &got), engine.ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
		for run, text := range []string{"x", "y"} {
			input = text
			succeed(t, g, engine.WithSlots(2))
			want := []string{text + "0" + text + "1"}
			assert.Equal(t, [][]string{want, want, want}, got.of(3))
			assert.EqualValues(t, run+1, builds.Load())
		}
	})
}

func TestSharedValueKeepsNoFailureAndItsWaitersStayAlive(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var got readings
		var builder atomic.Pointer[engine.Task]
		shared, builds := joined(func(build int32) error {
			switch build {
			case 1:
				return errBoom
			case 2:
				panic(errBoom)
			}
			for range 60 {
				time.Sleep(time.Second)
				builder.Load().Progress(0)
			}
			return nil
		})
		a := g.Vertex("a", 1, func(_ context.Context, t *engine.Task) error { return t.To("b").Write(0, []byte("x")) })
		g.Connect(a, g.Vertex("b", 2, inOrder(func(ctx context.Context, t *engine.Task) error {
			if t.Index() == 1 {
				return enginetest.Sleep(ctx, 2*time.Second)
			}
			builder.Store(t)
			return nil
		}, get(shared, &got)), engine.HeartbeatTimeout(10*time.Second)), edge.Broadcast)
		assert.Equal(t, 2, succeed(t, g, engine.WithSlots(2)).Attempts.Failed)
		assert.Equal(t, [][]string{{"x"}, {"x"}}, got.of(2))
		assert.EqualValues(t, 3, builds.Load())
	})
}

func TestSharedValueFollowsASourceThatWritesOtherRecords(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var got readings
		shared, builds := joined(func(int32) error { return nil })
		a := g.Vertex("a", 1, writeAttemptTo("b"))
		g.Connect(a, g.Vertex("b", 2, inOrder(loseOnce, get(shared, &got))), edge.Broadcast)
		require.NoError(t, g.Run(t.Context(), engine.WithSlots(2)))
		assert.Equal(t, [][]string{{"1"}, {"1"}}, got.of(2))
		assert.EqualValues(t, 2, builds.Load())
	})
}

func TestSharedValueIsNotBuiltFromPartOfTheRecords(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var got readings
		temp := t.TempDir()
		shared, _ := joined(func(build int32) error {
			if build > 1 {
				return nil
			}
			return os.Remove(filesIn(t, temp, "*", "v0-t1-*")[0])
		})
		g.Connect(g.Vertex("a", 2, writeAll("b")), g.Vertex("b", 2, get(shared, &got)), edge.Broadcast)
		succeed(t, g, engine.WithSlots(2), engine.WithTempDir(temp))
		for _, texts := range got.of(2) {
			assert.Equal(t, []string{"a0>0", "a1>0"}, strings.Fields(texts[0]))
		}
	})
}

func TestSharedValueIsBuiltByAnotherIfItsBuilderHangs(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var got readings
		stuck := make(chan struct{})
		defer close(stuck)
		shared, _ := joined(func(build int32) error {
			if build == 1 {
				<-stuck
			}
			return nil
		})
		g.Connect(g.Vertex("a", 1, writeAttemptTo("b")), g.Vertex("b", 2, get(shared, &got), engine.HeartbeatTimeout(time.Minute)), edge.Broadcast)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		assert.NoError(t, g.Run(ctx, engine.WithSlots(2)))
	})
}

func TestReservedSlotsAreLentToVerticesThatShareNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Connect(g.Vertex("slow", 1, takes(time.Hour)), g.Vertex("readers", 4, readAll("slow", nil), engine.ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
		g.Connect(g.Vertex("first", 1, takes(time.Minute)), g.Vertex("second", 3, takes(50*time.Minute)), edge.ScatterGather)
		began := time.Now()
		succeed(t, g, engine.WithSlots(4))
		assert.Equal(t, time.Hour, time.Since(began))
	})
}
