// Package manager passes a vertex's news to its vm.Manager, and brings back what that decides.
//
// A manager is a user's code, so it runs in jobs. They run one at a time, and each takes all the news that has queued up.
package manager

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// Vertex is what a manager manages.
type Vertex interface {
	// Obey carries out decisions. Its error counts as the manager's.
	Obey(decided vm.Decisions) error
	// FailOnPlugin follows an error or a panic.
	FailOnPlugin(err error)
}

// News is something to tell the manager.
type News func(*vm.Host) error

// Manager feeds the manager of one vertex.
type Manager struct {
	supervisor *supervisor.Supervisor
	vertex     Vertex
	// about describes its jobs.
	about string
	// host is touched only by those jobs.
	host *vm.Host

	backlog []News
	phase   phase
	start   startProgress
	// hasJob says that a job is pending.
	hasJob bool
}

type phase uint8

const (
	// uncreated keeps news for later.
	uncreated phase = iota
	active
	// retired wants no news of sources or tasks.
	retired
	// disabled gets no news, and is no longer obeyed.
	disabled
)

// startProgress is how far the news of the vertex's start has got.
type startProgress uint8

const (
	notStarted startProgress = iota
	startQueued
	// startHandled means that the decisions which followed it have come back.
	startHandled
)

// New returns a manager that keeps all news until Create.
func New(s *supervisor.Supervisor, vertexName string, v Vertex) *Manager {
	return &Manager{supervisor: s, vertex: v, about: fmt.Sprintf("manage vertex %q", vertexName)}
}

// Create has the plugin make its manager, ahead of any news.
func (m *Manager) Create(plugin vm.Plugin, declared vm.Vertex) {
	m.phase = active
	m.backlog = slices.Insert(m.backlog, 0, func(*vm.Host) (err error) {
		m.host, err = vm.NewHost(plugin, declared)
		return err
	})
	m.runBacklog()
}

// Start tells the manager that the vertex has started.
func (m *Manager) Start() {
	m.start = startQueued
	m.TellEvenIfRetired((*vm.Host).Start)
}

// HasStarted reports whether the manager has answered Start, and is still obeyed.
func (m *Manager) HasStarted() bool { return m.start == startHandled && m.phase != disabled }

// TellEvenIfRetired passes on news that even a retired manager's host needs.
func (m *Manager) TellEvenIfRetired(news News) {
	if m.phase != disabled {
		m.backlog = append(m.backlog, news)
		m.runBacklog()
	}
}

// Tell passes on news that a retired manager does without.
func (m *Manager) Tell(news News) {
	if m.phase != retired {
		m.TellEvenIfRetired(news)
	}
}

// Disable drops all news and decisions from now on.
func (m *Manager) Disable() {
	m.phase = disabled
	m.backlog = nil
}

// Backlog counts the news that waits for a job.
func (m *Manager) Backlog() int { return len(m.backlog) }

func (m *Manager) runBacklog() {
	if m.phase == uncreated || m.hasJob || len(m.backlog) == 0 {
		return
	}
	batch := m.backlog
	m.backlog = nil
	m.hasJob = true
	includesStart := m.start == startQueued
	var decided vm.Decisions
	m.supervisor.Submit(m.about, func(context.Context) error {
		for _, news := range batch {
			if err := news(m.host); err != nil {
				return err
			}
		}
		decided = m.host.Decisions()
		return nil
	}, func(err error) {
		m.hasJob = false
		if includesStart {
			m.start = startHandled
		}
		m.takeResult(decided, err)
	})
}

func (m *Manager) takeResult(decided vm.Decisions, err error) {
	if m.phase == disabled {
		return
	}
	if decided.Retired {
		m.phase = retired
	}
	if err == nil {
		err = m.vertex.Obey(decided)
	}
	if err != nil {
		m.vertex.FailOnPlugin(fmt.Errorf("manager: %w", err))
	}
	m.runBacklog()
}
