package engine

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
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// pipeline is a journalled DAG, a -> b, whose three b tasks each make a file of the folder "out".
type pipeline struct {
	t       *testing.T
	dir     string
	history *memoryHistory
	// before runs at the start of each attempt, with a name such as "b2".
	before func(ctx context.Context, task string) error
	// wrap changes b's committer, and more adds to the DAG.
	wrap    func(Collector) commit.Committer
	more    func(*DAG)
	options []Option

	mu  sync.Mutex
	ran []string
}

func newPipeline(t *testing.T) *pipeline {
	p := &pipeline{t: t, dir: t.TempDir(), history: &memoryHistory{}, more: func(*DAG) {}}
	p.wrap = func(c Collector) commit.Committer { return c }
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

func (p *pipeline) note(ctx context.Context, t *Task) error {
	name := fmt.Sprint(t.Vertex(), t.Index())
	p.mu.Lock()
	p.ran = append(p.ran, name)
	p.mu.Unlock()
	return p.before(ctx, name)
}

func (p *pipeline) dag() *DAG {
	g := NewDAG("pipeline")
	a := g.Vertex("a", 2, inOrder(p.note, writeAll("b")))
	b := g.Vertex("b", 3, inOrder(p.note, readAll("a", nil), createFile))
	g.Connect(a, b.Output("o", p.wrap(Directory(filepath.Join(p.dir, "out")))), edge.Broadcast)
	p.more(g)
	return g
}

func (p *pipeline) with(version string) []Option {
	return append([]Option{WithSlots(1), WithHistory(p.history, version), WithTempDir(p.dir)}, p.options...)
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
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		err := p.stopAtLastTask()
		assert.EqualError(t, err, `DAG "pipeline" was stopped: context canceled`)
		assert.Equal(t, &DAGError{DAG: "pipeline", End: model.Killed, Cause: model.DAGStopped, Err: context.Canceled, Resumable: true}, err)
		assert.NoDirExists(t, filepath.Join(p.dir, "out"))
		assert.Equal(t, len(p.history.entries), p.history.synced)

		require.ErrorIs(t, p.run(cancelled()), context.Canceled)
		p.finish("b2")
	})
}

func TestRunWithoutHistoryLeavesNothingWhenItsContextEnds(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		p.options = []Option{WithHistory(nil, "")}
		assert.Equal(t, &DAGError{DAG: "pipeline", End: model.Killed, Cause: model.DAGKill, Err: context.Canceled}, p.stopAtLastTask())
		assert.Empty(t, tree(t, p.dir))
	})
}

func TestFailedRunIsResumedWithAFreshBudget(t *testing.T) {
	for _, failure := range []error{errBoom, Fatal(errBoom), Interrupted(errBoom)} {
		inBubble(t, func(t *testing.T, _ *DAG) {
			p := newPipeline(t)
			p.options = []Option{WithDefaults(MaxAttempts(4))}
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
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		p.options = []Option{WithDefaults(Tolerate(50))}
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
	inBubble(t, func(t *testing.T, _ *DAG) {
		p, other := newPipeline(t), &flakyCommit{err: errBoom}
		p.more = func(g *DAG) { g.Vertex("c", 1, p.note).Output("o", other) }
		require.ErrorIs(t, p.run(t.Context()), errBoom)
		assert.NoDirExists(t, filepath.Join(p.dir, "out"))

		other.err = nil
		p.finish("c0")
		assert.Equal(t, []string{"set up", "commit", "abort", "set up", "commit"}, other.calls)
	})
}

func TestOutputCommittedPerVertexStaysThroughFailures(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		p, other := newPipeline(t), &flakyCommit{err: errBoom}
		p.options = []Option{CommitPerVertex()}
		p.more = func(g *DAG) { g.Vertex("c", 1, p.note).Output("o", other) }
		for range 2 {
			require.ErrorIs(t, p.run(t.Context()), errBoom)
			assert.Len(t, filesIn(t, p.dir, "out", "b", "*"), 3)
		}
		other.err = nil
		p.finish("c0")
	})
}

func TestKillIsFinal(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		p.at("b2", func(ctx context.Context) error { return untilStopped(ctx, nil) })
		run := start(t, p.dag(), p.with("v1")...)
		time.Sleep(time.Hour)
		run.Kill(errBoom)
		ended, _ := errors.AsType[*DAGError](run.Wait())
		assert.False(t, ended.Resumable)
		assert.Empty(t, tree(t, p.dir))
		assert.ErrorIs(t, p.run(t.Context()), ErrEndedEarlier)
	})
}

