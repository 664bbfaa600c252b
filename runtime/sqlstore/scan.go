package sqlstore

import (
	"context"
	"slices"
	"sync"
)

// scanner reads a table in key order, a page at a time, and starts again when it reaches the end.
// Sweeps use it to find the rows that need work although their Deadline column does not say so.
// Such rows were saved by another version of the machine, or changed by hand. A Store has one.
type scanner[K comparable] struct {
	table         *rowTable[K]
	lacksTimeouts func(sample record) bool

	// mu is held by the sweep that is scanning, and guards the fields below.
	mu sync.Mutex
	// cursor is the last row that the current pass has checked. It is nil between passes.
	cursor *listedRow[K]
	// firstPassDone is set once the whole table has been read.
	firstPassDone bool
	// sampled is set once a row has been read. disabled is then true if the machine has no time-outs.
	sampled, disabled bool
}

// pageCheck deals with one page of a scan. more is true if another page follows in the same sweep.
type pageCheck[K comparable] func(ctx context.Context, page []listedRow[K], more bool) error

// run checks the whole table in a Store's first sweep, and the next page in each
// later one. It does nothing while another sweep of the same Store is scanning.
func (s *scanner[K]) run(ctx context.Context, check pageCheck[K]) error {
	locked := s.mu.TryLock()
	if !locked {
		return nil
	}
	defer s.mu.Unlock()
	if s.disabled {
		return nil
	}
	if err := s.checkNextPage(ctx, check); err != nil {
		return err
	}
	if !s.firstPassDone && s.cursor != nil {
		if err := s.finishPass(ctx, check); err != nil {
			return err
		}
	}
	s.firstPassDone = true
	return nil
}

// finishPass reads at most twice as many rows as the table has now, so that it ends however fast rows are added.
func (s *scanner[K]) finishPass(ctx context.Context, check pageCheck[K]) error {
	rows, err := s.table.db.count(ctx, s.table.queries.countAll())
	if err != nil {
		return err
	}
	for budget := 2 * rows; budget > 0 && s.cursor != nil; budget -= pageSize {
		if err := s.checkNextPage(ctx, check); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner[K]) checkNextPage(ctx context.Context, check pageCheck[K]) error {
	page, err := s.readPage(ctx)
	if err != nil {
		return err
	}
	if !s.sampled && len(page) > 0 {
		s.sampled = true
		s.disabled = s.lacksTimeouts(page[0].record)
	}
	if s.disabled {
		return nil
	}

	var next *listedRow[K]
	if len(page) == pageSize {
		last := page[pageSize-1]
		next = &last
	}
	if s.cursor == nil {
		// NULL keys have no place in the key order, so they go with the first page of each pass.
		nullKeys, err := s.table.list(ctx, s.table.queries.listNullKeys(pageSize))
		if err != nil {
			return err
		}
		page = slices.Concat(nullKeys, page)
	}
	more := next != nil && !s.firstPassDone
	if err := check(ctx, page, more); err != nil {
		return err
	}
	s.cursor = next
	return nil
}

func (s *scanner[K]) readPage(ctx context.Context) ([]listedRow[K], error) {
	if s.cursor == nil {
		return s.table.list(ctx, s.table.queries.listFirstKeys(pageSize))
	}
	return s.table.list(ctx, s.table.queries.listKeysAfter(pageSize), s.table.Dialect.afterArgs(s.cursor.rawKey.args())...)
}
