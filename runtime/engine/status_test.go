package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// writeToB writes n records that take 4 bytes each, with their lengths.
func writeToB(n int) engine.TaskFunc {
	return func(_ context.Context, t *engine.Task) error {
		for range n {
			if err := t.To("b").Write(0, []byte("abc")); err != nil {
				return err
			}
		}
		return nil
	}
}

// failFirst fails the first attempt of every task.
func failFirst(_ context.Context, t *engine.Task) error {
	if t.Attempt() == 0 {
		return errBoom
	}
	return nil
}

func TestStatusHasTimesEdgesAndFailures(t *testing.T) {
	for name, launcher := range map[string]func(*engine.DAG) engine.Launcher{
		"local":     engine.Local,
		"over JSON": func(g *engine.DAG) engine.Launcher { return wire{Launcher: engine.Local(g)} },
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			began := time.Now()
			b := g.Vertex("b", 3, inOrder(readAll("a", nil), takes(time.Second)))
			g.Connect(g.Vertex("a", 2, inOrder(writeToB(2000), takes(time.Second), failFirst), engine.RetryPause(0)), b, edge.Broadcast)
			g.Connect(b, g.Vertex("c", 1, nothing).Output("o", slowCommit{takes: time.Minute}), edge.After)
			r := start(t, g, engine.WithSlots(3), engine.WithLauncher(launcher(g)))
			synctest.Wait()
			assert.Zero(t, r.Status().Ended)
			assert.Zero(t, r.Status().Vertices[1].Ended)
			require.NoError(t, r.Wait())

			s := r.Status()
			assert.Equal(t, []engine.EdgeStatus{
				{From: "a", To: "b", Kind: edge.Broadcast, Records: 4000, Bytes: 16000},
				{From: "b", To: "c", Kind: edge.After},
			}, s.Edges, name)
			assert.Equal(t, began, s.Started)
			assert.Equal(t, 63*time.Second, s.Ended.Sub(began))
			assert.Equal(t, 3*time.Second, s.Vertices[0].Ended.Sub(began))
			assert.Equal(t, 2*time.Second, s.Vertices[1].Ended.Sub(began))
			assert.Empty(t, s.Vertices[0].Failures)
			require.Len(t, s.Vertices[1].Failures, 2)
			assert.EqualError(t, s.Vertices[1].Failures[0].Err, "boom")
		})
	}
}

func TestEdgeCountsOnlyTheLatestWinner(t *testing.T) {
	byAttempt := func(ctx context.Context, t *engine.Task) error { return writeToB(10+t.Attempt())(ctx, t) }
	t.Run("after lost data", func(t *testing.T) {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			g.Connect(g.Vertex("a", 1, byAttempt), g.Vertex("b", 2, inOrder(loseOnce, readAll("a", nil))), edge.Broadcast)
			s := succeed(t, g)
			assert.EqualValues(t, 11, s.Edges[0].Records)
			assert.EqualValues(t, 44, s.Edges[0].Bytes)
			assert.Equal(t, time.Minute, s.Vertices[0].Ended.Sub(s.Started))
			assert.ErrorContains(t, s.Vertices[0].Failures[0].Err, "its output was lost")
		})
	})
	t.Run("with speculation", func(t *testing.T) {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			straggle := func(_ context.Context, t *engine.Task) error {
				time.Sleep(time.Duration(1-t.Attempt()) * time.Hour)
				return nil
			}
			a := g.Vertex("a", 1, inOrder(byAttempt, straggle), engine.Speculate(engine.Speculation{Alone: time.Second}))
			g.Connect(a, g.Vertex("b", 1, readAll("a", nil)), edge.OneToOne)
			s := succeed(t, g, engine.WithSlots(2))
			assert.Equal(t, model.Tally{Killed: 1, Twins: 1}, s.Attempts)
			assert.EqualValues(t, 11, s.Edges[0].Records)
		})
	})
}