func TestAbandonClearsUpEvenIfTheInputHasChanged(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		require.NoError(t, p.dag().Abandon(t.Context(), p.with("v1")...))
		assert.Empty(t, p.history.entries, "there is nothing to abandon yet")

		require.Error(t, p.stopAtLastTask())
		require.NotEmpty(t, tree(t, p.dir))
		p.ran = nil
		for range 2 {
			require.NoError(t, p.dag().Abandon(t.Context(), p.with("v2")...))
		}
		assert.Empty(t, p.ran)
		assert.Empty(t, tree(t, p.dir))
		assert.EqualError(t, p.run(t.Context()), `DAG "pipeline" was killed: an earlier run ended so: it was abandoned`)
	})
}

func TestAbandonLeavesASuccessAndRefusesAnotherDAG(t *testing.T) {
	inBubble(t, func(t *testing.T, other *DAG) {
		p := newPipeline(t)
		p.finish("a0", "a1", "b0", "b1", "b2")
		require.NoError(t, p.dag().Abandon(t.Context(), p.with("v1")...))
		p.finish()

		other.Vertex("v", 1, nothing)
		assert.ErrorIs(t, other.Abandon(t.Context(), p.with("v1")...), ErrOtherHistory)
		assert.ErrorIs(t, other.Abandon(t.Context()), ErrInvalid)
	})
}

func TestStagedFileWithOtherBytesIsMadeAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		require.Error(t, p.stopAtLastTask())
		require.NoError(t, os.WriteFile(filesIn(t, p.dir, ".out.*", "*", "b", "1")[0], []byte{0}, 0o666))
		p.finish("b1", "b2")
		assert.Equal(t, "1", tree(t, p.dir)["out/b/1"])
	})
}

func TestDefaultRetriesRideOutAShortFault(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		began := time.Now()
		g.Vertex("v", 1, func(context.Context, *Task) error {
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
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		p.at("b2", func(context.Context) error { return sleep(t.Context(), time.Hour) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		run, err := p.dag().Start(ctx, p.with("v1")...)
		require.NoError(t, err)
		time.Sleep(time.Minute)
		run.Kill(errBoom)
		assert.ErrorIs(t, run.Wait(), context.DeadlineExceeded)
		assert.Empty(t, tree(t, p.dir))
		assert.ErrorIs(t, p.run(t.Context()), ErrEndedEarlier)
	})
}

func TestToleratedTaskIsTriedAgainOnceItIsNoLongerTolerated(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		p.options = []Option{WithDefaults(Tolerate(50)), WithSlots(2)}
		p.more = func(g *DAG) { g.Vertex("c", 1, inOrder(takes(time.Hour), p.note)) }
		p.before = func(_ context.Context, task string) error {
			if task == "a1" || task == "c0" {
				return Fatal(errBoom)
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
	*directory
	forgets *bool
}

func (f forgetful) RecoverTask(ctx context.Context, w Winner) (bool, error) {
	if *f.forgets {
		*f.forgets = false
		return false, nil
	}
	return f.directory.RecoverTask(ctx, w)
}

// A source may have changed meanwhile, with nothing left to mark that work as stale.
func TestWorkThatOneRunHasGivenUpNeverComesBack(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		p, forgets := newPipeline(t), false
		p.wrap = func(c Collector) commit.Committer { return forgetful{c.(*directory), &forgets} }
		require.Error(t, p.stopAtLastTask())

		forgets = true
		p.options = []Option{WithDefaults(onStart(func(*vm.Context) error { return nil }))}
		require.ErrorContains(t, p.run(t.Context()), "nothing more can happen")
		p.options = nil
		p.finish("b0", "b2")
	})
}

func TestDataInAnEarlierTemporaryFolderIsRemovedToo(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		p := newPipeline(t)
		require.Error(t, p.stopAtLastTask())
		p.options = []Option{WithTempDir(t.TempDir())}
		p.finish("a0", "a1", "b2")
	})
}

