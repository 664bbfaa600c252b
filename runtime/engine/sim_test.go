package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/vertexrun"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

var (
	seeds     = flag.Int("seeds", 2000, "how many random DAGs to simulate")
	firstSeed = flag.Uint64("first-seed", 1, "the seed to count up from")
)

func TestRandomDAGs(t *testing.T) {
	endings := map[string]int{}
	report := sim.Run(t, func(w *sim.World) {
		tr := newTrial(w)
		tr.start(t)
		tr.addChecks()
		w.AtRest("the timeline is whole", tr.checkTimeline)
		w.AtRest("the ending is counted", func() error {
			endings[endingOf(tr.run)]++
			return nil
		})
	}, sim.Runs(*seeds), sim.FirstSeed(*firstSeed), sim.MaxSteps(50_000), sim.MaxWork(0))
	t.Log(endings)
	if report.Runs > 1000 {
		assert.Greater(t, endings["SUCCEEDED (none)"], report.Runs/4, "the trials are too harsh to say much")
	}
	checkReachedPairsAreDocumented(t, report)
}

func (tr *trial) addChecks() {
	tr.Invariant("the hooks' own checks", func() error { return errors.Join(tr.faults...) })
	tr.Invariant("the slots are kept to", tr.checkSlots)
	tr.Invariant("no attempt outlives its DAG", tr.checkNothingOutlives)
	tr.AtRest("the run ends, and says why", tr.checkEnding)
	tr.AtRest("the outputs match the ending", tr.checkOutputs)
	tr.AtRest("each record is read as its edge says", tr.checkRecords)
}

func (tr *trial) start(t *testing.T) {
	executor := tr.ReliablePool(1 + tr.Choose(6))
	if tr.chance(10) {
		executor, tr.troubled = tr.Pool(4), true
	}
	options := []engine.Option{engine.WithDispatcher(tr.Dispatcher()), engine.WithExecutor(executor), engine.WithSlots(tr.slots), engine.WithTimeline()}
	if tr.perVertex {
		options = append(options, engine.CommitPerVertex())
	}
	if tr.chance(3) {
		tr.history = &enginetest.History{Fails: func() bool { return tr.strikes(historyFails) }}
		options = append(options, engine.WithHistory(tr.history, ""))
	}
	ctx := context.Background()
	if tr.chance(100) {
		ctx = cancelled()
	}
	graph := tr.build(func(ctx context.Context, s *stage, t *engine.Task) error { return s.work(ctx, t) }, func(s *store) commit.Committer { return s })
	var err error
	for tr.run == nil {
		tr.run, err = graph.Start(ctx, options...)
		if !errors.Is(err, errBoom) {
			require.NoError(t, err)
		}
	}
	if tr.chance(4) {
		tr.Sender("the user", sim.Do("kills the DAG", func() { tr.run.Kill(context.Canceled) }))
	}
}

func (tr *trial) checkSlots() error {
	working := 0
	for _, v := range verticesOf(tr.run) {
		launched := v.Tasks().Group().Launched()
		if len(launched) > tr.slots {
			return fmt.Errorf("%d attempts of %s are under way", len(launched), v.Plan().Name)
		}
		for _, a := range launched {
			if !a.IsWaiting() && !a.IsStopping() {
				working++
			}
		}
	}
	if working > tr.slots {
		return fmt.Errorf("%d attempts work in %d slots", working, tr.slots)
	}
	return nil
}

func (tr *trial) checkNothingOutlives() error {
	if enginetest.IsDone(tr.run) && tr.working > envOf(tr.run).Supervisor.GivenUp() {
		return fmt.Errorf("%d still run", tr.working)
	}
	return nil
}

func (tr *trial) checkEnding() error {
	if !enginetest.IsDone(tr.run) {
		return errors.New("it is not done")
	}
	if err := unfinishedMachine(tr.run); err != nil {
		return err
	}
	err := tr.run.Wait()
	ended, failed := errors.AsType[*engine.DAGError](err)
	switch {
	case failed == (tr.run.Status().State == dag.StateSucceeded):
		return fmt.Errorf("it is %v with the error %w", tr.run.Status().State, err)
	case envOf(tr.run).Slots.InUse() != 0:
		return fmt.Errorf("%d of %d slots are in use", envOf(tr.run).Slots.InUse(), tr.slots)
	case !failed:
		return nil
	case !tr.perVertex && ended.Cause == model.VertexRerunInCommitting, strings.Contains(err.Error(), model.OutputReleased.String()) && !tr.perVertex:
		return fmt.Errorf("the engine has brought this on itself: %w", err)
	case ended.Cause == model.Stalled, ended.End == model.Errored && !errors.Is(err, engine.ErrHistory) && !errors.Is(err, sim.ErrInjected):
		return err
	case ended.End == model.Killed && errors.Is(err, context.Canceled), tr.troubled:
		return nil
	}
	return fmt.Errorf("nothing went wrong, and yet: %w", err)
}

func unfinishedMachine(r *engine.Run) error {
	for _, v := range verticesOf(r) {
		if !v.State().Final() {
			return fmt.Errorf("%s is left %v", v.Plan().Name, v.State())
		}
		for t := range v.Tasks().Made() {
			if !t.State().Final() {
				return fmt.Errorf("%v is left %v", t, t.State())
			}
			for a := range t.Attempts() {
				if !a.State().Final() {
					return fmt.Errorf("%v is left %v", a, a.State())
				}
			}
		}
	}
	return nil
}

