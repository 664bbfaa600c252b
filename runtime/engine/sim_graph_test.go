package engine_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// trial is one simulated run of a random DAG. Choose prefers 0, so 0 is always the plain choice.
type trial struct {
	*sim.World
	// isPlain makes every choice the plain one.
	isPlain bool
	edges   []plannedEdge
	// hasGroup says that the first two stages are a group.
	hasGroup     bool
	groupOutputs []*store
	run          *engine.Run
	stages       []*stage
	stores       []*store
	history      *enginetest.History

	slots     int
	perVertex bool
	// fickle says that some stages may be.
	fickle bool
	// dawdle makes half the attempts slow, so that speculative attempts get to race them.
	dawdle int
	// odds has, for each kind of trouble, the 1 in so many chance of it, or 0 for never.
	odds [troubles]int
	// troubled says that something has happened that may fail the DAG.
	troubled bool
	// working counts the task functions that have not returned.
	working int
	faults  []error
}

type trouble int

const (
	taskFails trouble = iota
	inputIsLost
	taskHangs
	commitFails
	pluginFails
	historyFails
	troubles
)

// stage is a vertex, and what its attempts have done.
type stage struct {
	id        model.VertexID
	name      string
	tasks     int
	options   []engine.VertexOption
	inputs    []plannedInput
	outputs   []*store
	mayShrink bool

	trial   *trial
	size    int
	sources []*stage
	kinds   []edge.Kind
	targets []*stage
	// reads names what the tasks pass to Read.
	reads    []string
	tolerant bool
	timed    bool
	// fickle says that its attempts write different records for the same input.
	fickle bool
	seen   map[model.AttemptID][]string
	// marks has what each attempt has put on all its records.
	marks   map[model.AttemptID]string
	granted map[int]int
}

const groupName = "both"

type plannedInput struct {
	name       string
	initialize engine.Initializer
}

type plannedEdge struct {
	from string
	to   *stage
	kind edge.Kind
}

// build makes a DAG from the trial's description. Each process needs its own, since it shares nothing with the one before.
func (tr *trial) build(work func(context.Context, *stage, *engine.Task) error, committer func(*store) commit.Committer) *engine.DAG {
	g := engine.NewDAG("random")
	var vertices []*engine.Vertex
	producers := map[string]engine.Producer{}
	for _, s := range tr.stages {
		v := g.Vertex(s.name, s.tasks, func(ctx context.Context, t *engine.Task) error { return work(ctx, s, t) }, s.options...)
		for _, in := range s.inputs {
			v.Input(in.name, in.initialize)
		}
		for n, out := range s.outputs {
			v.Output(fmt.Sprint("out", n), committer(out))
		}
		vertices = append(vertices, v)
		producers[s.name] = v
	}
	if tr.hasGroup {
		group := g.Group(groupName, vertices[:2]...)
		for n, out := range tr.groupOutputs {
			group.Output(fmt.Sprint("shared", n), committer(out))
		}
		producers[groupName] = group
	}
	for _, e := range tr.edges {
		g.Connect(producers[e.from], vertices[e.to.id], e.kind)
	}
	return g
}

func (tr *trial) Choose(n int) int {
	if tr.isPlain {
		return 0
	}
	return tr.World.Choose(n)
}

func (tr *trial) chance(n int) bool { return n > 0 && tr.Choose(n) == n-1 }

func (tr *trial) strikes(kind trouble) bool {
	strikes := tr.chance(tr.odds[kind])
	tr.troubled = tr.troubled || strikes
	return strikes
}

func (tr *trial) fault(format string, args ...any) {
	tr.faults = append(tr.faults, fmt.Errorf(format, args...))
}

func newTrial(w *sim.World) *trial {
	tr := &trial{World: w, slots: 1 + w.Choose(4), perVertex: w.Choose(3) == 2}
	for kind := range tr.odds {
		tr.odds[kind] = []int{0, 0, 0, 12, 3}[w.Choose(5)]
	}
	tr.fickle = tr.chance(2)
	tr.dawdle = 12 * tr.Choose(2)
	tr.odds[pluginFails] *= 8
	tr.odds[historyFails] *= 4
	for i := range 1 + w.Choose(5) {
		tr.addStage(fmt.Sprint("v", i))
		if i == 1 && tr.chance(3) {
			tr.hasGroup = true
			for range w.Choose(3) {
				tr.groupOutputs = append(tr.groupOutputs, tr.addStore(tr.stages...))
			}
		}
	}
	return tr
}