func TestManyDamagedFilesAreMadeAgainAtOnce(t *testing.T) {
	for _, mode := range [][]Option{nil, {CommitPerVertex()}} {
		inBubble(t, func(t *testing.T, g *DAG) {
			dir := t.TempDir()
			failOnce := func(_ context.Context, t *Task) error {
				if t.Attempt() == 0 {
					return Fatal(errBoom)
				}
				return nil
			}
			a := g.Vertex("a", 30, inOrder(writeAll("b"), createFile)).Output("o", Directory(filepath.Join(dir, "out")))
			g.Connect(a, g.Vertex("b", 1, inOrder(failOnce, readAll("a", nil))), edge.Broadcast)
			options := append([]Option{WithHistory(&memoryHistory{}, ""), WithTempDir(dir)}, mode...)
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
func twoOutputs(dir string, text func(*Task) string, second func(Collector) commit.Committer) *DAG {
	g := NewDAG("two outputs")
	v := g.Vertex("v", 1, func(_ context.Context, t *Task) error {
		for _, output := range []string{"first", "second"} {
			if file, err := t.Create(output, "f"); err == nil {
				_, _ = file.WriteString(text(t)) // The attempt keeps an error.
			}
		}
		return nil
	}).Output("first", Directory(filepath.Join(dir, "first")))
	g.Group("group", v).Output("second", second(Directory(filepath.Join(dir, "second"))))
	return g
}

func attemptNumber(t *Task) string { return fmt.Sprint(t.Attempt()) }

func TestCommitThatACrashHasSplitIsTakenBackSoThatOutputsAgree(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *DAG) {
		dir, saved, history := t.TempDir(), filepath.Join(t.TempDir(), "saved"), &memoryHistory{}
		var entries []Entry
		crashBeforeCommit := func(c Collector) commit.Committer {
			return paused{c.(*directory), func() {
				time.Sleep(time.Second)
				entries, _ = history.Past()
				assert.NoError(t, os.CopyFS(saved, os.DirFS(dir)))
			}, func() {}}
		}
		succeed(t, twoOutputs(dir, attemptNumber, crashBeforeCommit), WithHistory(history, ""))
		require.NoError(t, errors.Join(os.RemoveAll(dir), os.Rename(saved, dir)))
		require.NoError(t, os.Remove(filesIn(t, dir, ".second.*", "f")[0]))

		noCrash := func(c Collector) commit.Committer { return paused{c.(*directory), func() {}, func() {}} }
		succeed(t, twoOutputs(dir, attemptNumber, noCrash), WithHistory(&memoryHistory{entries: entries}, ""))
		assert.Equal(t, map[string]string{"first/f": "1", "second/f": "1"}, tree(t, dir))
	})
}

func TestTaskThatRunsAgainForOneOutputMustAgreeWithAnotherThatStands(t *testing.T) {
	for agrees, text := range map[bool]func(*Task) string{false: attemptNumber, true: (*Task).Vertex} {
		inBubble(t, func(t *testing.T, _ *DAG) {
			dir := t.TempDir()
			options := []Option{CommitPerVertex(), WithHistory(&memoryHistory{}, ""), WithTempDir(dir)}
			failing := twoOutputs(dir, text, func(c Collector) commit.Committer { return lateFailure{c} })
			require.ErrorIs(t, failing.Run(t.Context(), options...), errBoom)
			err := twoOutputs(dir, text, func(c Collector) commit.Committer { return struct{ Collector }{c} }).Run(t.Context(), options...)
			if agrees {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, `its files differ from those that it wrote before, and output "first" of vertex "v" is already committed`)
			}
		})
	}
}