func TestRecoveredTasksHaveBytesButNoRecords(t *testing.T) {
	p := newPipeline(t)
	require.Error(t, p.stopAtLastTask())
	for _, entry := range p.history.Entries {
		for _, m := range entry.Messages {
			assert.Zero(t, m.Records, "the format of journals has no such field")
		}
	}
	s := succeed(t, p.dag(), p.with("v1")...)
	assert.Equal(t, []engine.EdgeStatus{{From: "a", To: "b", Kind: edge.Broadcast, Bytes: 2 * 4102, Uncounted: 2}}, s.Edges)
	assert.Contains(t, dotOf(t, s), `broadcast\n0 records, without those of 2 tasks\n8.0 KiB`)
}

// statusReader is a log that asks for the run's status, as it must be free to.
type statusReader struct {
	strings.Builder
	run func() *engine.Run
}

func (w *statusReader) Write(line []byte) (int, error) {
	w.run().Status()
	return w.Builder.Write(line)
}

func TestManyFailuresAreSampled(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 1, func(_ context.Context, t *engine.Task) error {
			if t.Attempt() == 1200 {
				return nil
			}
			return fmt.Errorf("try %d: %w", t.Attempt(), errBoom)
		}, engine.MaxFailures(2000), engine.RetryPause(0))
		var r *engine.Run
		started := make(chan struct{})
		log := &statusReader{run: func() *engine.Run { <-started; return r }}
		r = start(t, g, engine.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
		close(started)
		require.NoError(t, r.Wait())

		v := r.Status().Vertices[0]
		require.Len(t, v.Failures, 20)
		assert.Equal(t, 1180, v.OmittedFailures)
		for i, attempt := range map[int]int{0: 0, 9: 9, 10: 1190, 19: 1199} {
			assert.Equal(t, attempt, v.Failures[i].Attempt)
			assert.EqualError(t, v.Failures[i].Err, fmt.Sprintf("try %d: boom", attempt))
			assert.ErrorIs(t, v.Failures[i].Err, errBoom)
		}
		lines := strings.Split(strings.TrimSpace(log.String()), "\n")
		require.Len(t, lines, 12)
		assert.Contains(t, lines[0], `level=WARN msg="engine: an attempt has failed, and its task is retried" dag=test vertex=v task=0 attempt=0 error="try 0: boom"`)
		assert.Contains(t, lines[11], `error="try 999: boom" retries=1000`)
	})
}

func dotOf(t *testing.T, s engine.Status) string {
	var dot strings.Builder
	require.NoError(t, s.WriteDOT(&dot))
	return dot.String()
}

func TestDOTShowsAFailedRunAndKeepsTextAsText(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		b := g.Vertex("b", 1, inOrder(takes(time.Second), func(context.Context, *engine.Task) error {
			return engine.Fatal(errors.New("a \"quote\"]\n\\N &lt; \xff" + strings.Repeat("x", 200)))
		}))
		g.Connect(g.Vertex("a", 2, inOrder(writeToB(600), takes(1234567*time.Microsecond))), b, edge.Broadcast)
		g.Connect(b, g.Vertex(`c"\`, 1, nothing), edge.After)
		r := start(t, g, engine.WithSlots(2))
		require.Error(t, r.Wait())
		assert.Equal(t, `digraph {
	graph [label="test\nFAILED after 2.23s", labelloc=t, fontname=Helvetica]
	node [shape=box, style="rounded,filled", fontname=Helvetica]
	edge [fontname=Helvetica]
	v0 [label="b\nFAILED after 2.23s\n1 task: 1 failed\nattempts: 1 failed\ntask 0, attempt 0: a \"quote\"] \\N &amp;lt; �`+strings.Repeat("x", 60)+`…", fillcolor="#f8d7da"]
	v1 [label="a\nSUCCEEDED after 1.23s\n2 tasks: 2 succeeded", fillcolor="#d1e7dd"]
	v2 [label="c\"\\\nKILLED after 2.23s\n1 task: 1 killed", fillcolor="#e2e3e5"]
	v1 -> v0 [label="broadcast\n1,200 records\n4.7 KiB", style=solid]
	v0 -> v2 [label="after", style=dashed]
}
`, dotOf(t, r.Status()))
	})
}
