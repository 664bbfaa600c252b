package engine_test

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
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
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
				pilotsLeft--
				if pilotsLeft >= 0 {
					newCrashTrial(w, 0)
				} else {
					c = newCrashTrial(w, write)
				}
			}, sim.Runs(1), sim.FirstSeed(seed), sim.MaxSteps(50_000), sim.MaxWork(0))
			require.NoError(t, err)
			if report.Failure != nil {
				t.Fatalf("with a crash at write %d: %v", write, report.Failure)
			}
			crashed = c.crashes > 0
			endings[endingOf(c.run)]++
		}
	}
	t.Log(runs, "runs:", endings)
	assert.Greater(t, endings["SUCCEEDED (none)"], runs/4)
}

func TestRandomDAGsStopFailAndResume(t *testing.T) {
	resumptions := map[model.End]int{}
	replacements := 0
	report := sim.Run(t, func(w *sim.World) {
		c := newCrashTrial(w, w.Choose(2)*w.Choose(40))
		w.AtRest("what has happened is counted", func() error {
			for _, end := range c.resumedAfter {
				resumptions[end]++
			}
			if slices.ContainsFunc(c.disk, func(e engine.Entry) bool { return e.Cause == model.InputChanged }) {
				replacements++
			}
			return nil
		})
	}, sim.Runs(*seeds), sim.FirstSeed(*firstSeed), sim.MaxSteps(100_000), sim.MaxWork(0))
	t.Logf("resumed after %v; records were replaced in %d", resumptions, replacements)
	if report.Runs > 1000 {
		assert.Greater(t, min(resumptions[model.Killed], resumptions[model.Failed], replacements), report.Runs/200, "the trials are too mild to say much")
	}
}

// crashTrial is a trial whose runs crash, are stopped or fail. An operator starts it again each time, and at last removes all trouble.
type crashTrial struct {
	*trial
	disk    []engine.Entry
	synced  int
	depots  map[*store]*depot
	crashes int
	current *life
	// resumedAfter lists how the runs ended that were neither the last nor crashed.
	resumedAfter []model.End
	// killed says that the user has called Kill, and calmRuns counts the runs since trouble ended.
	killed   bool
	calmRuns int
	// won has the tasks that history says have succeeded, and need not run again.
	won map[model.TaskID]bool
}

// life is one process. Once it is dead, its run goes on to its end, and can touch nothing.
type life struct {
	*crashTrial
	dead bool
	// hasSuccessor says that another life follows it.
	hasSuccessor bool
	// writesLeft counts down to the crash.
	writesLeft int
}

// depot is what is on disk of an output.
type depot struct {
	recovers, verifies, suspends bool
	published                    bool
	staged                       map[model.AttemptID]bool
	// hasLost says that staged work has gone, so tasks that had succeeded may run again.
	hasLost bool
	// landed holds the winners of its last commit.
	landed []engine.Winner
}

func newCrashTrial(w *sim.World, crashAt int) *crashTrial {
	c := &crashTrial{trial: newTrial(w), depots: map[*store]*depot{}}
	for _, s := range c.stores {
		c.depots[s] = &depot{recovers: !c.chance(4), verifies: !c.chance(4), suspends: !c.chance(4), staged: map[model.AttemptID]bool{}}
	}
	c.startLife(crashAt)
	w.Invariant("the hooks' own checks", func() error { return errors.Join(c.faults...) })
	w.Invariant("the operator watches", c.resumeIfEnded)
	w.AtRest("the last run ends as it should", c.checkLastRun)
	w.AtRest("each record is read as its edge says", c.checkRecords)
	return c
}

