package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/journal"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// pipeline is a journalled DAG, a -> b, whose three b tasks each make a file of the folder "out".
type pipeline struct {
	t       *testing.T
	dir     string
	history *enginetest.History
	// before runs at the start of each attempt, with a name such as "b2".
	before func(ctx context.Context, task string) error
	// wrap changes b's committer, and more adds to the DAG.
	wrap    func(engine.Collector) commit.Committer
	more    func(*engine.DAG)
	options []engine.Option

	mu  sync.Mutex
	ran []string
}

func newPipeline(t *testing.T) *pipeline {
	p := &pipeline{t: t, dir: t.TempDir(), history: &enginetest.History{}, more: func(*engine.DAG) {}}
	p.wrap = func(c engine.Collector) commit.Committer { return c }
	p.at("", nil)
	return p
}

// at makes one task call f, and lets the others work.
func (p *pipeline) at(task string, f func(context.Context) error) {
	p.before = func(ctx context.Context, running string) error {
		if running != task {
			return nil
		}
		return f(ctx)
	}
}

func (p *pipeline) note(ctx context.Context, t *engine.Task) error {
	name := fmt.Sprint(t.Vertex(), t.Index())
	p.mu.Lock()
	p.ran = append(p.ran, name)
	p.mu.Unlock()
	return p.before(ctx, name)
}

func (p *pipeline) dag() *engine.DAG {
	g := engine.NewDAG("pipeline")
	a := g.Vertex("a", 2, inOrder(p.note, writeAll("b")))
	b := g.Vertex("b", 3, inOrder(p.note, readAll("a", nil), createFile))
	g.Connect(a, b.Output("o", p.wrap(engine.Directory(filepath.Join(p.dir, "out")))), edge.Broadcast)
	p.more(g)
	return g
}

func (p *pipeline) with(version string) []engine.Option {
	return append([]engine.Option{engine.WithSlots(1), engine.WithHistory(p.history, version), engine.WithTempDir(p.dir)}, p.options...)
}

func (p *pipeline) run(ctx context.Context) error {
	p.ran = nil
	return p.dag().Run(ctx, p.with("v1")...)
}

// stopAtLastTask runs until b2 ends the run's context.
func (p *pipeline) stopAtLastTask() error {
	ctx, cancel := context.WithCancel(p.t.Context())
	defer cancel()
	p.at("b2", func(attempt context.Context) error {
		cancel()
		return untilStopped(attempt, nil)
	})
	defer p.at("", nil)
	return p.run(ctx)
}

// finish checks that the next run succeeds after running just these tasks, and leaves only its output.
func (p *pipeline) finish(ran ...string) {
	p.t.Helper()
	require.NoError(p.t, p.run(p.t.Context()))
	assert.ElementsMatch(p.t, ran, p.ran)
	assert.Len(p.t, filesIn(p.t, p.dir, "out", "b", "*"), 3)
	assert.Empty(p.t, slices.Concat(filesIn(p.t, p.dir, ".*"), filesIn(p.t, p.dir, "fsmgen-*")))
}

func fails(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

func TestRunWhoseContextEndsIsResumed(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		err := p.stopAtLastTask()
		assert.EqualError(t, err, `DAG "pipeline" was stopped: context canceled`)
		assert.Equal(t, &engine.DAGError{DAG: "pipeline", End: model.Killed, Cause: model.DAGStopped, Err: context.Canceled, Resumable: true}, err)
		assert.NoDirExists(t, filepath.Join(p.dir, "out"))
		assert.Equal(t, len(p.history.Entries), p.history.Synced)

		require.ErrorIs(t, p.run(cancelled()), context.Canceled)
		p.finish("b2")
	})
}

func TestRunWithoutHistoryLeavesNothingWhenItsContextEnds(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		p.options = []engine.Option{engine.WithHistory(nil, "")}
		assert.Equal(t, &engine.DAGError{DAG: "pipeline", End: model.Killed, Cause: model.DAGKill, Err: context.Canceled}, p.stopAtLastTask())
		assert.Empty(t, enginetest.Tree(t, p.dir))
	})
}

func TestFailedRunIsResumedWithAFreshBudget(t *testing.T) {
	for _, failure := range []error{errBoom, engine.Fatal(errBoom), engine.Interrupted(errBoom)} {
		inBubble(t, func(t *testing.T, _ *engine.DAG) {
			p := newPipeline(t)
			p.options = []engine.Option{engine.WithDefaults(engine.MaxAttempts(4))}
			p.at("b2", fails(failure))
			require.ErrorIs(t, p.run(t.Context()), errBoom)
			assert.NoDirExists(t, filepath.Join(p.dir, "out"))

			failuresLeft := 3
			p.at("b2", func(context.Context) error {
				if failuresLeft == 0 {
					return nil
				}
				failuresLeft--
				return errBoom
			})
			p.finish("b2", "b2", "b2", "b2")
		})
	}
}

