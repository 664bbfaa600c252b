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
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// site is a folder in which a -> b runs with real files, and crashes.
type site struct {
	t       *testing.T
	ctx     context.Context
	dir     string
	history *enginetest.History
	router  edge.Router
	manager vm.Plugin
	options []engine.Option
	// wrap changes b's output, and before runs at the start of each attempt.
	wrap   func(engine.Collector) commit.Committer
	before func(*engine.Task)

	mu  sync.Mutex
	ran []string
}

func newSite(t *testing.T) *site {
	return &site{t: t, ctx: t.Context(), dir: t.TempDir(), history: &enginetest.History{}, router: edge.ScatterGather,
		wrap: func(c engine.Collector) commit.Committer { return c }, before: func(*engine.Task) {}}
}

func (s *site) run() (*engine.Run, error) {
	note := func(_ context.Context, t *engine.Task) error {
		s.mu.Lock()
		s.ran = append(s.ran, fmt.Sprint(t.Vertex(), t.Index()))
		s.mu.Unlock()
		s.before(t)
		return nil
	}
	g := engine.NewDAG("site")
	a := g.Vertex("a", engine.Deferred, inOrder(note, writeAll("b")), engine.MaxFailures(1), engine.MaxAttempts(1))
	a.Input("in", func(context.Context) ([][]byte, error) { return make([][]byte, 2), nil })
	options := []engine.VertexOption{engine.MaxAttempts(1)}
	if s.manager != nil {
		options = append(options, engine.ManagedBy(s.manager))
	} else if s.router == edge.Router(edge.ScatterGather) {
		options = append(options, engine.ManagedBy(vm.Shuffle{AutoParallelism: true, BytesPerTask: 5 * records.InlineLimit, SlowStart: &vm.Ramp{Min: 1}}))
	}
	b := g.Vertex("b", 4, inOrder(note, readAll("a", nil), createFile), options...)
	g.Connect(a, b.Output("o", s.wrap(engine.Directory(filepath.Join(s.dir, "out")))), s.router)
	s.ran = nil
	r, err := g.Start(s.ctx, append(s.options, engine.WithSlots(1), engine.WithHistory(s.history, "v1"), engine.WithTempDir(s.dir))...)
	if err != nil {
		return nil, err
	}
	return r, r.Wait()
}

// crashWhen runs once, and then puts folder and history back as they were when arm's function was called.
func (s *site) crashWhen(arm func(crash func())) {
	saved, wrap, before := filepath.Join(s.t.TempDir(), "saved"), s.wrap, s.before
	var entries []engine.Entry
	arm(func() {
		time.Sleep(time.Second) // The engine's other jobs, such as the release of data, come to rest.
		entries, _ = s.history.Past()
		assert.NoError(s.t, os.CopyFS(saved, os.DirFS(s.dir)))
	})
	_, err := s.run()
	require.NoError(s.t, errors.Join(err, os.RemoveAll(s.dir), os.Rename(saved, s.dir)))
	s.history.Entries, s.wrap, s.before = entries, wrap, before
}

func (s *site) crashAtTask(name string) {
	s.crashWhen(func(crash func()) {
		s.before = func(t *engine.Task) {
			if fmt.Sprint(t.Vertex(), t.Index()) == name {
				crash()
			}
		}
	})
}

// paused lets a crash fall on either side of a Directory's commit.
type paused struct {
	directory
	before, after func()
}

func (p paused) Commit(ctx context.Context) error {
	p.before()
	defer p.after()
	return p.directory.Commit(ctx)
}

func (s *site) crashInCommit(landed bool) {
	s.wrap = func(c engine.Collector) commit.Committer { return paused{c.(directory), func() {}, func() {}} }
	s.crashWhen(func(crash func()) {
		s.wrap = func(c engine.Collector) commit.Committer {
			if landed {
				return paused{c.(directory), func() {}, crash}
			}
			return paused{c.(directory), crash, func() {}}
		}
	})
}