func (c *crashTrial) startLife(writes int) {
	l := &life{crashTrial: c, writesLeft: writes}
	c.current = l
	c.won = map[model.TaskID]bool{}
	for _, e := range c.disk {
		if e.Kind == engine.AttemptFinished {
			c.won[e.Attempt.Task] = e.End == model.Succeeded
		}
	}
	options := []engine.Option{engine.WithDispatcher(c.Dispatcher()), engine.WithExecutor(c.ReliablePool(4)), engine.WithSlots(c.slots), engine.WithHistory(l, "")}
	if c.perVertex {
		options = append(options, engine.CommitPerVertex())
	}
	run, err := l.build(l.work, l.committer).Start(context.Background(), options...)
	if err != nil {
		c.fault("it does not start: %w", err)
		return
	}
	c.run = run
	if c.calmRuns > 0 {
		return
	}
	if c.chance(12) {
		c.Sender("the user", sim.Do("kills the DAG", func() {
			c.killed = true
			run.Kill(context.Canceled)
		}))
	}
	if c.chance(3) {
		// The end of a real context would reach the run on a goroutine that the simulator does not control.
		c.Sender("a deploy", sim.Do("stops the run", func() { dagOf(run).Terminate(model.DAGStopped, context.Canceled) }))
	}
	if c.crashes == 1 && c.chance(4) {
		c.Sender("the system", sim.Do("kills the process", l.crash))
	}
}

// resumeIfEnded starts the DAG again after a run that was stopped or has failed.
func (c *crashTrial) resumeIfEnded() error {
	l := c.current
	if l.dead || l.hasSuccessor || !enginetest.IsDone(c.run) {
		return nil
	}
	ended, failed := errors.AsType[*engine.DAGError](c.run.Wait())
	switch {
	case !failed || c.killed && !ended.Resumable || c.calmRuns == mostCalmRuns:
		return nil
	case ended.End == model.Errored || ended.Cause == model.Stalled || !ended.Resumable:
		return ended
	case c.synced < len(c.disk):
		return errors.New("the run has ended before its history was on disk")
	case !c.perVertex && slices.ContainsFunc(c.stores, func(s *store) bool { return c.depots[s].published }):
		return fmt.Errorf("an output is published after %w", ended)
	}
	l.hasSuccessor = true
	c.resumedAfter = append(c.resumedAfter, ended.End)
	c.Sender("the operator", sim.Do("resumes the DAG", func() {
		if len(c.resumedAfter) > 1 {
			c.calmRuns++
			c.odds = [troubles]int{}
		} else {
			c.loseStagedWork()
		}
		c.startLife(0)
	}))
	return nil
}

// mostCalmRuns allows for a run that fails only because a crash has left a commit in doubt.
const mostCalmRuns = 2

// loseStagedWork makes tasks that had succeeded run again, and a fickle one then writes other records.
func (c *crashTrial) loseStagedWork() {
	for _, s := range c.stores {
		if d := c.depots[s]; !d.published && c.chance(2) {
			d.wipe()
		}
	}
}

func (d *depot) wipe() {
	clear(d.staged)
	d.hasLost = true
}

// crash keeps what was synced, and some of the rest.
func (l *life) crash() {
	if l.dead || l.hasSuccessor {
		return
	}
	l.dead, l.disk = true, l.disk[:len(l.disk)-l.Choose(2)*l.Choose(len(l.disk)-l.synced+1)]
	l.synced = len(l.disk)
	l.crashes++
	l.Sender("the operator", sim.Do("starts it again", func() {
		if l.run != nil {
			l.run.Kill(nil)
		}
		l.loseStagedWork()
		l.startLife(l.Choose(3) * l.Choose(30))
	}))
}

func (l *life) Past() ([]engine.Entry, error) { return overJSON(l.disk), nil }

