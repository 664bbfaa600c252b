package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// deal writes the numbers below n to b's two partitions in turn. Each attempt starts with the other one, as if it ranged over a map.
func deal(n int) engine.TaskFunc {
	return func(_ context.Context, t *engine.Task) error {
		for i := range n {
			if err := t.To("b").Write((i+t.Attempt())%2, fmt.Append(nil, i)); err != nil {
				return err
			}
		}
		return nil
	}
}

// copyToFile writes each record from a as a line of the task's file.
func copyToFile(ctx context.Context, t *engine.Task) error {
	file, err := t.Create("o", fmt.Sprint(t.Index()))
	if err != nil {
		return err
	}
	for record, err := range t.Read(ctx, "a") {
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(file, "%s\n", record.Data) // The attempt keeps an error.
	}
	return nil
}

// loseOnce reports a's data as lost in the first attempt of task 1, when task 0 has finished.
func loseOnce(ctx context.Context, t *engine.Task) error {
	if t.Index() != 1 || t.Attempt() > 0 {
		return nil
	}
	time.Sleep(time.Minute)
	for record, err := range t.Read(ctx, "a") {
		return t.Lost(record, err)
	}
	return nil
}

func assertEachOnce(t *testing.T, n int, got []string) {
	t.Helper()
	assert.Len(t, got, n)
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(got))), n)
}

func linesIn(t *testing.T, dir string) (lines []string) {
	for _, text := range enginetest.Tree(t, dir) {
		lines = append(lines, strings.Fields(text)...)
	}
	return lines
}

func TestConsumersRunAgainWhenASourceWritesOtherRecords(t *testing.T) {
	// Ten records stay in memory, and the rest need a file.
	for _, n := range []int{10, 10_000} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			out := filepath.Join(t.TempDir(), "out")
			b := g.Vertex("b", 2, inOrder(loseOnce, copyToFile), engine.MaxAttempts(2)).Output("o", engine.Directory(out))
			g.Connect(g.Vertex("a", 1, deal(n)), b, edge.ScatterGather)
			assert.Equal(t, model.Tally{Killed: 2}, succeed(t, g, engine.WithSlots(2)).Vertices[0].Attempts)
			assertEachOnce(t, n, linesIn(t, out))
		})
	}
}

func TestConsumersThatLeaveNothingInTheEngineRunAgainToo(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var read readings
		g.Connect(g.Vertex("a", 1, deal(10)), g.Vertex("b", 2, inOrder(loseOnce, readAll("a", &read))), edge.ScatterGather)
		succeed(t, g, engine.WithSlots(2))
		assertEachOnce(t, 10, slices.Concat(read.of(2)...))
	})
}

func TestConsumerThatIsStillAtWorkOnOldRecordsStartsAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		out := filepath.Join(t.TempDir(), "out")
		linger := func(ctx context.Context, _ *engine.Task) error { return enginetest.Sleep(ctx, time.Hour) }
		b := g.Vertex("b", 2, inOrder(loseOnce, copyToFile, linger)).Output("o", engine.Directory(out))
		g.Connect(g.Vertex("a", 1, deal(10)), b, edge.ScatterGather)
		succeed(t, g, engine.WithSlots(3))
		assertEachOnce(t, 10, linesIn(t, out))
	})
}

func TestConsumersKeepTheirWorkWhenASourceWritesTheSameRecords(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Connect(g.Vertex("a", 1, writeAll("b")), g.Vertex("b", 2, inOrder(loseOnce, readAll("a", nil))), edge.ScatterGather)
		assert.Equal(t, model.Tally{Killed: 1}, succeed(t, g, engine.WithSlots(2)).Vertices[1].Attempts)
	})
}

func TestRestartNoticesThatASourceWritesOtherRecords(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		out, temp, history := filepath.Join(t.TempDir(), "out"), t.TempDir(), &enginetest.History{}
		failOnce := func(_ context.Context, t *engine.Task) error {
			if t.Index() == 1 && t.Attempt() == 0 {
				return engine.Fatal(errBoom)
			}
			return nil
		}
		b := g.Vertex("b", 2, inOrder(failOnce, copyToFile)).Output("o", engine.Directory(out))
		g.Connect(g.Vertex("a", 1, deal(10_000)), b, edge.ScatterGather)
		options := []engine.Option{engine.WithSlots(1), engine.WithHistory(history, ""), engine.WithTempDir(temp)}
		require.ErrorIs(t, g.Run(t.Context(), options...), errBoom)
		require.NoError(t, os.RemoveAll(temp))
		succeed(t, g, options...)
		assertEachOnce(t, 10_000, linesIn(t, out))
	})
}

