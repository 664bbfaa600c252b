package engine_test

import (
	"context"
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

var searchWork = flag.Int("search-work", 100_000, "how many steps the search of a two-vertex DAG may take")

// The producer's first attempt fails, and the user kills the DAG at any moment.
func TestTwoVerticesWithAKillAndAFailureAreSearched(t *testing.T) {
	report := sim.Run(t, func(w *sim.World) {
		tr := &trial{World: w, isPlain: true, slots: 2, troubled: true}
		tr.addStage("producer")
		tr.addStage("consumer")
		producer, consumer := tr.stages[0], tr.stages[1]
		consumer.join(producer, edge.ScatterGather)
		consumer.reads = []string{producer.name}
		consumer.outputs = []*store{tr.addStore(consumer)}
		tr.edges = []plannedEdge{{producer.name, consumer, edge.ScatterGather}}

		work := func(ctx context.Context, s *stage, task *engine.Task) error {
			if task.ID() == (model.AttemptID{}) {
				return errBoom
			}
			return s.work(ctx, task)
		}
		var err error
		tr.run, err = tr.build(work, func(s *store) commit.Committer { return s }).
			Start(context.Background(), engine.WithDispatcher(w.Dispatcher()), engine.WithExecutor(w.Pool(4)), engine.WithSlots(tr.slots))
		require.NoError(t, err)
		w.Sender("the user", sim.Do("kills the DAG", func() { tr.run.Kill(context.Canceled) }))
		tr.addChecks()
	}, sim.Runs(1), sim.MaxWork(*searchWork))

	t.Logf("%+v", report.Searched)
	assert.GreaterOrEqual(t, report.Searched.Departures, 1)
	assert.True(t, report.Reached[sim.Pair{Machine: "Task", State: "RUNNING", Event: "T_ATTEMPT_FAILED"}])
	checkReachedPairsAreDocumented(t, report)
}