// finish checks that the next run ends well, after running just these tasks.
func (s *site) finish(ran ...string) *engine.Run {
	s.t.Helper()
	r, err := s.run()
	require.NoError(s.t, err)
	assert.ElementsMatch(s.t, ran, s.ran)
	assert.Equal(s.t, []string{filepath.Join(s.dir, "out")}, filesIn(s.t, s.dir, "*"))
	assert.Len(s.t, enginetest.Tree(s.t, s.dir), r.Status().Vertices[1].Tasks)
	return r
}

func TestRestartRunsOnlyWhatWasUnfinishedAndKeepsTheChosenCount(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		s := newSite(t)
		s.crashAtTask("b1")
		status := s.finish("b1").Status()
		assert.Equal(t, []int{2, 2, 1}, []int{status.Vertices[0].Recovered, status.Vertices[1].Tasks, status.Vertices[1].Recovered})
		assert.Equal(t, model.Tally{Killed: 1}, status.Attempts)

		entries := len(s.history.Entries)
		assert.True(t, s.finish().Status().Replayed)
		assert.Len(t, s.history.Entries, entries)
	})
}

func TestRestartMakesAgainWhatHasGoneMissingAtNoCostToTheBudget(t *testing.T) {
	for pattern, again := range map[string][]string{"fsmgen-*/v0-t1-*": {"a1", "b1"}, ".out.*/v1-t0-*/b/0": {"b0", "b1"}} {
		for _, spoil := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 0) }} {
			inBubble(t, func(t *testing.T, _ *engine.DAG) {
				s := newSite(t)
				s.crashAtTask("b1")
				require.NoError(t, spoil(filesIn(t, s.dir, pattern)[0]))
				s.finish(again...)
			})
		}
	}
}

func TestDirectoryTellsWhetherItsCommitLanded(t *testing.T) {
	for _, options := range [][]engine.Option{nil, {engine.CommitPerVertex()}} {
		for _, landed := range []bool{false, true} {
			inBubble(t, func(t *testing.T, _ *engine.DAG) {
				s := newSite(t)
				s.options = options
				s.crashInCommit(landed)
				s.finish()
			})
		}
	}
}

func TestRestartTakesNoOtherFolderForItsOwn(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		s := newSite(t)
		s.crashInCommit(false)
		require.NoError(t, os.MkdirAll(filepath.Join(s.dir, "out", "theirs"), 0o777))
		_, err := s.run()
		assert.ErrorIs(t, err, os.ErrExist)
		assert.Equal(t, map[string]string{"theirs": ""}, enginetest.Tree(t, filepath.Join(s.dir, "out")))

		require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "out")))
		s.finish()
	})
}

// unverifiable is a Directory that is neither a Verifier nor a Suspender.
type unverifiable struct {
	engine.Collector
	taker engine.Recoverer
}

func (u unverifiable) Adopt(ctx context.Context, id string) error { return u.taker.Adopt(ctx, id) }

func (u unverifiable) RecoverTask(ctx context.Context, w engine.Winner) (bool, error) {
	return u.taker.RecoverTask(ctx, w)
}

func TestCommitThatNobodyCanVouchForFailsTheDAGByName(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		s := newSite(t)
		s.crashInCommit(true)
		s.wrap = func(c engine.Collector) commit.Committer { return unverifiable{c, c.(engine.Recoverer)} }
		_, err := s.run()
		assert.ErrorContains(t, err, `stopped in the commit of output "o" of vertex "b", whose committer cannot tell`)
		assert.NoDirExists(t, filepath.Join(s.dir, "out"))
		s.finish("a0", "a1", "b0", "b1")
	})
}

