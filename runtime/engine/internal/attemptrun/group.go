package attemptrun

import (
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/exchange"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/slots"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Vertex is the vertex that a group of attempts belongs to.
type Vertex interface {
	// Spec says what an attempt is to do.
	Spec(id model.AttemptID) protocol.Spec
	// Source returns the edge at an index of the plan's sources.
	Source(index int) *exchange.Edge
	// FindAttempt returns an attempt of any vertex.
	FindAttempt(id model.AttemptID) *Attempt
	// CanHaveRead reports whether an id names an attempt of a source that has got as far as making data.
	CanHaveRead(id model.AttemptID) bool
	// CheckData looks for damage in the intermediate files of all the vertex's winners.
	CheckData()
	// FailOnPlugin follows a router's error.
	FailOnPlugin(err error)
}

// Group holds what the attempts of one vertex share, and knows which of them are running.
type Group struct {
	env    *env.Env
	plan   *plan.Vertex
	vertex Vertex
	queue  *slots.Queue

	// launched holds the attempts whose jobs have not returned, in no order.
	launched []*Attempt
	// pausing counts the attempts that wait out a pause before they ask for a slot.
	pausing  int
	tally    model.Tally
	failures failure.Sample
	// successes and their total time are kept only for speculation. The total is in seconds, since a sum of durations could overflow.
	successes    int
	totalSeconds float64
}

// NewGroup returns the group of a vertex.
func NewGroup(e *env.Env, planned *plan.Vertex, v Vertex) *Group {
	sharesInput := slices.ContainsFunc(planned.Sources, (*plan.Edge).IsShared)
	return &Group{env: e, plan: planned, vertex: v, queue: e.Slots.NewQueue(planned.ID, planned.Concurrency, sharesInput)}
}

// Queue returns the line in which the attempts wait for slots.
func (g *Group) Queue() *slots.Queue { return g.queue }

// Launched returns the attempts whose jobs have not returned. The next step may change the slice.
func (g *Group) Launched() []*Attempt { return g.launched }

// Pausing counts the attempts that wait out a pause before a retry.
func (g *Group) Pausing() int { return g.pausing }

// Tally counts the attempts that have failed, been killed or been speculative.
func (g *Group) Tally() model.Tally { return g.tally }

// Failures returns the first and last of the attempts that have failed, for reading.
func (g *Group) Failures() *failure.Sample { return &g.failures }

// Count adds to the tallies of the vertex and the DAG.
func (g *Group) Count(increments model.Tally) {
	g.tally.Add(increments)
	g.env.DAG.Send(dag.EventDagCounterUpdate(increments))
}

// MeanSeconds returns how long a successful attempt has taken on average, if there has been any.
func (g *Group) MeanSeconds() (mean float64, isKnown bool) {
	if g.successes == 0 {
		return 0, false
	}
	return g.totalSeconds / float64(g.successes), true
}

// StopAll cancels every job, whatever the machines are doing.
func (g *Group) StopAll() {
	for _, a := range g.launched {
		a.stopJob()
	}
}

// CheckHeartbeats times out the attempts that have been silent for too long. If one stays silent as long again, it is given up.
func (g *Group) CheckHeartbeats(now time.Duration) {
	timeout := g.plan.HeartbeatTimeout
	if timeout == 0 {
		return
	}
	for _, a := range slices.Clone(g.launched) {
		hasBeaten := a.job.isAlive.Swap(false)
		switch {
		case hasBeaten || a.IsWaiting():
			a.job.heardAt = now
		case now-a.job.heardAt < timeout:
		case a.IsStopping():
			a.giveUp()
		default:
			a.moveContainer(lifecycle.ContainerEventTimeOut())
			err := fmt.Errorf("no sign of life for %v", timeout)
			a.Send(attempt.EventTaTimedOut(model.Termination{Cause: model.HeartbeatTimeout, Err: err}))
		}
	}
}

// now reads the clock only for a vertex that times its attempts.
func (g *Group) now() time.Duration {
	if g.plan.Speculation == nil && g.plan.HeartbeatTimeout == 0 {
		return 0
	}
	return g.env.Supervisor.Uptime()
}

func (g *Group) addLaunched(a *Attempt) {
	a.job.index = len(g.launched)
	g.launched = append(g.launched, a)
}

// removeLaunched moves the last attempt into the gap.
func (g *Group) removeLaunched(a *Attempt) {
	last := g.launched[len(g.launched)-1]
	last.job.index = a.job.index
	g.launched[a.job.index] = last
	g.launched = g.launched[:len(g.launched)-1]
}

func (g *Group) timeSuccess(began time.Duration) {
	if g.plan.Speculation != nil {
		g.successes++
		g.totalSeconds += (g.now() - began).Seconds()
	}
}
