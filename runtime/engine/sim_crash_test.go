package engine

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

var crashSeeds = flag.Int("crash-seeds", 12, "how many random DAGs to crash at every write of their history")

// A seed's run is the same up to the crash, so counting up crashes it at each of its writes in turn.
func TestRandomDAGsCrashAtEveryWrite(t *testing.T) {
	runs, endings := 0, map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+uint64(*crashSeeds); seed++ {
		for write, crashed := 1, true; crashed; write, runs = write+1, runs+1 {
			var c *crashTrial
			// The runs that measure the scenario do not crash, or each crash would change the seed's choices.
			pilotsLeft := 8
			report, err := sim.Explore(func(w *sim.World) {
				if pilotsLeft--; pilotsLeft >= 0 {
					newCrashTrial(w, 0)
				} else {
					c = newCrashTrial(w, write)
				}
			}, sim.Runs(1), sim.FirstSeed(seed), sim.MaxSteps(50_000))
			require.NoError(t, err)
			if report.Failure != nil {
				t.Fatalf("with a crash at write %d: %v", write, report.Failure)
			}
			crashed = c.crashes > 0
			endings[fmt.Sprintf("%v (%v)", c.run.dag.end, c.run.dag.why.Cause)]++
		}
	}
	t.Log(runs, "runs:", endings)
	assert.Greater(t, endings["SUCCEEDED (none)"], runs/4)
}

// crashTrial is a trial whose process dies and starts again.
type crashTrial struct {
	*trial
	disk    []Entry
	synced  int
	depots  map[*store]*depot
	crashes int
	// won has the tasks that history says have succeeded, and need not run again.
	won map[model.TaskID]bool
}

// life is one process. Once it is dead, its run goes on to its end, and can touch nothing.
type life struct {
	*crashTrial
	dead bool
	// writesLeft counts down to the crash.
	writesLeft int
}

// depot is what is on disk of an output.
type depot struct {
	recovers, verifies bool
	published          bool
	landings           int
	staged             map[model.AttemptID]bool
}

func newCrashTrial(w *sim.World, crashAt int) *crashTrial {
	c := &crashTrial{trial: newTrial(w), depots: map[*store]*depot{}}
	for _, s := range c.stores {
		c.depots[s] = &depot{recovers: !c.chance(4), verifies: !c.chance(4), staged: map[model.AttemptID]bool{}}
	}
	c.startLife(crashAt)
	w.Invariant("the hooks' own checks", func() error { return errors.Join(c.faults...) })
	w.AtRest("the last run ends as it should", c.checkLastRun)
	w.AtRest("each record is read as its edge says", c.checkRecords)
	return c
}

func (c *crashTrial) startLife(writes int) {
	l := &life{crashTrial: c, writesLeft: writes}
	c.won = map[model.TaskID]bool{}
	for _, e := range c.disk {
		if e.Kind == AttemptFinished {
			c.won[e.Attempt.Task] = e.End == model.Succeeded
		}
	}
	options := []Option{WithDispatcher(c.Dispatcher()), WithExecutor(c.ReliablePool(4)), WithSlots(c.slots), WithHistory(l, "")}
	if c.perVertex {
		options = append(options, CommitPerVertex())
	}
	run, err := l.copyGraph().Start(context.Background(), options...)
	if err != nil {
		c.fault("it does not start: %w", err)
		return
	}
	if c.run = run; c.chance(8) {
		c.Sender("the user", sim.Do("kills the DAG", func() { run.Kill(context.Canceled) }))
	}
	if c.crashes == 1 && c.chance(4) {
		c.Sender("the system", sim.Do("kills the process", l.crash))
	}
}

// crash keeps what was synced, and some of the rest.
func (l *life) crash() {
	if l.dead {
		return
	}
	l.dead, l.disk = true, l.disk[:len(l.disk)-l.Choose(2)*l.Choose(len(l.disk)-l.synced+1)]
	l.synced = len(l.disk)
	l.crashes++
	l.Sender("the operator", sim.Do("starts it again", func() {
		if l.run != nil {
			l.run.Kill(nil)
		}
		l.startLife(l.Choose(3) * l.Choose(30))
	}))
}

func (l *life) Past() ([]Entry, error) { return overJSON(l.disk), nil }

func (l *life) Append(e Entry) error {
	if l.writesLeft--; l.writesLeft == 0 {
		l.crash()
	}
	if !l.dead {
		l.disk = append(l.disk, e)
	}
	return nil
}

func (l *life) Sync(context.Context) error {
	if !l.dead {
		l.synced = len(l.disk)
	}
	return nil
}

