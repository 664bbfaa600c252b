package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// sweep finds the rows that need a step, and gives them to a sweeper: first those that are due,
// then those that are new, and then those that the patrol finds out of date.
type sweep[K comparable, S Name, E fmt.Stringer] struct {
	*sweeper[K, S, E]
	patrol *patrol[K]
	clock  clock

	// finished has the rows that this sweep is to pass over: they have failed, are locked or slow, or are in retries.
	finished map[sql.NullString]bool
	// closing says that only retries are left. From then on a finished row stays so, or the sweep might never end.
	closing bool
	// sinceForget is how many rows it has dealt with since it last emptied finished.
	sinceForget int
	// retries have failed before, and wait until the other rows have had their turn.
	retries []listedRow[K]
	// interrupted holds the rows during whose steps an earlier sweep ended. They go last of all,
	// so that a hook which outlasts every short sweep cannot starve the other rows.
	interrupted []listedRow[K]
	// debt is how many rows the sweep must deal with before it lists the due ones again. It grows with each row that
	// is listed in vain, so that many of those cannot make the cost quadratic.
	debt int
}

func newSweep[K comparable, S Name, E fmt.Stringer](w *sweeper[K, S, E], p *patrol[K]) *sweep[K, S, E] {
	return &sweep[K, S, E]{sweeper: w, patrol: p, finished: map[sql.NullString]bool{}}
}

func (s *sweep[K, S, E]) run(ctx context.Context) error {
	if !s.table.timed() {
		return errors.New("it has no Deadline and Timeouts to sweep")
	}
	if err := s.visitDueAndNew(ctx); err != nil {
		return err
	}
	check := func(page []listedRow[K], more bool) error { return s.checkPatrolled(ctx, page, more) }
	if err := s.patrol.run(ctx, check); err != nil {
		return err
	}
	s.closing = true
	if err := s.finishRetries(ctx); err != nil {
		return err
	}
	if err := s.visitInterrupted(ctx); err != nil {
		return err
	}
	s.backoffs.prune(s.clock.now())
	return nil
}

// finishRetries visits the rows that are still queued for a retry.
func (s *sweep[K, S, E]) finishRetries(ctx context.Context) error {
	for len(s.retries) > 0 {
		if err := s.visitRetries(ctx); err != nil {
			return err
		}
		if len(s.retries) == 0 {
			break
		}
		// One was slow, so other rows may have fallen due meanwhile.
		if err := s.visitDueAndNew(ctx); err != nil {
			return err
		}
	}
	return nil
}

