package sqlstore

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// batchSize is how many rows one statement marks, if the key has one column. Together with the states, it stays under the limit of 999 parameters in old versions of SQLite.
const batchSize = 512

// backlog is a sweep's pass over the new rows. Rows whose states have time-outs go first, in a
// step each. The rest only need to be marked as seen, which one statement does for many.
type backlog[K comparable, S Name, E fmt.Stringer] struct {
	sweep *sweep[K, S, E]
	// untimed holds the states found so far that have no time-outs. They are query arguments, spelt as in the table.
	untimed []any
	// budget is how many more rows the pass may deal with, so that it ends however fast rows
	// are added. It is unlimited until a listing is full, and then the new rows are counted.
	budget  int
	counted bool
	// unreported is how many rows the pass has dealt with since it last told the sweep.
	unreported int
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
		if err := b.markUntimed(ctx, untimed); err != nil {
			return err
		}
		if !untimed.full {
			return nil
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
		b.budget, err = b.sweep.table.db.count(ctx, b.sweep.table.queries.countNew())
	}
	return rows, err
}

// startTimed starts the time-outs of the next rows. Along the way it learns which states have none.
func (b *backlog[K, S, E]) startTimed(ctx context.Context, l *listing[K]) error {
	rows, err := b.next(ctx, l)
	if err != nil {
		return err
	}
	var timed []listedRow[K]
	for _, row := range rows {
		if !b.sweep.definition.isUntimed(row.record) {
			timed = append(timed, row)
		} else if !slices.Contains(b.untimed, any(row.state.String)) {
			b.untimed = append(b.untimed, row.state.String)
		}
	}
	for chunk := range slices.Chunk(timed, pageSize) {
		if err := b.sweep.processListed(ctx, chunk...); err != nil {
			return err
		}
		if err := b.spend(ctx, len(chunk)); err != nil {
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
	for batch := range slices.Chunk(rows, max(batchSize/b.sweep.table.keys.columns, 1)) {
		rest, err := b.markBatch(ctx, batch)
		if err != nil {
			return err
		}
		if len(rest) == 0 {
			l.forget(batch)
		}
		if err := b.sweep.processListed(ctx, rest...); err != nil {
			return err
		}
		if err := b.spend(ctx, len(batch)); err != nil {
			return err
		}
	}
	return nil
}

// markBatch marks rows in one statement, and returns those that must be processed one by one instead.
func (b *backlog[K, S, E]) markBatch(ctx context.Context, batch []listedRow[K]) ([]listedRow[K], error) {
	var together, separate []listedRow[K]
	for _, row := range batch {
		if row.keyErr != nil || b.sweep.backoffs.get(row.record).Failures > 0 {
			separate = append(separate, row)
		} else {
			together = append(together, row)
		}
	}
	if len(together) == 0 {
		return separate, nil
	}
	limited, cancel := context.WithTimeout(ctx, b.sweep.limit)
	defer cancel()
	skipped, err := b.sweep.table.markUntimed(limited, together, b.untimed)
	if err != nil {
		// One row can fail the whole statement. Processing each row shows which one, or that the database is at fault.
		return batch, ctx.Err()
	}
	return append(separate, skipped...), nil
}

// spend takes rows from the budget. After each page of them it checks the due rows, so that a long backlog does not delay time-outs.
func (b *backlog[K, S, E]) spend(ctx context.Context, rows int) error {
	b.budget -= rows
	b.unreported += rows
	if b.unreported < pageSize {
		return nil
	}
	b.sweep.countRows(b.unreported)
	b.unreported = 0
	if !b.sweep.shouldRelist() {
		return nil
	}
	return b.sweep.processDue(ctx)
}