func TestRecordedKillIsHonouredAndClearedUpAfter(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		s := newSite(t)
		s.crashAtTask("b1")
		s.history.Entries = append(s.history.Entries, engine.Entry{Kind: engine.DAGEnding, End: model.Killed, Cause: model.DAGKill, Text: "enough"})
		_, err := s.run()
		assert.EqualError(t, err, `DAG "site" was killed: an earlier run ended so: enough`)
		assert.Empty(t, s.ran)
		assert.Empty(t, enginetest.Tree(t, s.dir))
	})
}

func TestRestartRefusesARouterThatHasChanged(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		s := newSite(t)
		s.router = enginetest.CustomScatter{Kind: edge.Broadcast}
		s.crashAtTask("b3")
		s.router = enginetest.CustomScatter{Kind: edge.OneToOne}
		_, err := s.run()
		assert.ErrorContains(t, err, `router of the edge from "a" to "b": it routes differently from that of an earlier run`)

		s = newSite(t)
		s.router = enginetest.CustomScatter{Kind: edge.Broadcast}
		s.crashAtTask("b3")
		s.finish("b3")
	})
}

func TestHistoryOfAnotherDAGOrInputIsRefusedUntouched(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		history := &enginetest.History{}
		run := func(tasks int, version string) error {
			g := engine.NewDAG("d")
			g.Vertex("v", tasks, nothing)
			return g.Run(t.Context(), engine.WithHistory(history, version))
		}
		require.NoError(t, run(1, "monday"))
		entries := slices.Clone(history.Entries)
		assert.EqualError(t, run(1, "tuesday"), `DAG "d" cannot start: history: it is of another DAG or input: the input has changed`)
		assert.ErrorIs(t, run(2, "monday"), engine.ErrOtherHistory)
		assert.ErrorContains(t, run(2, "monday"), "it has `vertex \"v\" of 1 tasks` where this run has `vertex \"v\" of 2 tasks`")
		assert.Equal(t, entries, history.Entries)
		history.Entries = append(history.Entries, engine.Entry{Kind: engine.AttemptStarted, Attempt: model.AttemptID{Task: model.TaskID{Index: 1}}})
		assert.ErrorContains(t, run(1, "monday"), `"attempt started", does not fit the DAG`)
	})
}

// fullAfter takes so many entries.
type fullAfter struct {
	enginetest.History
	room int
}

func (h *fullAfter) Append(e engine.Entry) error {
	h.room--
	if h.room < 0 {
		return errBoom
	}
	return h.History.Append(e)
}

func TestHistoryThatFillsAtAnyEntryLeavesTheNextRunToFinish(t *testing.T) {
	for _, mode := range [][]engine.Option{nil, {engine.CommitPerVertex()}} {
		for room, filled := 0, true; filled; room++ {
			inBubble(t, func(t *testing.T, g *engine.DAG) {
				dir, history := t.TempDir(), &fullAfter{room: room}
				g.Connect(g.Vertex("a", 1, writeAll("b")), g.Vertex("b", 2, inOrder(readAll("a", nil), createFile)).Output("o", engine.Directory(filepath.Join(dir, "out"))), edge.Broadcast)
				if err := g.Run(t.Context(), append(mode, engine.WithHistory(history, ""), engine.WithTempDir(dir))...); err == nil {
					assert.Len(t, enginetest.Tree(t, filepath.Join(dir, "out")), 2)
				} else if assert.ErrorIs(t, err, engine.ErrHistory) && mode == nil {
					assert.NoDirExists(t, filepath.Join(dir, "out"))
				}
				filled = history.room < 0
				succeed(t, g, append(mode, engine.WithHistory(&history.History, ""), engine.WithTempDir(dir))...)
				assert.Len(t, enginetest.Tree(t, dir), 2)
			})
		}
	}
}

// unflushed keeps the DAG's end, and says that it has not.
type unflushed struct{ enginetest.History }

func (h *unflushed) Sync(context.Context) error {
	if entries, _ := h.Past(); slices.ContainsFunc(entries, func(e engine.Entry) bool { return e.Kind == engine.DAGFinished }) {
		return errBoom
	}
	return nil
}