// visitInterrupted starts with the rows that have been interrupted least often, so that each gets its turn.
func (s *sweep[K, S, E]) visitInterrupted(ctx context.Context) error {
	slices.SortStableFunc(s.interrupted, func(a, b listedRow[K]) int {
		return s.backoffs.get(a.record).interruptions - s.backoffs.get(b.record).interruptions
	})
	for _, row := range s.interrupted {
		if _, err := s.visit(ctx, row, s.clock, true); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep[K, S, E]) visitDueAndNew(ctx context.Context) error {
	if err := s.visitDue(ctx); err != nil {
		return err
	}
	return newBacklog(s).run(ctx)
}

// visitDue deals with the rows whose deadlines have passed by now.
func (s *sweep[K, S, E]) visitDue(ctx context.Context) error {
	var err error
	s.clock, err = s.table.readClock(ctx)
	if err != nil {
		return err
	}
	s.debt = 0
	// The column may have rounded a deadline up. The row's JSON says whether it is due.
	latest := s.table.queries.deadlineValue(s.clock.now().add(deadlineSlack))
	due := newListing(func(limit int) ([]listedRow[K], error) {
		return s.table.list(ctx, s.table.queries.listDue(limit), latest)
	})
	for {
		rows, err := due.next()
		if err != nil {
			return err
		}
		if err := s.visitAll(ctx, rows...); err != nil {
			return err
		}
		if !due.full {
			return s.visitRetries(ctx)
		}
	}
}

// mayLookAgain is told of rows that have been dealt with, and reports whether those pay for another listing of the due rows.
func (s *sweep[K, S, E]) mayLookAgain(rows int) bool {
	s.forgetFinished(rows)
	s.debt -= rows
	return s.debt <= 0
}

// forgetFinished lets a long sweep come back to the rows that it has passed over, as the next sweep would.
// It first waits until it has dealt with half as many rows, so that coming back cannot make the cost quadratic.
func (s *sweep[K, S, E]) forgetFinished(dealtWith int) {
	s.sinceForget += dealtWith
	if s.closing || s.sinceForget < len(s.finished)/2 {
		return
	}
	s.sinceForget = 0
	clear(s.finished)
	for _, row := range slices.Concat(s.retries, s.interrupted) {
		s.finished[row.id] = true
	}
}

// checkPatrolled deals with the rows of a page that no listing of due or new rows would find.
// If more pages follow, it then looks at those listings again.
func (s *sweep[K, S, E]) checkPatrolled(ctx context.Context, page []listedRow[K], more bool) error {
	listedUpTo := s.clock.now().add(deadlineSlack)
	for _, row := range page {
		isDue := row.deadline <= listedUpTo && row.deadline != notATime
		if isDue || row.isNew() {
			continue
		}
		// A row in an unknown state belongs to another version of the machine.
		if _, err := s.definition.state(row.record); err != nil {
			continue
		}
		if err := s.tend(ctx, row, s.needOf(row)); err != nil {
			return err
		}
	}
	if !more || !s.mayLookAgain(len(page)) {
		return nil
	}
	return s.visitDueAndNew(ctx)
}

// visitAll deals with rows that a listing has found.
func (s *sweep[K, S, E]) visitAll(ctx context.Context, rows ...listedRow[K]) error {
	for _, row := range rows {
		need := s.needOf(row)
		if need == needsNothing {
			s.debt++
		}
		if err := s.tend(ctx, row, need); err != nil {
			return err
		}
	}
	return nil
}

// need is what a sweep must do about a row.
type need int

const (
	needsNothing need = iota
	needsVisit
	// needsRetry is a visit for work that has failed before.
	needsRetry
	// needsLastVisit is for work that an earlier sweep had no time to finish.
	needsLastVisit
)

// needOf judges a row by what was listed, so that one with nothing to do costs no transaction.
func (s *sweep[K, S, E]) needOf(row listedRow[K]) need {
	now := s.clock.now()
	isBusy := row.id.Valid && s.busy.contains(row.id.String)
	if isBusy || s.finished[row.id] || s.backoffs.holds(row.record, now) {
		return needsNothing
	}
	remembered := s.backoffs.get(row.record)
	failures := remembered.Failures
	timeouts, err := s.definition.schedule(row.record, s.clock, now)
	switch {
	case err != nil:
		// A visit reports a row that cannot be read, and may have set the time for the next.
		if row.deadline > now && row.deadline != never {
			return needsNothing
		}
	case timeouts.pending() != nil:
		failures += timeouts.pending().Failures
	case !timeouts.outOfDate(row.deadline):
		return needsNothing
	}
	if remembered.interruptions > 0 {
		return needsLastVisit
	}
	if failures > 0 {
		return needsRetry
	}
	return needsVisit
}

// tend visits a row now, or queues it for a retry.
func (s *sweep[K, S, E]) tend(ctx context.Context, row listedRow[K], need need) error {
	switch need {
	case needsVisit:
		result, err := s.visit(ctx, row, s.clock, false)
		if !result.settled {
			s.finished[row.id] = true
		}
		return err
	case needsRetry:
		s.finished[row.id] = true
		s.retries = append(s.retries, row)
	case needsLastVisit:
		s.finished[row.id] = true
		s.interrupted = append(s.interrupted, row)
	}
	return nil
}

// visitRetries stops after a slow one, since the rest may be slow too.
func (s *sweep[K, S, E]) visitRetries(ctx context.Context) error {
	for len(s.retries) > 0 {
		row := s.retries[0]
		s.retries = s.retries[1:]
		result, err := s.visit(ctx, row, s.clock, true)
		if err != nil || result.slow {
			return err
		}
	}
	return nil
}
