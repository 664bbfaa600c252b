package engine

import (
	"errors"
	"io"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/run"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/timeline"
)

// WithTimeline has the run keep the times of its attempts, vertices and commits, for Run.WriteTimeline.
func WithTimeline() Option { return func(c *run.Config) { c.KeepTimeline = true } }

// WriteTimeline writes what the run has done so far as Trace Event JSON, which Perfetto (ui.perfetto.dev) shows.
// Each vertex, commit and slot has a lane. It fails unless the run has the option WithTimeline.
//
// Past 50,000 spans, short neighbours in a lane are merged into one span with a count.
// The first 1,000 failed attempts, and as many killed ones, keep their own spans and their errors.
//
// Like Status, it works during the run and after it. A slow writer does not hold the run up.
func (r *Run) WriteTimeline(w io.Writer) error {
	var snapshot *timeline.Snapshot
	r.inner().Inspect(func(_ *dagrun.DAG, e *env.Env) {
		if e.Timeline != nil {
			snapshot = e.Timeline.Snapshot()
		}
	})
	if snapshot == nil {
		return errors.New("the run has kept no timeline: start it with engine.WithTimeline()")
	}
	return snapshot.WriteTrace(w)
}