func TestOtherRecordsFailTheRunIfWorkOnTheOldOnesIsCommitted(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		out := filepath.Join(t.TempDir(), "out")
		a := g.Vertex("a", 1, writeAttemptTo("early", "late"))
		g.Connect(a, g.Vertex("early", 1, copyToFile).Output("o", engine.Directory(out)), edge.Broadcast)
		g.Connect(a, g.Vertex("late", 2, inOrder(loseOnce, readAll("a", nil))), edge.Broadcast)
		options := []engine.Option{engine.CommitPerVertex(), engine.WithSlots(3), engine.WithHistory(&enginetest.History{}, "")}
		for range 2 {
			assert.ErrorContains(t, g.Run(t.Context(), options...),
				`its records for vertex "early" differ from those that it wrote before, and output "o" of vertex "early" is already committed with the old ones`)
			assert.Equal(t, []string{"0"}, linesIn(t, out))
		}
	})
}

func TestSourceThatFailsAsItRunsAgainIsLeftOutForEveryConsumer(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var read readings
		onlyOnce := func(_ context.Context, t *engine.Task) error {
			if t.Attempt() > 0 {
				return engine.Fatal(errBoom)
			}
			return nil
		}
		a := g.Vertex("a", 1, inOrder(onlyOnce, deal(10)), engine.Tolerate(100))
		g.Connect(a, g.Vertex("b", 2, inOrder(loseOnce, readAll("a", &read))), edge.ScatterGather)
		succeed(t, g, engine.WithSlots(2))
		assert.Equal(t, [][]string{nil, nil}, read.of(2))
	})
}

// The source's new success reaches the DAG before the news that its consumer must run again.
func TestDAGDoesNotCommitStaleWorkAsTheSourceEnds(t *testing.T) {
	r := enginetest.NewRig(t)
	var runs atomic.Int32
	a := r.Graph.Vertex("a", 1, inOrder(deal(10), r.Work))
	b := r.Graph.Vertex("b", 2, func(context.Context, *engine.Task) error {
		runs.Add(1)
		return nil
	}, engine.ManagedBy(vm.InputReady{}))
	r.Graph.Connect(a, b.Output("o", r.Sink("o")), edge.ScatterGather)
	r.AddVertex("other", 1)
	r.Start()
	r.Pass("a/0/0")
	r.Withdraw("a")
	r.Pass("other/0/0", "a/0/1", "commit o")
	require.NoError(t, r.Finish())
	assert.EqualValues(t, 4, runs.Load())
}

// A consumer of the old records returns a few steps before or after the source that replaces them.
func TestConsumerThatEndsAsItsRecordsAreReplacedNeverCounts(t *testing.T) {
	for _, order := range [][]string{{"b/0/0", "a/0/1"}, {"a/0/1", "b/0/0"}} {
		for gap := range 3 {
			r := enginetest.NewRig(t)
			a := r.Graph.Vertex("a", 1, inOrder(writeAttemptTo("b"), r.Work))
			b := r.Graph.Vertex("b", 1, inOrder(readAll("a", nil), r.Work)).Output("o", r.Sink("o"))
			r.Graph.Connect(a, b, edge.Broadcast)
			r.Start(engine.CommitPerVertex())
			r.Pass("a/0/0")
			r.Withdraw("a")
			r.Open(order[0], nil)
			r.RunJob()
			for range gap {
				r.Dispatcher.Step()
			}
			r.Open(order[1], nil)
			r.RunJob()
			r.Settle()
			if order[0] == "b/0/0" && gap > 0 { // The commit has begun first.
				assert.Equal(t, []string{"COMMITTING"}, r.States("b"))
				assert.Equal(t, model.OutputChanged, enginetest.Attempts(r.Task("a"))[1].Cause())
				continue
			}
			assert.Equal(t, []string{"RUNNING"}, r.States("b"), "%v, %d steps apart", order, gap)
			r.Pass("b/0/1", "commit o")
			require.NoError(t, r.Finish())
		}
	}
}

