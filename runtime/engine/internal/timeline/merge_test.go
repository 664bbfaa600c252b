package timeline

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func TestAMillionAttemptsStayBounded(t *testing.T) {
	const attempts = 1_000_000
	why := model.Termination{Err: errors.New(strings.Repeat("é", 2000))}
	for name, c := range map[string]struct {
		vertices, slots int
		step            time.Duration
		outcome         model.End
		want            endings
		reasons         int
	}{
		"of one vertex":               {1, 2, time.Millisecond, model.Succeeded, endings{succeeded: attempts}, 0},
		"of vertices that take turns": {3, 1, time.Millisecond, model.Succeeded, endings{succeeded: attempts}, 0},
		"that take no time":           {3, 1, 0, model.Succeeded, endings{succeeded: attempts}, 0},
		"that all fail":               {1, 2, time.Millisecond, model.Failed, endings{failed: attempts}, maxKept},
		"that are all killed":         {1, 2, time.Millisecond, model.Killed, endings{killed: attempts}, maxKept},
		"on more slots than spans":    {1, 100_000, time.Millisecond, model.Succeeded, endings{succeeded: attempts}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var now time.Duration
			timeline := New(&plan.Plan{}, func() time.Duration { return now })
			batch := make([]*Attempt, c.slots)
			for round := range attempts / c.slots {
				for i := range batch {
					batch[i] = timeline.Launch(model.AttemptID{Task: model.TaskID{Vertex: model.VertexID(round % c.vertices)}})
				}
				now += c.step
				for _, a := range batch {
					a.SetOutcome(c.outcome, why)
					a.Exit()
				}
			}

			var total span
			var spans, reasons int
			for _, l := range timeline.lanes {
				spans += len(l.spans)
				for _, s := range l.spans {
					total.absorb(s)
					if s.reason != "" {
						reasons++
						assert.Len(t, s.reason, maxReason+len("…"))
					}
				}
			}
			assert.Len(t, timeline.lanes, c.slots)
			assert.LessOrEqual(t, spans, maxSpans+spansPerLane*c.slots)
			assert.Equal(t, c.want, total.endings)
			assert.Equal(t, attempts*c.step, total.busy)
			assert.Equal(t, c.reasons, reasons)
		})
	}
}
