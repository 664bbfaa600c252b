package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// pageSize is how many rows a sweep lists at first. It is also how
	// many other rows a sweep deals with before it lists the due rows again.
	pageSize = 1000
	// maxGrownListing is the size beyond which listing.grow has no effect.
	maxGrownListing = 128 * pageSize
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
	for _, row := range page {
		isDue := row.deadline <= listedUpTo && row.deadline != notATime
		if isDue || row.isNew() {
			continue
		}
		// A row in an unknown state belongs to another version of the machine.
		if _, err := s.definition.state(row.record); err != nil {
			continue
		}
		if err := s.apply(ctx, row, s.actionFor(row)); err != nil {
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

// processReady deals with rows in batches where that pays, and otherwise one by one.
func (s *sweep[K, S, E]) processReady(ctx context.Context, rows []listedRow[K]) error {
	for len(rows) > 0 {
		size := min(s.sizer.get(), len(rows))
		if size < minBatch {
			size = 1
		}
		// Another call may have started a row's hooks since the listing.
		next := slices.DeleteFunc(slices.Clone(rows[:size]), func(row listedRow[K]) bool { return s.busy.contains(row.id.String) })
		var unreached []listedRow[K]
		var err error
		if len(next) == 1 {
			err = s.apply(ctx, next[0], processNow)
		} else if len(next) > 1 {
			unreached, err = s.processBatch(ctx, next, s.clock, func(row listedRow[K]) { s.skipped[row.id] = true })
		}
		if err != nil {
			return err
		}
		rows = rows[size-len(unreached):]
		copy(rows, unreached)
	}
	return nil
}

// action is what a sweep does about a row.
type action int

const (
	doNothing action = iota
	processNow
	// queueRetry is for work that has failed before.
	queueRetry
	// queueInterrupted is for work that an earlier sweep had no time to finish.
	queueInterrupted
)

// actionFor decides from the listed columns alone, so that a row with nothing to do costs no transaction.
func (s *sweep[K, S, E]) actionFor(row listedRow[K]) action {
	now := s.clock.now()
	isBusy := row.id.Valid && s.busy.contains(row.id.String)
	if isBusy || s.skipped[row.id] || s.backoffs.holds(row.record, now) {
		return doNothing
	}
	remembered := s.backoffs.get(row.record)
	failures := remembered.Failures
	timeouts, err := s.definition.schedule(row.record, s.clock, now)
	switch {
	case err != nil:
		// An unreadable row is processed so that it gets reported, unless an earlier report has moved its deadline ahead.
		if row.deadline > now && row.deadline != never {
			return doNothing
		}
	case timeouts.pending() != nil:
		failures += timeouts.pending().Failures
	case !timeouts.outOfDate(row.deadline) && !s.definition.hasJobsToMend(row.record):
		return doNothing
	}
	if remembered.interruptions > 0 {
		return queueInterrupted
	}
	if failures > 0 {
		return queueRetry
	}
	return processNow
}

func (s *sweep[K, S, E]) apply(ctx context.Context, row listedRow[K], action action) error {
	switch action {
	case processNow:
		settled, err := s.process(ctx, row, s.clock)
		if !settled {
			s.skipped[row.id] = true
		}
		return err
	case queueRetry:
		s.skipped[row.id] = true
		s.retries = append(s.retries, row)
	case queueInterrupted:
		s.skipped[row.id] = true
		s.interrupted = append(s.interrupted, row)
	}
	return nil
}

// processRetries works through the queued retries. It stops after a slow one, since the rest may be slow too.
func (s *sweep[K, S, E]) processRetries(ctx context.Context) error {
	for len(s.retries) > 0 {
		row := s.retries[0]
		s.retries = s.retries[1:]
		start := time.Now()
		if err := s.retry(ctx, row, s.clock); err != nil {
			return err
		}
		if time.Since(start) >= slowStep {
			break
		}
	}
	return nil
}

// finishRetries empties the queue of retries.
func (s *sweep[K, S, E]) finishRetries(ctx context.Context) error {
	for {
		if err := s.processRetries(ctx); err != nil {
			return err
		}
		if len(s.retries) == 0 {
			return nil
		}
		// A retry was slow, so other rows may have fallen due in the meantime.
		if err := s.processDueAndNew(ctx); err != nil {
			return err
		}
	}
}

// processInterrupted starts with the rows that have been interrupted least often, so that each gets its turn.
func (s *sweep[K, S, E]) processInterrupted(ctx context.Context) error {
	slices.SortStableFunc(s.interrupted, func(a, b listedRow[K]) int {
		return s.backoffs.get(a.record).interruptions - s.backoffs.get(b.record).interruptions
	})
	for _, row := range s.interrupted {
		if err := s.retry(ctx, row, s.clock); err != nil {
			return err
		}
	}
	return nil
}

// listing goes through the rows that a query finds, and returns each of them once. It needs no
// cursor, because a row that has been dealt with no longer matches the query. Rows that could
// not be dealt with keep matching, so the listing doubles its limit to see past them.
type listing[K comparable] struct {
	query func(limit int) ([]listedRow[K], error)
	limit int
	seen  map[sql.NullString]bool
	// full is true if the last query reached its limit, and so there may be more rows.
	full bool
}

func newListing[K comparable](query func(limit int) ([]listedRow[K], error)) *listing[K] {
	return &listing[K]{query: query, limit: pageSize, seen: map[sql.NullString]bool{}}
}

// next runs the query, and returns the rows that it has not returned before.
func (l *listing[K]) next() ([]listedRow[K], error) {
	rows, err := l.query(l.limit)
	if err != nil {
		return nil, err
	}
	l.full = len(rows) == l.limit
	unseen := rows[:0]
	for _, row := range rows {
		if !l.seen[row.id] {
			l.seen[row.id] = true
			unseen = append(unseen, row)
		}
	}
	// Either half of a query's rows are new or the limit doubles, so the total cost stays linear.
	if l.full && len(unseen) < l.limit/2 {
		l.limit *= 2
	}
	return unseen, nil
}

// grow doubles the limit. It is for a query that may read much of the table each time, and so should run seldom.
func (l *listing[K]) grow() {
	if l.full && l.limit < maxGrownListing {
		l.limit *= 2
	}
}

// forget frees the memory used for rows that no longer match the query.
func (l *listing[K]) forget(rows []listedRow[K]) {
	for _, row := range rows {
		delete(l.seen, row.id)
	}
}