// A crash can cut history short anywhere, so it must never have the new records beside work on the old ones.
func TestHistoryHearsOfStaleWorkBeforeTheNewRecords(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		history := &enginetest.History{}
		a, b := g.Vertex("a", 1, deal(10)), g.Vertex("b", 2, inOrder(loseOnce, readAll("a", nil)))
		g.Connect(a, b, edge.ScatterGather)
		g.Connect(b, g.Vertex("c", 1, nothing), edge.Broadcast)
		succeed(t, g, engine.WithSlots(3), engine.WithHistory(history, ""))
		stale := slices.IndexFunc(history.Entries, func(e engine.Entry) bool { return e.Cause == model.InputChanged })
		replacement := slices.IndexFunc(history.Entries, func(e engine.Entry) bool {
			return e.End == model.Succeeded && e.Attempt == model.AttemptID{Number: 1}
		})
		require.Positive(t, stale)
		assert.Less(t, stale, replacement)
	})
}

// writeAttemptTo writes the attempt's number to each target.
func writeAttemptTo(targets ...string) engine.TaskFunc {
	return func(_ context.Context, t *engine.Task) error {
		for _, target := range targets {
			_ = t.To(target).Write(0, fmt.Append(nil, t.Attempt())) // The attempt keeps an error.
		}
		return nil
	}
}

func TestOtherRecordsFailTheRunIfAReaderOfTheOldOnesHasHadItsEffect(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var effects atomic.Int32
		b := g.Vertex("b", 2, inOrder(loseOnce, readAll("a", nil), func(ctx context.Context, t *engine.Task) error {
			effects.Add(1)
			return t.AwaitCommit(ctx)
		}))
		g.Connect(g.Vertex("a", 1, writeAttemptTo("b")), b, edge.Broadcast)
		options := []engine.Option{engine.WithSlots(2), engine.WithHistory(&enginetest.History{}, "")}
		for range 2 {
			assert.ErrorContains(t, g.Run(t.Context(), options...), `task 0 of vertex "b" has already got past AwaitCommit with the old ones`)
			assert.EqualValues(t, 1, effects.Load())
		}
	})
}

func TestOtherRecordsAreRefusedForACommitFurtherDownstream(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		dir := t.TempDir()
		a := g.Vertex("a", 1, writeAttemptTo("b", "late"))
		b := g.Vertex("b", 1, inOrder(readAll("a", nil), writeAttemptTo("c")))
		g.Connect(a, b, edge.Broadcast)
		g.Connect(b, g.Vertex("c", 1, createFile).Output("o", engine.Directory(filepath.Join(dir, "c"))), edge.Broadcast)
		g.Connect(a, g.Vertex("late", 2, inOrder(loseOnce, copyToFile)).Output("o", engine.Directory(filepath.Join(dir, "late"))), edge.Broadcast)
		assert.ErrorContains(t, g.Run(t.Context(), engine.CommitPerVertex(), engine.WithSlots(4)), `output "o" of vertex "c" is already committed`)
		assert.NoDirExists(t, filepath.Join(dir, "late"))
	})
}

// Each source feeds two of three joins, so making one's records again calls for the next one's.
func TestSourcesThatVaryDoNotKeepEachOtherRunning(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		names := []string{"a", "b", "c"}
		var sources []*engine.Vertex
		for i, name := range names {
			sources = append(sources, g.Vertex(name, 1, writeAttemptTo("join "+name, "join "+names[(i+2)%3])))
		}
		for i, name := range names {
			work := inOrder(readAll(name, nil), readAll(names[(i+1)%3], nil), takes(time.Second))
			if name == "a" {
				work = inOrder(loseOnce, work)
			}
			join := g.Vertex("join "+name, 2, work)
			g.Connect(sources[i], join, edge.Broadcast)
			g.Connect(sources[(i+1)%3], join, edge.Broadcast)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		assert.NoError(t, g.Run(ctx, engine.WithSlots(8)))
	})
}
