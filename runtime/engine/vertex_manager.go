package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// manager feeds a vertex's vm.Host, in jobs that run one at a time.
type manager struct {
	// host is touched only by those jobs.
	host    *vm.Host
	about   string
	backlog []func(*vm.Host) error
	// startQueued says that the backlog has had the start, and started that a job has got past it.
	created, busy, startQueued, started bool
	retired, disabled                   bool
	scheduled                           int
	// due holds the tasks that it has scheduled and that have yet to be told, and fed counts those told but not launched.
	due []int
	fed int
}

func (v *vertexRun) createManager() {
	m := &v.manager
	m.about = fmt.Sprintf("manage vertex %q", v.name)
	m.created, m.backlog = true, slices.Insert(m.backlog, 0, func(*vm.Host) (err error) {
		m.host, err = vm.NewHost(v.plugin, v.declared)
		return err
	})
	v.runBacklog()
}

func (v *vertexRun) startManager() {
	v.manager.startQueued = true
	v.tellManager((*vm.Host).Start)
}

func (v *vertexRun) tellManager(callback func(*vm.Host) error) {
	if !v.manager.disabled {
		v.manager.backlog = append(v.manager.backlog, callback)
		v.runBacklog()
	}
}

// notifyManager is tellManager for news that a retired manager does without.
func (v *vertexRun) notifyManager(callback func(*vm.Host) error) {
	if !v.manager.retired {
		v.tellManager(callback)
	}
}

func (v *vertexRun) PassSourceAttemptToManager(_ context.Context, id model.AttemptID, end model.End) error {
	if end == model.Succeeded {
		source := v.run.vertices[id.Task.Vertex].name
		v.notifyManager(func(h *vm.Host) error { return h.SourceTaskSucceeded(source, int(id.Task.Index)) })
	}
	return nil
}

func (v *vertexRun) tellManagerOfEnd(index int, end model.End) {
	if isBuiltIn(v.plugin) || end == model.Killed {
		return // No built-in manager listens, and a job for each task would be costly.
	}
	var failure error
	if end == model.Failed {
		failure = v.task(index).failure()
	}
	v.notifyManager(func(h *vm.Host) error { return h.TaskEnded(index, failure) })
}

func (v *vertexRun) runBacklog() {
	m := &v.manager
	if !m.created || m.busy || m.backlog == nil {
		return
	}
	batch, started := m.backlog, m.startQueued
	m.backlog, m.busy = nil, true
	var decided vm.Decisions
	v.run.shift.submit(v.run.working, m.about, func(context.Context) error {
		for _, callback := range batch {
			if err := callback(m.host); err != nil {
				return err
			}
		}
		decided = m.host.Decisions()
		return nil
	}, func(err error) {
		if m.busy, m.started = false, started; m.disabled {
			return
		}
		if err == nil {
			err = v.obey(decided)
		}
		if err != nil {
			v.failOnPlugin(fmt.Errorf("manager: %w", err))
		}
		v.runBacklog()
	})
}

func (v *vertexRun) failOnPlugin(err error) {
	v.disableManager()
	v.send(vertex.EventVManagerUserCodeError(err))
}

func (v *vertexRun) disableManager() {
	v.manager.disabled, v.manager.backlog, v.manager.due = true, nil, nil
}

func (v *vertexRun) obey(decided vm.Decisions) error {
	v.manager.retired = decided.Retired
	if decided.Tasks != v.count {
		v.setCount(decided.Tasks)
		v.announce(TasksChanged)
	}
	for _, routing := range decided.Routers {
		if err := v.bySource[v.run.byName[routing.Source].id].setRouter(routing.Router); err != nil {
			return err
		}
	}
	for _, settled := range decided.Splits {
		if !v.declared.Restored {
			v.record(Entry{Kind: InputInitialized, Part: settled.Input, Splits: settled.Splits})
		}
		v.send(vertex.EventVInputDataInformation(settled.Input, settled.Splits))
	}
	if decided.Configured && !v.configured {
		if err := v.configure(); err != nil {
			return err
		}
	}
	v.defineEdges()
	v.signalIfReady()
	v.manager.scheduled += len(decided.Scheduled)
	v.manager.due = append(v.manager.due, decided.Scheduled...)
	v.advance()
	return nil
}

// advance starts the tasks that are due, or completes a vertex that has none.
func (v *vertexRun) advance() {
	v.feed()
	if v.configured && v.manager.started && !v.manager.disabled && v.prerequisites.ofTasks == 0 {
		v.completeIfEmpty()
	}
}

// feedAhead is how many more tasks than can run are told to. Telling all at once would flood the queue and the caches.
const feedAhead = 32

func (v *vertexRun) feed() {
	m := &v.manager
	if v.prerequisites.ofTasks > 0 || v.run.doubts > 0 {
		return
	}
	// In batches, since events of one type in a row are cheaper.
	if m.fed > v.lane.limit-v.lane.underWay {
		return
	}
	for len(m.due) > 0 && m.fed-feedAhead < v.lane.limit {
		v.task(m.due[0]).send(task.EventTSchedule())
		m.due, m.fed = m.due[1:], m.fed+1
	}
}

// leaveFeed makes room for another task, once the first attempt of this one is under way.
func (a *attemptRun) leaveFeed() {
	if v := a.task.vertex; a.id.Number == 0 {
		v.manager.fed--
		v.feed()
	}
}

// configure makes the task count final.
func (v *vertexRun) configure() error {
	v.configured = true
	for _, e := range slices.Concat(v.sources, v.targets) {
		if e.kind == edge.OneToOne && e.from.configured && e.to.configured && e.from.count != e.to.count {
			v.configured = false
			return fmt.Errorf("the one-to-one edge from %q to %q joins %d tasks to %d", e.from.name, e.to.name, e.from.count, e.to.count)
		}
	}
	if v.announce(Configured); !v.declared.Restored {
		v.record(Entry{Kind: VertexConfigured, Count: v.count})
	}
	for _, e := range v.sources {
		// A source may have written before this count was final.
		for i := 0; v.count == 0 && i < len(e.made); i++ {
			e.noteIfUnread(e.made[i])
		}
	}
	name, count := v.name, v.count
	for _, e := range v.targets {
		e.made = make([]made, count)
		e.to.notifyManager(func(h *vm.Host) error { return h.SourceConfigured(name, count) })
		e.wake(wholeEdge)
	}
	return nil
}