// copyGraph gives the life a DAG of its own, since a process shares nothing with the one before.
func (l *life) copyGraph() *DAG {
	g := NewDAG(l.graph.name)
	outputs := func(from []output) (to []output) {
		for _, o := range from {
			to = append(to, output{o.name, l.committer(o.committer.(*store))})
		}
		return to
	}
	for _, s := range l.stages {
		v := g.Vertex(s.name, s.tasks, func(ctx context.Context, t *Task) error { return l.work(ctx, s, t) }, s.options...)
		v.inputs, v.outputs = s.inputs, outputs(s.outputs)
	}
	for _, group := range l.graph.groups {
		g.Group(group.name, g.vertices[:2]...).outputs = outputs(group.outputs)
	}
	for _, e := range l.graph.edges {
		g.edges = append(g.edges, connection{g.vertices[e.from.id], g.vertices[e.to.id], e.router, e.via})
	}
	return g
}

func (l *life) work(ctx context.Context, s *stage, t *Task) error {
	if l.dead {
		return Fatal(errBoom)
	}
	restaged := slices.ContainsFunc(l.stores, func(st *store) bool { return slices.Contains(st.writers, s) && !l.depots[st].recovers })
	if lost := l.odds[inputIsLost] > 0; l.won[t.ID().Task] && !restaged && !lost {
		l.fault("task %d of %s had succeeded, and runs again", t.Index(), s.name)
	}
	err := s.readAndWrite(ctx, t)
	for _, st := range l.stores {
		if slices.Contains(st.writers, s) && !l.dead {
			l.depots[st].staged[t.ID()] = true
		}
	}
	return err
}

// view is a life's committer for a depot.
type view struct {
	*life
	*depot
	winners []Winner
}

type (
	recovering struct{ *view }
	verifying  struct{ *view }
)

func (l *life) committer(s *store) commit.Committer {
	switch v := (&view{life: l, depot: l.depots[s]}); {
	case v.recovers && v.verifies:
		return struct {
			*view
			recovering
			verifying
		}{v, recovering{v}, verifying{v}}
	case v.recovers:
		return recovering{v}
	case v.verifies:
		return verifying{v}
	default:
		return v
	}
}

// do lets a crash fall before or after an effect.
func (v *view) do(ctx context.Context, effect func()) error {
	if yield(ctx); !v.dead {
		effect()
	}
	yield(ctx)
	return nil
}

func (v *view) Setup(ctx context.Context) error {
	return v.do(ctx, func() {
		if !v.recovers {
			clear(v.staged)
		}
	})
}

func (*view) Place() string                 { return "" }
func (*view) Cleanup(context.Context) error { return nil }

func (v *view) Collect(_ context.Context, winners []Winner) error {
	v.winners = winners
	return nil
}

func (v *view) Commit(ctx context.Context) error {
	return v.do(ctx, func() {
		if !slices.ContainsFunc(v.disk[:v.synced], func(e Entry) bool { return strings.HasSuffix(string(e.Kind), "commit started") }) {
			v.fault("a commit has started before the record of that is durable")
		}
		if slices.ContainsFunc(v.winners, func(w Winner) bool { return !v.staged[w.Attempt] }) {
			v.fault("of the winners %v, only %v have their work staged", v.winners, v.staged)
		}
		if v.published, v.landings = true, v.landings+1; v.landings > 1 {
			v.fault("an output has been committed twice")
		}
	})
}

func (v *view) Abort(ctx context.Context) error {
	return v.do(ctx, func() {
		v.published = false
		clear(v.staged)
	})
}

func (recovering) Adopt(context.Context, string) error { return nil }

func (r recovering) RecoverTask(_ context.Context, w Winner) (bool, error) {
	return r.staged[w.Attempt], nil
}

func (v verifying) Landed(context.Context) (bool, error) { return v.published, nil }

func (c *crashTrial) checkLastRun() error {
	if !c.run.isDone() {
		return errors.New("it is not done")
	}
	err := c.run.Wait()
	for _, s := range c.stores {
		if d := c.depots[s]; d.published != (err == nil) && (err == nil || !c.perVertex) {
			return fmt.Errorf("an output is %+v, and the run's error is %w", *d, err)
		}
	}
	first := slices.IndexFunc(c.disk, func(e Entry) bool { return e.Kind == DAGEnding })
	ended, failed := errors.AsType[*DAGError](err)
	switch {
	case first >= 0 && (!failed || ended.End != c.disk[first].End):
		return fmt.Errorf("history says %v, and the run's error is %w", c.disk[first].End, err)
	case c.disk[len(c.disk)-1].Kind != RunCleared:
		return errors.New("it has not cleared up")
	case !failed, ended.End == model.Killed:
		return nil
	case ended.Cause == model.RecoveryFailure && slices.ContainsFunc(c.stores, func(s *store) bool { return !c.depots[s].verifies }):
		return nil
	case ended.End == model.Failed && ended.Cause != model.Stalled && c.troubled:
		return nil
	}
	return fmt.Errorf("only a crash has gone wrong, and yet: %w", err)
}