func TestToleratedFailureOfAFinishedVertexIsNotTriedAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		p.options = []engine.Option{engine.WithDefaults(engine.Tolerate(50))}
		ctx, cancel := context.WithCancel(t.Context())
		p.before = func(attempt context.Context, task string) error {
			switch task {
			case "a1":
				return errBoom
			case "b2":
				time.Sleep(time.Hour)
				cancel()
				return untilStopped(attempt, nil)
			}
			return nil
		}
		require.ErrorIs(t, p.run(ctx), context.Canceled)
		p.at("", nil)
		p.finish("b2")
	})
}

// flakyCommit is a committer that can take nothing over, and whose commit fails a moment after the others have landed.
type flakyCommit struct {
	err   error
	calls []string
}

func (c *flakyCommit) Setup(context.Context) error {
	c.calls = append(c.calls, "set up")
	return nil
}

func (c *flakyCommit) Commit(context.Context) error {
	time.Sleep(time.Second)
	c.calls = append(c.calls, "commit")
	return c.err
}

func (c *flakyCommit) Abort(context.Context) error {
	c.calls = append(c.calls, "abort")
	return nil
}

func TestFailedCommitWithdrawsTheOtherOutputsAndKeepsTheirWork(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p, other := newPipeline(t), &flakyCommit{err: errBoom}
		p.more = func(g *engine.DAG) { g.Vertex("c", 1, p.note).Output("o", other) }
		require.ErrorIs(t, p.run(t.Context()), errBoom)
		assert.NoDirExists(t, filepath.Join(p.dir, "out"))

		other.err = nil
		p.finish("c0")
		assert.Equal(t, []string{"set up", "commit", "abort", "set up", "commit"}, other.calls)
	})
}

func TestOutputCommittedPerVertexStaysThroughFailures(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p, other := newPipeline(t), &flakyCommit{err: errBoom}
		p.options = []engine.Option{engine.CommitPerVertex()}
		p.more = func(g *engine.DAG) { g.Vertex("c", 1, p.note).Output("o", other) }
		for range 2 {
			require.ErrorIs(t, p.run(t.Context()), errBoom)
			assert.Len(t, filesIn(t, p.dir, "out", "b", "*"), 3)
		}
		other.err = nil
		p.finish("c0")
	})
}

func TestKillIsFinal(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		p.at("b2", func(ctx context.Context) error { return untilStopped(ctx, nil) })
		run := start(t, p.dag(), p.with("v1")...)
		time.Sleep(time.Hour)
		run.Kill(errBoom)
		ended, _ := errors.AsType[*engine.DAGError](run.Wait())
		assert.False(t, ended.Resumable)
		assert.Empty(t, enginetest.Tree(t, p.dir))
		assert.ErrorIs(t, p.run(t.Context()), engine.ErrEndedEarlier)
	})
}

func TestAbandonClearsUpEvenIfTheInputHasChanged(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		require.NoError(t, p.dag().Abandon(t.Context(), p.with("v1")...))
		assert.Empty(t, p.history.Entries, "there is nothing to abandon yet")

		require.Error(t, p.stopAtLastTask())
		require.NotEmpty(t, enginetest.Tree(t, p.dir))
		p.ran = nil
		for range 2 {
			require.NoError(t, p.dag().Abandon(t.Context(), p.with("v2")...))
		}
		assert.Empty(t, p.ran)
		assert.Empty(t, enginetest.Tree(t, p.dir))
		assert.EqualError(t, p.run(t.Context()), `DAG "pipeline" was killed: an earlier run ended so: it was abandoned`)
	})
}

func TestAbandonLeavesASuccessAndRefusesAnotherDAG(t *testing.T) {
	inBubble(t, func(t *testing.T, other *engine.DAG) {
		p := newPipeline(t)
		p.finish("a0", "a1", "b0", "b1", "b2")
		require.NoError(t, p.dag().Abandon(t.Context(), p.with("v1")...))
		p.finish()

		other.Vertex("v", 1, nothing)
		assert.ErrorIs(t, other.Abandon(t.Context(), p.with("v1")...), engine.ErrOtherHistory)
		assert.ErrorIs(t, other.Abandon(t.Context()), engine.ErrInvalid)
	})
}