func (l *life) Append(e engine.Entry) error {
	l.writesLeft--
	if l.writesLeft == 0 {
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

func (l *life) work(ctx context.Context, s *stage, t *engine.Task) error {
	if l.dead {
		return engine.Fatal(errBoom)
	}
	if l.won[t.ID().Task] && !l.mayRepeat(s) {
		l.fault("task %d of %s had succeeded, and runs again", t.Index(), s.name)
	}
	err := s.readAndWrite(ctx, t)
	if err == nil && l.chance(20) {
		err = t.AwaitCommit(ctx)
	}
	for _, st := range l.stores {
		if slices.Contains(st.writers, s) && !l.dead {
			l.depots[st].staged[t.ID()] = true
		}
	}
	return err
}

// mayRepeat reports whether there is a reason for the stage's finished tasks to run again.
func (l *life) mayRepeat(s *stage) bool {
	restaged := slices.ContainsFunc(l.stores, func(st *store) bool {
		return slices.Contains(st.writers, s) && (!l.depots[st].recovers || l.depots[st].hasLost)
	})
	// A task that is stale needs its other sources' data too, and that may have been released.
	replaced := slices.ContainsFunc(l.disk, func(e engine.Entry) bool { return e.Cause == model.InputChanged })
	return restaged || replaced || l.odds[inputIsLost] > 0
}

// view is a life's committer for a depot.
type view struct {
	*life
	*depot
	winners []engine.Winner
}

type (
	recovering struct{ *view }
	verifying  struct{ *view }
	suspending struct{ *view }
)

func (l *life) committer(s *store) commit.Committer {
	switch v := (&view{life: l, depot: l.depots[s]}); {
	case v.recovers && v.verifies && v.suspends:
		return struct {
			*view
			recovering
			verifying
			suspending
		}{v, recovering{v}, verifying{v}, suspending{v}}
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
	yield(ctx)
	if !v.dead {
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

func (v *view) Collect(_ context.Context, winners []engine.Winner) error {
	v.winners = winners
	return nil
}

func (v *view) Commit(ctx context.Context) error {
	return v.do(ctx, func() {
		if !slices.ContainsFunc(v.disk[:v.synced], func(e engine.Entry) bool { return strings.HasSuffix(string(e.Kind), "commit started") }) {
			v.fault("a commit has started before the record of that is durable")
		}
		if slices.ContainsFunc(v.winners, func(w engine.Winner) bool { return !v.staged[w.Attempt] }) {
			v.fault("of the winners %v, only %v have their work staged", v.winners, v.staged)
		}
		if v.published {
			v.fault("an output has been committed twice")
		}
		v.published = true
		v.landed = v.winners
	})
}

func (v *view) Abort(ctx context.Context) error {
	return v.do(ctx, func() {
		v.published = false
		v.wipe()
	})
}

func (s suspending) Suspend(ctx context.Context) error {
	return s.do(ctx, func() { s.published = false })
}

func (recovering) Adopt(context.Context, string) error { return nil }

func (r recovering) RecoverTask(_ context.Context, w engine.Winner) (bool, error) {
	return r.staged[w.Attempt], nil
}

func (v verifying) Landed(context.Context) (bool, error) { return v.published, nil }

func (c *crashTrial) checkLastRun() error {
	if !enginetest.IsDone(c.run) {
		return errors.New("it is not done")
	}
	err := c.run.Wait()
	for _, s := range c.stores {
		d := c.depots[s]
		if d.published != (err == nil) && (err == nil || !c.perVertex) {
			return fmt.Errorf("an output is %+v, and the run's error is %w", *d, err)
		}
		if err := c.checkPublished(d.landed); err != nil {
			return err
		}
	}
	recordedKill := slices.ContainsFunc(c.disk, func(e engine.Entry) bool { return e.Kind == engine.DAGEnding })
	ended, failed := errors.AsType[*engine.DAGError](err)
	switch {
	case recordedKill && (!failed || ended.Resumable):
		return fmt.Errorf("history has a kill, and the run's error is %w", err)
	case failed && ended.Resumable:
		return c.checkLastFailure(ended)
	case failed && !c.killed:
		return fmt.Errorf("nobody has killed it, and yet: %w", err)
	case c.disk[len(c.disk)-1].Kind != engine.RunCleared:
		return errors.New("it has not cleaned up")
	}
	return nil
}

// checkLastFailure accepts only the failures that the end of all trouble cannot prevent.
func (c *crashTrial) checkLastFailure(ended *engine.DAGError) error {
	// The simulator may hold any attempt up for longer than its time-out.
	mayTimeOut := slices.ContainsFunc(c.stages, func(s *stage) bool { return s.timed })
	hasCommittedOldRecords := c.perVertex && strings.Contains(ended.Error(), "is already committed with the old ones")
	if mayTimeOut || hasCommittedOldRecords || strings.Contains(ended.Error(), "has already got past AwaitCommit") {
		return nil
	}
	return fmt.Errorf("nothing goes wrong any more, and yet: %w", ended)
}
