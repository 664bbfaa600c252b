package engine_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// traceEvent is an event of a timeline, with the name of its lane.
type traceEvent struct {
	Name, Cat, Ph string
	TS, Dur       float64
	Tid           int
	Args          struct {
		Name, Outcome, Error string
		Task, Attempt        int
		Count, Failed        int
	}
	lane string
}

func (e traceEvent) start() time.Duration  { return time.Duration(math.Round(e.TS * 1000)) }
func (e traceEvent) length() time.Duration { return time.Duration(math.Round(e.Dur * 1000)) }

// spansOf parses a run's timeline. It fails if two spans of a lane overlap.
func spansOf(r *engine.Run) ([]traceEvent, error) {
	var file bytes.Buffer
	var trace struct{ TraceEvents []traceEvent }
	if err := r.WriteTimeline(&file); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(file.Bytes(), &trace); err != nil {
		return nil, err
	}
	var spans []traceEvent
	names := map[int]string{}
	freeFrom := map[int]time.Duration{}
	for _, e := range trace.TraceEvents {
		switch {
		case e.Ph == "M":
			names[e.Tid] = e.Args.Name
		case e.Ph != "X" || e.Dur < 0 || e.start() < freeFrom[e.Tid]:
			return nil, fmt.Errorf("%+v does not fit in its lane", e)
		default:
			freeFrom[e.Tid] = e.start() + e.length()
			e.lane = names[e.Tid]
			spans = append(spans, e)
		}
	}
	return spans, nil
}

// storyOf spells each span of a run's timeline.
func storyOf(t *testing.T, r *engine.Run) (story []string) {
	spans, err := spansOf(r)
	require.NoError(t, err)
	for _, e := range spans {
		line := fmt.Sprintf("%s: %v+%v", e.lane, e.start(), e.length())
		if e.Cat == "attempt" {
			line += fmt.Sprintf(" %s %d/%d", e.Name, e.Args.Task, e.Args.Attempt)
		}
		story = append(story, strings.TrimSpace(line+" "+e.Args.Outcome+" "+e.Args.Error))
	}
	return story
}

func TestTimelineNeedsItsOption(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 1, nothing)
		r := start(t, g)
		require.NoError(t, r.Wait())
		assert.ErrorContains(t, r.WriteTimeline(io.Discard), "engine.WithTimeline()")
	})
}

func TestTimelineFollowsASlotThroughARetryAWaitAndACommit(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		a := g.Vertex("a", 1, inOrder(takes(time.Second), failFirst, writeToB(1)), engine.RetryPause(5*time.Second))
		b := g.Vertex("b", 1, inOrder(takes(2*time.Second), readAll("a", nil), takes(3*time.Second)),
			onStart(func(c *vm.Context) error {
				time.Sleep(time.Millisecond) // By then a has the slot.
				return c.Schedule(0)
			}))
		g.Connect(a, b.Output("o", slowCommit{4 * time.Second, errors.New("\"full\"\n</x>")}), edge.OneToOne)
		r := start(t, g, engine.WithSlots(1), engine.WithTimeline())
		require.Error(t, r.Wait())
		assert.Equal(t, []string{
			"a: 0s+7s succeeded",
			"b: 0s+10s succeeded",
			`output "o" of vertex "b": 10s+4s failed "full"` + "\n</x>",
			"slot 0: 0s+1s a (failed) 0/0 failed boom",
			"slot 0: 1s+2s b 0/0 waiting",
			"slot 0: 6s+1s a 0/1 succeeded",
			"slot 0: 7s+3s b 0/0 succeeded",
		}, storyOf(t, r))
	})
}

func TestTimelineOfARunThatTimesOutAndIsKilled(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 1, untilStopped, engine.HeartbeatTimeout(time.Minute), engine.RetryPause(0))
		r := start(t, g, engine.WithSlots(1), engine.WithTimeline())
		time.Sleep(10 * time.Second)
		assert.Equal(t, []string{"v: 0s+10s running", "slot 0: 0s+10s v 0/0 running"}, storyOf(t, r))
		time.Sleep(90 * time.Second)
		r.Kill(errBoom)
		require.Error(t, r.Wait())
		assert.Equal(t, []string{
			"v: 0s+1m40s killed its DAG ended",
			"slot 0: 0s+1m0s v (failed) 0/0 failed no sign of life for 1m0s",
			"slot 0: 1m0s+40s v (killed) 0/1 killed its vertex ended",
		}, storyOf(t, r))
	})
}

func TestTimelineOfManyTasksIsMergedAndLosesNoCount(t *testing.T) {
	const tasks, slowTask = 60_000, 40_001
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", tasks, func(ctx context.Context, t *engine.Task) error {
			time.Sleep(time.Millisecond)
			if t.Index() == slowTask {
				time.Sleep(time.Second)
			}
			if t.Index()%20 == 0 {
				return failFirst(ctx, t)
			}
			return nil
		}, engine.RetryPause(0))
		r := start(t, g, engine.WithSlots(2), engine.WithTimeline())
		require.NoError(t, r.Wait())
		spans, err := spansOf(r)
		require.NoError(t, err)
		assert.Less(t, len(spans), 50_000)

		var attempts, failed, withError int
		var slow time.Duration
		for _, e := range spans[1:] {
			if e.Cat == "merged" {
				attempts += e.Args.Count
				failed += e.Args.Failed
				continue
			}
			attempts++
			if e.Args.Outcome == "failed" {
				failed++
			}
			if e.Args.Error == "boom" {
				withError++
			}
			if e.Args.Task == slowTask {
				slow = e.length()
			}
		}
		assert.Equal(t, []int{63_000, 3000, 1000}, []int{attempts, failed, withError})
		assert.Equal(t, 1001*time.Millisecond, slow)
	})
}

// checkTimeline is for the simulator's random runs.
func (tr *trial) checkTimeline() error {
	spans, err := spansOf(tr.run)
	for _, e := range spans {
		if e.Args.Outcome == "running" && e.Cat != "vertex" {
			return fmt.Errorf("%+v has not ended", e)
		}
	}
	return err
}