func (tr *trial) addStage(name string) {
	s := &stage{id: model.VertexID(len(tr.stages)), name: name, trial: tr, size: (1 + tr.Choose(4)) % 4, seen: map[model.AttemptID][]string{}, marks: map[model.AttemptID]string{}, granted: map[int]int{}}
	s.fickle = tr.fickle && tr.chance(2)
	s.tasks = s.size
	pending := s.connect()
	paired := slices.Contains(s.kinds, edge.OneToOne)
	switch {
	case paired && pending == nil && tr.chance(2):
		s.tasks = engine.Deferred
	case pending != nil || tr.chance(6):
		if tr.chance(2) {
			s.tasks = engine.Deferred
		}
		s.options = append(s.options, engine.ManagedBy(s.plugin(pending)))
	case tr.chance(4):
		s.tasks = engine.Deferred
		if !paired {
			s.size = max(s.size, min(len(s.sources), 1))
		} else if s.size == 0 {
			break // It would get one task, and its counterpart has none.
		}
		if slices.Contains(s.kinds, edge.After) {
			s.tasks = s.size // The source might otherwise need this count before it can start.
		}
		s.inputs = append(s.inputs, plannedInput{"in", s.initializer(s.size)})
		if tr.chance(3) {
			s.inputs = append(s.inputs, plannedInput{"more", s.initializer(tr.Choose(s.size + 1))})
		}
	case !paired && slices.Contains(s.kinds, edge.ScatterGather) && tr.chance(2):
		ramp := []vm.Ramp{{}, vm.DefaultRamp(), {Min: 1}}[tr.Choose(3)]
		s.mayShrink = tr.chance(2)
		s.options = append(s.options, engine.ManagedBy(vm.Shuffle{SlowStart: &ramp, AutoParallelism: s.mayShrink, BytesPerTask: 60}))
	}
	s.addOptions()
	for range []int{0, 0, 1, 2}[tr.Choose(4)] {
		s.outputs = append(s.outputs, tr.addStore(s))
	}
	tr.stages = append(tr.stages, s)
}

func (s *stage) join(from *stage, kind edge.Kind) {
	s.sources = append(s.sources, from)
	s.kinds = append(s.kinds, kind)
	if kind != edge.After {
		from.targets = append(from.targets, s)
	}
}

// connect returns the sources whose edges have no router yet.
func (s *stage) connect() (pending []string) {
	tr, candidates := s.trial, s.trial.stages
	if tr.hasGroup && tr.chance(2) {
		tr.edges = append(tr.edges, plannedEdge{groupName, s, edge.ScatterGather})
		s.join(candidates[0], edge.ScatterGather)
		s.join(candidates[1], edge.ScatterGather)
		s.reads = append(s.reads, groupName)
		candidates = candidates[2:]
	}
	for _, from := range candidates {
		if !tr.chance(2) {
			continue
		}
		kind := []edge.Kind{edge.ScatterGather, edge.ScatterGather, edge.Broadcast, edge.OneToOne, edge.Custom, edge.After}[tr.Choose(6)]
		if kind == edge.OneToOne && (from.mayShrink || slices.Contains(s.kinds, edge.OneToOne) && from.size != s.size) {
			kind = edge.Broadcast
		}
		switch kind {
		case edge.OneToOne:
			s.size, s.tasks = from.size, from.size
		case edge.Custom:
			pending = append(pending, from.name)
		}
		tr.edges = append(tr.edges, plannedEdge{from.name, s, kind})
		s.join(from, kind)
		if kind != edge.After {
			s.reads = append(s.reads, from.name)
		}
	}
	return pending
}

func (s *stage) addOptions() {
	tr := s.trial
	s.options = append(s.options, engine.MaxFailures(4-tr.Choose(4)))
	s.tolerant = tr.chance(5)
	if s.tolerant {
		s.options = append(s.options, engine.Tolerate(50))
	}
	if tr.dawdle > 0 || tr.chance(2) {
		s.options = append(s.options, engine.Speculate(engine.Speculation{Pause: time.Second, Alone: time.Second / 2}))
	}
	s.timed = tr.chance(6)
	if s.timed {
		// The simulator may hold any attempt up for that long.
		s.options, tr.troubled = append(s.options, engine.HeartbeatTimeout(time.Minute)), true
	}
	if tr.chance(8) {
		s.options = append(s.options, engine.MaxAttempts(1+tr.Choose(3)))
	}
	if tr.chance(8) {
		s.options = append(s.options, engine.Concurrency(1), engine.RetryPause(0))
	}
}

func (s *stage) initializer(splits int) engine.Initializer {
	return func(ctx context.Context) ([][]byte, error) {
		yield(ctx)
		if s.trial.strikes(pluginFails) {
			return nil, errBoom
		}
		return make([][]byte, splits), nil
	}
}

// eager starts every task at once, whatever its sources have done.
type eager struct {
	vm.Base
	c     *vm.Context
	trial *trial
}

func (s *stage) plugin(pending []string) vm.Plugin {
	return vm.PluginFunc(func(c *vm.Context) (vm.Manager, error) {
		for _, source := range pending {
			if err := c.SetRouter(source, enginetest.CustomScatter{Kind: edge.ScatterGather}); err != nil {
				return nil, err
			}
		}
		m := eager{c: c, trial: s.trial}
		if err := m.SourceChanged(nil); err != nil {
			return nil, err
		}
		return m, c.SetTasks(s.size)
	})
}

func (m eager) Started() error { return m.c.ScheduleAll() }

func (m eager) SourceChanged(*vm.Source) error {
	if m.trial.strikes(pluginFails) {
		return errBoom
	}
	return nil
}

func (m eager) MessageReceived(string, int, []byte) error { return m.SourceChanged(nil) }
