package sqlstore

import (
	"context"
	"slices"
	"sync"
)

// patrol reads a table in the order of its keys, a page at a time, and starts again when it gets to the end.
// Sweeps use it to find the rows whose columns hide them: those that another version of the machine saved, or a person changed.
type patrol[K comparable] struct {
	table         *rowTable[K]
	lacksTimeouts func(sample record) bool

	// mu is held by the sweep that is patrolling.
	mu sync.Mutex
	// after is the last row that this lap has dealt with. It is nil between laps.
	after *listedRow[K]
	// warm says that the first pass over the whole table is done.
	warm bool
	// needless says that the machine has no time-outs. It is settled by the first row that is read, and then sampled is true.
	needless, sampled bool
}

// run gives pages to check: all of them at a Store's first sweep, and from then on one. more says that another page follows at once.
// It does nothing while another sweep of the same Store is patrolling.
func (p *patrol[K]) run(ctx context.Context, check func(page []listedRow[K], more bool) error) error {
	if !p.mu.TryLock() {
		return nil
	}
	defer p.mu.Unlock()
	if p.needless {
		return nil
	}
	if err := p.checkPage(ctx, check); err != nil {
		return err
	}
	if !p.warm && p.after != nil {
		if err := p.finishLap(ctx, check); err != nil {
			return err
		}
	}
	p.warm = true
	return nil
}

// finishLap reads no more than twice the rows that there are now, so that it ends however fast rows are added.
func (p *patrol[K]) finishLap(ctx context.Context, check func([]listedRow[K], bool) error) error {
	rows, err := p.table.count(ctx, p.table.queries.countAll())
	for left := 2 * rows; err == nil && left > 0 && p.after != nil; left -= pageSize {
		err = p.checkPage(ctx, check)
	}
	return err
}

func (p *patrol[K]) checkPage(ctx context.Context, check func([]listedRow[K], bool) error) error {
	page, err := p.readPage(ctx)
	if err != nil {
		return err
	}
	if !p.sampled && len(page) > 0 {
		p.sampled = true
		p.needless = p.lacksTimeouts(page[0].record)
	}
	if p.needless {
		return nil
	}

	var next *listedRow[K]
	if len(page) == pageSize {
		last := page[pageSize-1]
		next = &last
	}
	if p.after == nil {
		// NULL keys have no place in the order, so they go with a lap's first page.
		nullKeys, err := p.table.list(ctx, p.table.queries.listNullKeys(pageSize))
		if err != nil {
			return err
		}
		page = slices.Concat(nullKeys, page)
	}
	if err := check(page, next != nil && !p.warm); err != nil {
		return err
	}
	p.after = next
	return nil
}

func (p *patrol[K]) readPage(ctx context.Context) ([]listedRow[K], error) {
	if p.after == nil {
		return p.table.list(ctx, p.table.queries.listFirstKeys(pageSize))
	}
	return p.table.list(ctx, p.table.queries.listKeysAfter(pageSize), p.after.rawKey)
}
