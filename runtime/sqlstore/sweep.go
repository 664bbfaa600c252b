package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// sweep is one round of looking for rows that need a step, which it hands to a sweeper. It takes
// the due rows first, then the new rows, and then those that the scanner finds out of date.
type sweep[K comparable, S Name, E fmt.Stringer] struct {
	*sweeper[K, S, E]
	scanner *scanner[K]
	clock   clock

	// skipped holds the rows that later listings should pass over, because they have failed, are locked or slow, or are queued.
	skipped map[sql.NullString]bool
	// sinceReset is how many rows the sweep has dealt with since it last emptied skipped.
	sinceReset int
	// finishing is set when only queued rows are left. From then on skipped is never emptied, or the sweep might not end.
	finishing bool
	// retries holds the rows that have failed before. They wait until the other due rows have had their turn.
	retries []listedRow[K]
	// interrupted holds the rows during whose steps an earlier sweep ended. They go last of all,
	// so that a hook which outlasts every short sweep cannot starve the other rows.
	interrupted []listedRow[K]
	// relistAfter is how many rows the sweep must deal with before it lists the due rows again. It grows
	// with each listed row that needs nothing, so that many such rows cannot make the cost quadratic.
	relistAfter int
}

func newSweep[K comparable, S Name, E fmt.Stringer](w *sweeper[K, S, E], scanner *scanner[K]) *sweep[K, S, E] {
	return &sweep[K, S, E]{sweeper: w, scanner: scanner, skipped: map[sql.NullString]bool{}}
}

func (s *sweep[K, S, E]) run(ctx context.Context) error {
	if !s.table.timed() {
		return errors.New("it has no Deadline and Timeouts to sweep")
	}
	if err := s.processDueAndNew(ctx); err != nil {
		return err
	}
	if err := s.scanner.run(ctx, s.checkPage); err != nil {
		return err
	}
	s.finishing = true
	if err := s.finishRetries(ctx); err != nil {
		return err
	}
	if err := s.processInterrupted(ctx); err != nil {
		return err
	}
	s.backoffs.prune(s.clock.now())
	return nil
}

func (s *sweep[K, S, E]) processDueAndNew(ctx context.Context) error {
	if err := s.processDue(ctx); err != nil {
		return err
	}
	return newBacklog(s).run(ctx)
}

// processDue deals with the rows whose deadlines have passed.
func (s *sweep[K, S, E]) processDue(ctx context.Context) error {
	clock, err := s.table.readClock(ctx)
	if err != nil {
		return err
	}
	s.clock = clock
	s.relistAfter = 0
	// The column may have rounded a deadline up, so list a little ahead. The row's JSON says whether it is really due.
	latest := s.table.Dialect.timeValue(clock.now().add(deadlineSlack))
	due := newListing(func(limit int) ([]listedRow[K], error) {
		return s.table.list(ctx, s.table.queries.listDue(limit), latest)
	})
	for {
		rows, err := due.next()
		if err != nil {
			return err
		}
		if err := s.processListed(ctx, rows...); err != nil {
			return err
		}
		if !due.full {
			return s.processRetries(ctx)
		}
	}
}

// countRows records that the sweep has dealt with some new or scanned rows.
//
// From time to time it empties skipped, so that a long sweep comes back to those rows as the next sweep
// would. It waits until half as many other rows have been dealt with, which keeps the cost linear.
func (s *sweep[K, S, E]) countRows(rows int) {
	s.relistAfter -= rows
	s.sinceReset += rows
	if s.finishing || s.sinceReset < len(s.skipped)/2 {
		return
	}
	s.sinceReset = 0
	clear(s.skipped)
	for _, row := range slices.Concat(s.retries, s.interrupted) {
		s.skipped[row.id] = true
	}
}

// shouldRelist reports whether enough work has been done to justify listing the due rows again.
func (s *sweep[K, S, E]) shouldRelist() bool { return s.relistAfter <= 0 }

// checkPage deals with the scanned rows that the listings of due and new rows would not find.
// If more pages follow, it then runs those listings again, so that a long scan does not delay time-outs.
func (s *sweep[K, S, E]) checkPage(ctx context.Context, page []listedRow[K], more bool) error {
	listedUpTo := s.clock.now().add(deadlineSlack)
	var jobs []listedJob[K]
	for i := range page {
		row, err := s.table.withWholeMemory(ctx, page[i])
		if err != nil {
			return err
		}
		// A row in an unknown state belongs to another version of the machine.
		if _, err := s.definition.state(row.record); err != nil {
			continue
		}
		if s.jobs != nil {
			jobs = append(jobs, jobsListedBy(&page[i], row.memory)...)
		}
		isDue := row.deadline <= listedUpTo && row.deadline != notATime
		if isDue || row.isNew() {
			continue
		}
		if err := s.apply(ctx, row, s.actionFor(row)); err != nil {
			return err
		}
	}
	if len(jobs) > 0 {
		if err := s.putBackLostJobs(ctx, jobs); err != nil {
			return err
		}
	}
	if !more {
		return nil
	}
	s.countRows(len(page))
	if !s.shouldRelist() {
		return nil
	}
	return s.processDueAndNew(ctx)
}

// processListed deals with rows from a listing of due or new rows.
func (s *sweep[K, S, E]) processListed(ctx context.Context, rows ...listedRow[K]) error {
	var ready []listedRow[K]
	for _, row := range rows {
		action := s.actionFor(row)
		if action == doNothing {
			s.relistAfter++
		}
		if action == processNow && s.table.canBatch(row) {
			ready = append(ready, row)
			continue
		}
		if err := s.apply(ctx, row, action); err != nil {
			return err
		}
	}
	return s.processReady(ctx, ready)
}