func TestStagedFileWithOtherBytesIsMadeAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		require.Error(t, p.stopAtLastTask())
		require.NoError(t, os.WriteFile(filesIn(t, p.dir, ".out.*", "*", "b", "1")[0], []byte{0}, 0o666))
		p.finish("b1", "b2")
		assert.Equal(t, "1", enginetest.Tree(t, p.dir)["out/b/1"])
	})
}

func TestDefaultRetriesRideOutAShortFault(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		began := time.Now()
		g.Vertex("v", 1, func(context.Context, *engine.Task) error {
			if time.Since(began) < 500*time.Millisecond {
				return errBoom
			}
			return nil
		})
		r := start(t, g)
		synctest.Wait()
		assert.Equal(t, []string{"the pause before a retry of 1 task"}, r.Status().Vertices[0].WaitingFor)
		require.NoError(t, r.Wait())
		assert.Equal(t, 700*time.Millisecond, time.Since(began))
	})
}

func TestKillIsFinalEvenAfterAStop(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		p.at("b2", func(context.Context) error { return enginetest.Sleep(t.Context(), time.Hour) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		run, err := p.dag().Start(ctx, p.with("v1")...)
		require.NoError(t, err)
		time.Sleep(time.Minute)
		run.Kill(errBoom)
		assert.ErrorIs(t, run.Wait(), context.DeadlineExceeded)
		assert.Empty(t, enginetest.Tree(t, p.dir))
		assert.ErrorIs(t, p.run(t.Context()), engine.ErrEndedEarlier)
	})
}

func TestToleratedTaskIsTriedAgainOnceItIsNoLongerTolerated(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		p.options = []engine.Option{engine.WithDefaults(engine.Tolerate(50)), engine.WithSlots(2)}
		p.more = func(g *engine.DAG) { g.Vertex("c", 1, inOrder(takes(time.Hour), p.note)) }
		p.before = func(_ context.Context, task string) error {
			if task == "a1" || task == "c0" {
				return engine.Fatal(errBoom)
			}
			return nil
		}
		require.ErrorIs(t, p.run(t.Context()), errBoom)
		p.options = nil
		p.at("", nil)
		p.finish("a0", "a1", "b0", "b1", "b2", "c0")
	})
}

// forgetful says once, wrongly, that a winner's work is gone.
type forgetful struct {
	directory
	forgets *bool
}

func (f forgetful) RecoverTask(ctx context.Context, w engine.Winner) (bool, error) {
	if *f.forgets {
		*f.forgets = false
		return false, nil
	}
	return f.directory.RecoverTask(ctx, w)
}

// A source may have changed meanwhile, with nothing left to mark that work as stale.
func TestWorkThatOneRunHasGivenUpNeverComesBack(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p, forgets := newPipeline(t), false
		p.wrap = func(c engine.Collector) commit.Committer { return forgetful{c.(directory), &forgets} }
		require.Error(t, p.stopAtLastTask())

		forgets = true
		p.options = []engine.Option{engine.WithDefaults(onStart(func(*vm.Context) error { return nil }))}
		require.ErrorContains(t, p.run(t.Context()), "nothing more can happen")
		p.options = nil
		p.finish("b0", "b2")
	})
}

func TestDataInAnEarlierTemporaryFolderIsRemovedToo(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		p := newPipeline(t)
		require.Error(t, p.stopAtLastTask())
		p.options = []engine.Option{engine.WithTempDir(t.TempDir())}
		p.finish("a0", "a1", "b2")
	})
}

func TestManyDamagedFilesAreMadeAgainAtOnce(t *testing.T) {
	for _, mode := range [][]engine.Option{nil, {engine.CommitPerVertex()}} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			dir := t.TempDir()
			failOnce := func(_ context.Context, t *engine.Task) error {
				if t.Attempt() == 0 {
					return engine.Fatal(errBoom)
				}
				return nil
			}
			a := g.Vertex("a", 30, inOrder(writeAll("b"), createFile)).Output("o", engine.Directory(filepath.Join(dir, "out")))
			g.Connect(a, g.Vertex("b", 1, inOrder(failOnce, readAll("a", nil))), edge.Broadcast)
			options := append([]engine.Option{engine.WithHistory(&enginetest.History{}, ""), engine.WithTempDir(dir)}, mode...)
			require.ErrorIs(t, g.Run(t.Context(), options...), errBoom)
			for _, path := range filesIn(t, dir, "fsmgen-*", "*") {
				data, err := os.ReadFile(path)
				require.NoError(t, err)
				data[100]++
				require.NoError(t, os.WriteFile(path, data, 0o666))
			}
			assert.LessOrEqual(t, succeed(t, g, options...).Vertices[1].Attempts.Killed, 1)
		})
	}
}

