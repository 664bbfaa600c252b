package sqlstore

// This file deals with leftover steps. A row has them if it holds an event that its state no longer defers,
// after a deploy or a change by hand. They are due at once, and the expirer takes them as it would a time-out.

import (
	"context"
	"database/sql"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// hasLeftovers reports whether a machine has leftover steps. It must have been given its timers and jobs.
func hasLeftovers(machine contract.Inspector) bool {
	reporter, ok := machine.(contract.LeftoverReporter)
	return ok && reporter.HasLeftoverSteps()
}

// holdsEvents reports whether a Memory column may have deferred events in it, without decoding it.
func holdsEvents(memory sql.NullString) bool { return strings.Contains(memory.String, `"deferred"`) }

// hasLeftovers reports whether a row has leftover steps. It says no for a row that it cannot read, which is left to its own version.
func (d *definition[S, E]) hasLeftovers(stored record) bool {
	if !holdsEvents(stored.memory) {
		return false
	}
	state, err := d.state(stored)
	if err != nil {
		return false
	}
	machine, _, err := d.inspectJobs(state, stored)
	if err != nil {
		return false
	}
	machine.ResumeTimers(timers[E]{new(schedule)})
	return hasLeftovers(machine)
}

// setLeftovers tells the schedule whether the row has leftover steps, which only its machine knows.
func (s *schedule) setLeftovers(has bool) {
	switch {
	case has && s.leftovers == nil:
		s.leftovers = &attempt{Due: s.dueBy}
	case !has && s.leftovers != nil:
		s.leftovers = nil
		s.changed = true
	}
}

func (s *schedule) leftoversAreDue() bool { return s.leftovers != nil && s.leftovers.Due <= s.dueBy }

// leftoversAreDue reports whether the row has leftover steps that are not backed off in its Timeouts column.
func (r *row[K, S, E]) leftoversAreDue() bool {
	if r.timeouts == nil {
		return hasLeftovers(r.machine)
	}
	return r.timeouts.leftoversAreDue()
}

// takeLeftovers takes the row's leftover steps, as one step of the row.
func (r *row[K, S, E]) takeLeftovers(ctx context.Context) error {
	if r.timeouts != nil {
		r.timeouts.setLeftovers(false)
	}
	return r.runMachine(ctx, origin{cause: CauseDeferred}, func(ctx context.Context) error {
		return r.judge(r.machine.Start(ctx))
	})
}

// postponeLeftovers lets an event go ahead of leftover steps. The row only still has those if they have failed.
func (r *row[K, S, E]) postponeLeftovers() {
	if deferrer, ok := r.machine.(contract.Deferrer[E]); ok && hasLeftovers(r.machine) {
		deferrer.PostponeLeftoverSteps()
	}
}