func (h *unflushed) Append(e engine.Entry) error {
	if err := h.Sync(context.Background()); err != nil {
		return err
	}
	return h.History.Append(e)
}

func TestSuccessThatHistoryMayHaveIsNotTakenBack(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		dir, history := t.TempDir(), &unflushed{}
		g.Vertex("b", 2, createFile).Output("o", engine.Directory(filepath.Join(dir, "out")))
		succeed(t, g, engine.WithHistory(history, ""), engine.WithTempDir(dir))
		succeed(t, g, engine.WithHistory(&history.History, ""), engine.WithTempDir(dir))
		assert.Len(t, enginetest.Tree(t, dir), 2)
	})
}

// bySize sets another router when it is told so, and notes the sizes that it hears.
type bySize struct {
	vm.Base
	context  *vm.Context
	reroutes bool
	heard    *[]model.PartitionSize
}

func (m bySize) NewManager(c *vm.Context) (vm.Manager, error) {
	m.context = c
	return m, nil
}

func (m bySize) SizesReported(_ *vm.Source, _ int, sizes []model.PartitionSize) (err error) {
	if *m.heard != nil {
		return nil
	}
	*m.heard = sizes
	if m.reroutes {
		err = m.context.SetRouter("a", enginetest.CustomScatter{Kind: edge.ScatterGather})
	}
	return errors.Join(err, m.context.ScheduleAll())
}

func TestManagerHearsTheSameSizesAfterARestartAndCannotReroute(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		var before, after []model.PartitionSize
		s := newSite(t)
		s.manager = bySize{heard: &before}
		s.crashAtTask("b3")
		s.manager = bySize{heard: &after, reroutes: true}
		_, err := s.run()
		assert.ErrorContains(t, err, "it routes differently from that of an earlier run")
		assert.Len(t, before, 4)
		assert.Equal(t, before, after)
	})
}

func TestCommittedVertexNeedsNoDataThatNobodyAsksFor(t *testing.T) {
	for reader, wanted := range map[string]bool{"c": false, "b": true} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			dir, history := t.TempDir(), &enginetest.History{}
			var saved []engine.Entry
			crash := func(_ context.Context, t *engine.Task) error {
				time.Sleep(time.Second)
				if t.Vertex() == reader && saved == nil {
					time.Sleep(time.Minute)
					saved, _ = history.Past()
				}
				return nil
			}
			plain := struct{ commit.Committer }{engine.Directory(filepath.Join(t.TempDir(), "out"))}
			g.Connect(g.Vertex("a", 1, writeAll("b")).Output("o", plain), g.Vertex("b", 1, inOrder(crash, readAll("a", nil))), edge.Broadcast)
			g.Vertex("c", 1, crash)
			succeed(t, g, engine.WithSlots(4), engine.WithHistory(history, ""), engine.WithTempDir(dir), engine.CommitPerVertex())
			err := g.Run(t.Context(), engine.WithHistory(&enginetest.History{Entries: saved}, ""), engine.WithTempDir(dir), engine.CommitPerVertex())
			assert.Equal(t, wanted, err != nil, err)
		})
	}
}

func TestOutputThatLandedPerVertexJustBeforeACrashStandsThroughAStop(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		s := newSite(t)
		s.options = []engine.Option{engine.CommitPerVertex()}
		s.crashInCommit(true)
		s.ctx = cancelled()
		_, err := s.run()
		require.ErrorIs(t, err, context.Canceled)
		assert.DirExists(t, filepath.Join(s.dir, "out"))
		s.ctx = t.Context()
		s.finish()
	})
}

func TestOutputThatWasTakenAwayIsNotPublishedAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *engine.DAG) {
		s := newSite(t)
		s.crashInCommit(true)
		require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "out")))
		for range 2 {
			_, err := s.run()
			assert.ErrorContains(t, err, "was published, and is no longer there")
		}
	})
}
