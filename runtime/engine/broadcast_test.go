package engine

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
	"github.com/fsmgen/fsmgen/runtime/vm"
)

func takes(d time.Duration) TaskFunc {
	return func(ctx context.Context, _ *Task) error { return sleep(ctx, d) }
}

// notBefore fails a task that runs before so much time has passed from now.
func notBefore(d time.Duration) TaskFunc {
	earliest := time.Now().Add(d)
	return func(context.Context, *Task) error {
		if time.Now().Before(earliest) {
			return Fatal(fmt.Errorf("it runs %v early", time.Until(earliest)))
		}
		return nil
	}
}

// readOnce works as a sync.Once does, on a channel so that a bubble can tell that it blocks.
func readOnce(from string) TaskFunc {
	lock, done := make(chan struct{}, 1), false
	return func(ctx context.Context, t *Task) error {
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
	for _, options := range [][]VertexOption{nil, {ManagedBy(vm.ImmediateStart{})}} {
		for slots := 1; slots <= 5; slots++ {
			inBubble(t, func(t *testing.T, g *DAG) {
				// The readers have every slot before the source asks for one.
				late := onStart(func(c *vm.Context) error { time.Sleep(time.Second); return c.ScheduleAll() })
				a := g.Vertex("a", 3, inOrder(takes(time.Second), writeAll("b"), writeAll("c")), late)
				g.Connect(a, g.Vertex("b", 8, readOnce("a"), options...), edge.Broadcast)
				g.Connect(a, g.Vertex("c", 8, readOnce("a"), options...), edge.Broadcast)
				succeed(t, g, WithSlots(slots))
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
	inBubble(t, func(t *testing.T, g *DAG) {
		a := g.Vertex("a", 1, writeAll("reader"), ManagedBy(whenTold{}))
		g.Connect(a, g.Vertex("reader", 1, readAll("a", nil), ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
		late := onStart(func(c *vm.Context) error { time.Sleep(time.Second); return c.ScheduleAll() })
		g.Connect(a, g.Vertex("teller", 1, func(_ context.Context, t *Task) error { t.Tell("a", nil); return nil }, late), edge.Broadcast)
		succeed(t, g, WithSlots(1))
	})
}

func TestVertexWaitsForItsBroadcastSourcesWithoutReading(t *testing.T) {
	for name, add := range map[string]func(g *DAG, link *Vertex){
		"alone": func(*DAG, *Vertex) {},
		"with an input": func(_ *DAG, link *Vertex) {
			link.Input("in", func(context.Context) ([][]byte, error) { return nil, nil })
		},
		"with a shuffle": func(g *DAG, link *Vertex) {
			g.Connect(g.Vertex("other", 1, nothing), link, edge.ScatterGather)
		},
	} {
		inBubble(t, func(t *testing.T, g *DAG) {
			link := g.Vertex("link", 1, notBefore(time.Hour))
			g.Connect(g.Vertex("compile", 2, takes(time.Hour)), link, edge.Broadcast)
			add(g, link)
			r := start(t, g, WithSlots(4))
			synctest.Wait()
			assert.Equal(t, []string{`vertex "compile" to succeed`}, r.Status().Vertices[0].WaitingFor, name)
			assert.NoError(t, r.Wait(), name)
		})
	}
}

func TestAfterHoldsBackTasksAndInitializersUnderAnyManager(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		check := notBefore(time.Hour)
		first, empty := g.Vertex("first", 2, takes(time.Hour)), g.Vertex("empty", 0, nothing)
		g.Connect(first, empty, edge.After)
		g.Connect(empty, g.Vertex("eager", 2, check, ManagedBy(vm.ImmediateStart{})), edge.After)
		g.Connect(first, g.Vertex("listing", Deferred, check).Input("in", func(ctx context.Context) ([][]byte, error) {
			return make([][]byte, 3), check(ctx, nil)
		}), edge.After)
		assert.Equal(t, 3, succeed(t, g, WithSlots(8)).Vertices[3].Succeeded)
	})
}

func TestAfterCarriesNoRecords(t *testing.T) {
	for want, work := range map[string][2]TaskFunc{
		`the vertex has no edge for records to "b"`:   {writeAll("b"), nothing},
		`the vertex has no edge for records from "a"`: {nothing, readAll("a", nil)},
	} {
		inBubble(t, func(t *testing.T, g *DAG) {
			g.Connect(g.Vertex("a", 1, work[0]), g.Vertex("b", 1, work[1]), edge.After)
			assert.ErrorContains(t, g.Run(t.Context()), want)
		})
	}
}

// joined is a Shared of the text of all records from a. It calls before at the start of each build.
func joined(before func(build int32) error) (*Shared[string], *atomic.Int32) {
	builds := new(atomic.Int32)
	return NewShared("a", func(_ context.Context, records iter.Seq2[Record, error]) (text string, err error) {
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

func get(shared *Shared[string], into *readings) TaskFunc {
	return func(ctx context.Context, t *Task) error {
		text, err := shared.Get(ctx, t)
		into.Store(t.Index(), []string{text})
		return err
	}
}

func TestSharedValueIsBuiltOnceInEachRun(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var got readings
		input := "x"
		shared, builds := joined(func(int32) error { return sleep(t.Context(), time.Second) })
		a := g.Vertex("a", 2, func(_ context.Context, t *Task) error { return t.To("b").Write(0, fmt.Append(nil, input, t.Index())) })
		g.Connect(a, g.Vertex("b", 3, get(shared, &got), ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
		for run, text := range []string{"x", "y"} {
			input = text
			succeed(t, g, WithSlots(2))
			want := []string{text + "0" + text + "1"}
			assert.Equal(t, [][]string{want, want, want}, got.of(3))
			assert.EqualValues(t, run+1, builds.Load())
		}
	})
}

func TestSharedValueKeepsNoFailureAndItsWaitersStayAlive(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var got readings
		var builder atomic.Pointer[Task]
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
		a := g.Vertex("a", 1, func(_ context.Context, t *Task) error { return t.To("b").Write(0, []byte("x")) })
		g.Connect(a, g.Vertex("b", 2, inOrder(func(ctx context.Context, t *Task) error {
			if t.Index() == 1 {
				return sleep(ctx, 2*time.Second)
			}
			builder.Store(t)
			return nil
		}, get(shared, &got)), HeartbeatTimeout(10*time.Second)), edge.Broadcast)
		assert.Equal(t, 2, succeed(t, g, WithSlots(2)).Attempts.Failed)
		assert.Equal(t, [][]string{{"x"}, {"x"}}, got.of(2))
		assert.EqualValues(t, 3, builds.Load())
	})
}

func TestSharedValueFollowsASourceThatWritesOtherRecords(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var got readings
		shared, builds := joined(func(int32) error { return nil })
		a := g.Vertex("a", 1, writeAttemptTo("b"))
		g.Connect(a, g.Vertex("b", 2, inOrder(loseOnce, get(shared, &got))), edge.Broadcast)
		require.NoError(t, g.Run(t.Context(), WithSlots(2)))
		assert.Equal(t, [][]string{{"1"}, {"1"}}, got.of(2))
		assert.EqualValues(t, 2, builds.Load())
	})
}

func TestSharedValueIsNotBuiltFromPartOfTheRecords(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var got readings
		temp := t.TempDir()
		shared, _ := joined(func(build int32) error {
			if build > 1 {
				return nil
			}
			return os.Remove(filesIn(t, temp, "*", "v0-t1-*")[0])
		})
		g.Connect(g.Vertex("a", 2, writeAll("b")), g.Vertex("b", 2, get(shared, &got)), edge.Broadcast)
		succeed(t, g, WithSlots(2), WithTempDir(temp))
		for _, texts := range got.of(2) {
			assert.Equal(t, []string{"a0>0", "a1>0"}, strings.Fields(texts[0]))
		}
	})
}

func TestSharedValueIsBuiltByAnotherIfItsBuilderHangs(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var got readings
		stuck := make(chan struct{})
		defer close(stuck)
		shared, _ := joined(func(build int32) error {
			if build == 1 {
				<-stuck
			}
			return nil
		})
		g.Connect(g.Vertex("a", 1, writeAttemptTo("b")), g.Vertex("b", 2, get(shared, &got), HeartbeatTimeout(time.Minute)), edge.Broadcast)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		assert.NoError(t, g.Run(ctx, WithSlots(2)))
	})
}

func TestReservedSlotsAreLentToVerticesThatShareNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		g.Connect(g.Vertex("slow", 1, takes(time.Hour)), g.Vertex("readers", 4, readAll("slow", nil), ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
		g.Connect(g.Vertex("first", 1, takes(time.Minute)), g.Vertex("second", 3, takes(50*time.Minute)), edge.ScatterGather)
		began := time.Now()
		succeed(t, g, WithSlots(4))
		assert.Equal(t, time.Hour, time.Since(began))
	})
}