// twoOutputs has one task that writes the same text to a file of the folders "first" and "second".
func twoOutputs(dir string, text func(*engine.Task) string, second func(engine.Collector) commit.Committer) *engine.DAG {
	g := engine.NewDAG("two outputs")
	v := g.Vertex("v", 1, func(_ context.Context, t *engine.Task) error {
		for _, output := range []string{"first", "second"} {
			if file, err := t.Create(output, "f"); err == nil {
				_, _ = file.WriteString(text(t)) // The attempt keeps an error.
			}
		}
		return nil
	}).Output("first", engine.Directory(filepath.Join(dir, "first")))
	g.Group("group", v).Output("second", second(engine.Directory(filepath.Join(dir, "second"))))
	return g
}

func attemptNumber(t *engine.Task) string { return fmt.Sprint(t.Attempt()) }

func TestCommitThatACrashHasSplitIsTakenBackSoThatOutputsAgree(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		dir, saved, history := t.TempDir(), filepath.Join(t.TempDir(), "saved"), &enginetest.History{}
		var entries []engine.Entry
		crashBeforeCommit := func(c engine.Collector) commit.Committer {
			return paused{c.(directory), func() {
				time.Sleep(time.Second)
				entries, _ = history.Past()
				assert.NoError(t, os.CopyFS(saved, os.DirFS(dir)))
			}, func() {}}
		}
		succeed(t, twoOutputs(dir, attemptNumber, crashBeforeCommit), engine.WithHistory(history, ""))
		require.NoError(t, errors.Join(os.RemoveAll(dir), os.Rename(saved, dir)))
		require.NoError(t, os.Remove(filesIn(t, dir, ".second.*", "f")[0]))

		noCrash := func(c engine.Collector) commit.Committer { return paused{c.(directory), func() {}, func() {}} }
		succeed(t, twoOutputs(dir, attemptNumber, noCrash), engine.WithHistory(&enginetest.History{Entries: entries}, ""))
		assert.Equal(t, map[string]string{"first/f": "1", "second/f": "1"}, enginetest.Tree(t, dir))
	})
}

func TestTaskThatRunsAgainForOneOutputMustAgreeWithAnotherThatStands(t *testing.T) {
	for agrees, text := range map[bool]func(*engine.Task) string{false: attemptNumber, true: (*engine.Task).Vertex} {
		inBubble(t, func(t *testing.T, _ *engine.DAG) {
			dir := t.TempDir()
			options := []engine.Option{engine.CommitPerVertex(), engine.WithHistory(&enginetest.History{}, ""), engine.WithTempDir(dir)}
			failing := twoOutputs(dir, text, func(c engine.Collector) commit.Committer { return lateFailure{c} })
			require.ErrorIs(t, failing.Run(t.Context(), options...), errBoom)
			err := twoOutputs(dir, text, func(c engine.Collector) commit.Committer { return struct{ engine.Collector }{c} }).Run(t.Context(), options...)
			if agrees {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, `its files differ from those that it wrote before, and output "first" of vertex "v" is already committed`)
			}
		})
	}
}

func TestJournalServesOneRunAtATime(t *testing.T) {
	j, err := journal.Open(t.TempDir())
	require.NoError(t, err)
	defer func() { assert.NoError(t, j.Close()) }()
	newDAG := func(code engine.TaskFunc) *engine.DAG {
		g := engine.NewDAG("d")
		g.Vertex("v", 1, code)
		return g
	}
	history := engine.WithHistory(j, "")
	ctx, stop := context.WithCancel(t.Context())
	first, err := newDAG(untilStopped).Start(ctx, history)
	require.NoError(t, err)
	assert.ErrorIs(t, newDAG(nothing).Run(t.Context(), history), journal.ErrInUse)
	assert.ErrorIs(t, newDAG(nothing).Abandon(t.Context(), history), journal.ErrInUse)
	stop()
	require.ErrorIs(t, first.Wait(), context.Canceled)
	assert.ErrorIs(t, newDAG(nothing).Run(t.Context(), engine.WithHistory(j, "other")), engine.ErrOtherHistory)
	assert.NoError(t, newDAG(nothing).Run(t.Context(), history))
}

func TestKillAfterAStopIsReportedAsAKill(t *testing.T) {
	r := enginetest.NewRig(t)
	r.AddVertex("v", 1)
	r.Start()
	r.DAG.Terminate(model.DAGStopped, context.Canceled)
	r.Settle()
	r.Kill(errBoom)
	err := r.Finish()
	assert.ErrorContains(t, err, `DAG "test" was killed`)
	assert.ErrorIs(t, err, errBoom)
}