func (tr *trial) checkOutputs() error {
	err := tr.run.Wait()
	// The simulator can fail the job of an abort, and the error then says so.
	abortFailed := errors.Is(err, engine.ErrNotAborted)
	for _, s := range tr.stores {
		fewest, most := 0, 0
		for _, writer := range s.writers {
			tasks := writer.count()
			fewest += tasks
			most += tasks
			if writer.tolerant {
				fewest -= tasks / 2
			}
		}
		switch {
		case err == nil && (!s.published || s.commits != 1):
			return fmt.Errorf("the DAG succeeded without %+v", *s)
		case abortFailed:
		case err != nil && s.published && !tr.perVertex:
			return fmt.Errorf("the DAG failed, and published %+v", *s)
		case !s.published && s.aborts != 1:
			return fmt.Errorf("neither published nor aborted: %+v", *s)
		case s.published && (len(s.winners) < fewest || len(s.winners) > most):
			return fmt.Errorf("there are %d tasks, and the winners are %v", most, s.winners)
		}
		if err := tr.checkPublished(s.winners); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) running() *vertexrun.Vertex { return verticesOf(s.trial.run)[s.id] }

func (s *stage) count() int { return s.running().Tasks().Len() }

// winner returns the attempt whose work counts for a task. It reports false for a task whose failure was tolerated.
func (s *stage) winner(index int) (model.AttemptID, bool) {
	tasks := s.running().Tasks()
	if tasks.Ends().Of(index) == model.Failed {
		return model.AttemptID{}, false
	}
	for t := range tasks.Made() {
		if t.Index() == index {
			return t.LastWinner().ID(), true
		}
	}
	// A task that is forgotten had one attempt, in the last run that has made one.
	winner := model.AttemptID{Task: model.TaskID{Vertex: s.id, Index: int32(index)}, Restart: envOf(s.trial.run).Restarts}
	for s.marks[winner] == "" && winner.Restart > 0 {
		winner.Restart--
	}
	return winner, true
}

// wantedRecords works out, without the routers, what the stage's tasks must read between them from the sources' last winners.
func (s *stage) wantedRecords() (want []string) {
	for i, source := range s.sources {
		for task := range source.count() {
			winner, won := source.winner(task)
			record := recordOf(source.name, task, 0, source.marks[winner])
			switch {
			case !won || s.kinds[i] == edge.After:
			case s.kinds[i] == edge.OneToOne:
				want = append(want, record)
			case s.kinds[i] == edge.Broadcast:
				want = append(want, slices.Repeat([]string{record}, s.count())...)
			default:
				for partition := range s.size {
					want = append(want, recordOf(source.name, task, partition, source.marks[winner]))
				}
			}
		}
	}
	return want
}

// isSettled is false for a stage of which a late complaint has had a task run again after the DAG's success.
func (s *stage) isSettled() bool {
	isUnfinished := func(s *stage) bool { return s.running().State() != vertex.StateSucceeded }
	return s.trial.run.Wait() == nil && !dagOf(s.trial.run).IsReplayed() && !isUnfinished(s) && !slices.ContainsFunc(s.sources, isUnfinished)
}

func (tr *trial) checkRecords() error {
	for _, s := range tr.stages {
		tasks := s.count()
		if !s.isSettled() || tasks == 0 {
			continue
		}
		var got []string
		allWon := true
		for i := range tasks {
			winner, won := s.winner(i)
			allWon = allWon && won
			if won {
				got = append(got, s.seen[winner]...)
			}
		}
		want := s.wantedRecords()
		slices.Sort(got)
		slices.Sort(want)
		if allWon && !slices.Equal(got, want) || !isSubset(got, want) {
			return fmt.Errorf("%s read %v, not %v", s.name, got, want)
		}
	}
	return nil
}

// checkPublished makes sure that an output holds no work that was made from records which were later replaced.
func (tr *trial) checkPublished(winners []engine.Winner) error {
	for _, w := range winners {
		s := tr.stages[w.Attempt.Task.Vertex]
		if s.isSettled() && !isSubset(s.seen[w.Attempt], s.wantedRecords()) {
			return fmt.Errorf("the work of %v is published, and it read %v, not of %v", w.Attempt, s.seen[w.Attempt], s.wantedRecords())
		}
	}
	return nil
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(record string) bool { return !slices.Contains(all, record) })
}

var leftOutByTez = regexp.MustCompile(`(?m)^\| (\w+) \| (\w+) \| (\w+) \| none(, reached)? \|`)

func checkReachedPairsAreDocumented(t *testing.T, report sim.Report) {
	page, err := os.ReadFile("../../docs/tez.md")
	require.NoError(t, err)
	machines := map[string]string{"vertex": "Vertex", "task": "Task", "attempt": "Attempt", "dag": "DAG"}
	rows := leftOutByTez.FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		// Fewer seeds reach fewer pairs.
		if reached, said := report.Reached[sim.Pair{Machine: machines[row[1]], State: row[2], Event: row[3]}], row[4] != ""; reached || report.Runs >= 100_000 {
			assert.Equal(t, reached, said, "whether docs/tez.md says that this is reached: %s", row[0])
		}
	}
}
