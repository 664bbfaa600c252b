package sqlstore

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// batchSize is how many rows one statement marks. With the states, it stays under the 999 parameters of an old SQLite.
const batchSize = 512

// backlog is a sweep's pass over the new rows. Those in states with time-outs go first, a transaction each.
// The rest only need marking as seen, which is done many at a time.
type backlog[K comparable, S Name, E fmt.Stringer] struct {
	sweep *sweep[K, S, E]
	// untimed has the states met so far that have no time-outs, as the table spells them.
	untimed []any
	// budget is how many more rows the pass may deal with, so that it ends however fast rows are added.
	// They are counted only once a listing is full.
	budget  int
	counted bool
	// sinceLook is how many rows it has dealt with since the last look at the due rows.
	sinceLook int
}

func newBacklog[K comparable, S Name, E fmt.Stringer](s *sweep[K, S, E]) *backlog[K, S, E] {
	return &backlog[K, S, E]{sweep: s, budget: math.MaxInt}
}

func (b *backlog[K, S, E]) run(ctx context.Context) error {
	table := b.sweep.table
	timed := newListing(func(limit int) ([]listedRow[K], error) {
		return table.list(ctx, table.queries.listNewNotIn(len(b.untimed), limit), b.untimed...)
	})
	untimed := newListing(func(limit int) ([]listedRow[K], error) {
		return table.list(ctx, table.queries.listNewIn(len(b.untimed), limit), b.untimed...)
	})
	for b.budget > 0 {
		if err := b.startTimed(ctx, timed); err != nil {
			return err
		}
		if timed.full {
			continue
		}
		if len(b.untimed) == 0 {
			return nil
		}
		if err := b.markUntimed(ctx, untimed); err != nil || !untimed.full {
			return err
		}
	}
	return nil
}

// next returns a listing's next rows, and sets the budget if there may be more.
func (b *backlog[K, S, E]) next(ctx context.Context, l *listing[K]) ([]listedRow[K], error) {
	rows, err := l.next()
	if err != nil || !l.full {
		return rows, err
	}
	l.grow()
	if !b.counted {
		b.counted = true
		b.budget, err = b.sweep.table.count(ctx, b.sweep.table.queries.countNew())
	}
	return rows, err
}

// startTimed visits the next rows whose states are not known to be untimed.
func (b *backlog[K, S, E]) startTimed(ctx context.Context, l *listing[K]) error {
	rows, err := b.next(ctx, l)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if b.sweep.definition.isUntimed(row.record) {
			if !slices.Contains(b.untimed, any(row.state.String)) {
				b.untimed = append(b.untimed, row.state.String)
			}
			continue
		}
		if err := b.sweep.visitAll(ctx, row); err != nil {
			return err
		}
		if err := b.spend(ctx, 1); err != nil {
			return err
		}
	}
	return nil
}

// markUntimed marks the next rows whose states have no time-outs.
func (b *backlog[K, S, E]) markUntimed(ctx context.Context, l *listing[K]) error {
	rows, err := b.next(ctx, l)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(rows, batchSize) {
		rest, err := b.markBatch(ctx, batch)
		if err != nil {
			return err
		}
		if len(rest) == 0 {
			l.forget(batch)
		}
		if err := b.sweep.visitAll(ctx, rest...); err != nil {
			return err
		}
		if err := b.spend(ctx, len(batch)); err != nil {
			return err
		}
	}
	return nil
}

// markBatch marks rows in one statement, and returns those that must be visited one by one.
func (b *backlog[K, S, E]) markBatch(ctx context.Context, batch []listedRow[K]) ([]listedRow[K], error) {
	var plain, troubled []listedRow[K]
	for _, row := range batch {
		if row.keyErr != nil || b.sweep.backoffs.get(row.record).Failures > 0 {
			troubled = append(troubled, row)
		} else {
			plain = append(plain, row)
		}
	}
	if len(plain) == 0 {
		return troubled, nil
	}
	limited, cancel := context.WithTimeout(ctx, b.sweep.limit)
	defer cancel()
	skipped, err := b.sweep.table.markUntimed(limited, plain, b.untimed)
	if err != nil {
		// One row can fail the statement. The visits find out which, or that the database is at fault.
		return batch, ctx.Err()
	}
	return append(troubled, skipped...), nil
}

// spend counts rows that have been dealt with, and looks at the due rows after each page of them.
func (b *backlog[K, S, E]) spend(ctx context.Context, rows int) error {
	b.budget -= rows
	b.sinceLook += rows
	if b.sinceLook < pageSize {
		return nil
	}
	page := b.sinceLook
	b.sinceLook = 0
	if !b.sweep.mayLookAgain(page) {
		return nil
	}
	return b.sweep.visitDue(ctx)
}
