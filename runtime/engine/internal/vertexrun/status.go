package vertexrun

import (
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/exchange"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// Times returns when the vertex first became INITED and RUNNING, in any run of its history.
func (v *Vertex) Times() (initialized, started time.Time) {
	return v.startup.initializedAt, v.startup.startedAt
}

// EndedAt returns when the vertex ended in this run, or the zero time.
func (v *Vertex) EndedAt() time.Time { return v.endedAt }

// Target returns the edge at an index of the plan's targets.
func (v *Vertex) Target(index int) *exchange.Edge { return v.targets[index].Edge }

// Progress returns the share of the vertex's work that is done, from 0 to 1.
func (v *Vertex) Progress() float64 {
	if v.State() == vertex.StateSucceeded || v.State() == vertex.StateCommitting {
		return 1
	}
	return v.tasks.Progress()
}

// WaitingFor says what keeps the vertex from going on, other than tasks at work.
func (v *Vertex) WaitingFor() []string {
	var w waits
	switch v.State() {
	case vertex.StateNew, vertex.StateInited:
		v.listUnstartedSources(&w)
	case vertex.StateInitializing:
		v.listInitWaits(&w)
	case vertex.StateRunning:
		v.listRunningWaits(&w)
	case vertex.StateTerminating:
		if n := v.tasks.Ends().Count(completion.Unfinished); n > 0 {
			w.add("%s to stop", plural(n, "task"))
		}
	}
	for name := range v.commits.Pending() {
		w.add("the commit of output %q", name)
	}
	stopping := slices.DeleteFunc(slices.Clone(v.tasks.Group().Launched()), func(a *attemptrun.Attempt) bool { return !a.IsStopping() })
	if len(stopping) > 0 {
		w.add("%s to return, such as that of task %d", plural(len(stopping), "stopped attempt"), stopping[0].ID().Task.Index)
	}
	return w
}

// waits is a list of phrases that can follow "waits for".
type waits []string

func (w *waits) add(format string, args ...any) { *w = append(*w, fmt.Sprintf(format, args...)) }

func (v *Vertex) listUnstartedSources(w *waits) {
	for _, c := range v.sources {
		switch c.from.State() {
		case vertex.StateNew, vertex.StateInitializing, vertex.StateInited:
			w.add("vertex %q to start", c.plan.From.Name)
		}
	}
}

func (v *Vertex) listInitWaits(w *waits) {
	if v.tasks.Len() == vm.Deferred {
		w.add("its task count")
	}
	if len(v.plan.Inputs) > 0 {
		v.listAwaitedSources(w, func(e *plan.Edge) bool { return e.Kind == edge.After })
	}
	for _, in := range v.plan.Inputs {
		if _, hasSplits := v.splits[in.Name]; !hasSplits {
			w.add("the initializer of input %q", in.Name)
		}
	}
	for _, c := range slices.Concat(v.sources, v.targets) {
		switch {
		case c.IsDefined():
		case c.LacksRouter() || c.to.size.planned != vm.Deferred:
			w.add("the router of %s", c.plan)
		case c.to != v:
			w.add("the task count of vertex %q", c.plan.To.Name)
		}
	}
	for _, name := range v.outputs.NotSetUp() {
		w.add("the set-up of output %q", name)
	}
	if v.startup.recoveryCheck == checkRunning {
		w.add("the check of an earlier run's work")
	}
}

func (v *Vertex) listRunningWaits(w *waits) {
	unscheduled := v.tasks.Len() - v.size.scheduled
	if !v.size.isFinal {
		w.add("its manager to settle the task count")
	} else if unscheduled > 0 {
		w.add("its manager to schedule %s", plural(unscheduled, "task"))
	}
	v.listAwaitedSources(w, func(e *plan.Edge) bool { return e.HoldsTasks })
	if n := v.tasks.Group().Pausing(); n > 0 {
		w.add("the pause before a retry of %s", plural(n, "task"))
	}
}

func (v *Vertex) listAwaitedSources(w *waits, isAwaited func(*plan.Edge) bool) {
	for _, c := range v.sources {
		if isAwaited(c.plan) && !c.sourceHasSucceeded {
			w.add("vertex %q to succeed", c.plan.From.Name)
		}
	}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
