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
	// after is the last row that this lap has dealt with, and last is where the lap ends. Both are nil between laps.
	after, last *listedRow[K]
	// lapped says that one lap is complete.
	lapped bool
	// needless says that the machine has no time-outs.
	needless bool
}

// run gives pages to check: all of them until the first lap is complete, and from then on one.
// It does nothing while another sweep of the same Store is patrolling.
func (p *patrol[K]) run(ctx context.Context, check func(page []listedRow[K]) error) error {
	if !p.mu.TryLock() {
		return nil
	}
	defer p.mu.Unlock()
	for !p.needless {
		if err := p.checkPage(ctx, check); err != nil || p.lapped {
			return err
		}
	}
	return nil
}

func (p *patrol[K]) checkPage(ctx context.Context, check func([]listedRow[K]) error) error {
	var nullKeys, page []listedRow[K]
	var err error
	if p.last == nil {
		nullKeys, err = p.beginLap(ctx)
	}
	if err == nil && p.last != nil && !p.needless {
		page, err = p.readPage(ctx)
	}
	if err == nil {
		err = check(slices.Concat(nullKeys, page))
	}
	if err != nil {
		return err
	}

	if len(page) == pageSize {
		after := page[pageSize-1]
		// A key that the driver does not pass back faithfully must not hold the patrol on one page.
		if p.after == nil || after.id != p.after.id {
			p.after = &after
			return nil
		}
	}
	p.after = nil
	p.last = nil
	p.lapped = true
	return nil
}

// beginLap fixes the lap's end, so that rows which are added meanwhile cannot make it endless.
// It returns the rows whose keys are NULL, which have no place in the order.
func (p *patrol[K]) beginLap(ctx context.Context) ([]listedRow[K], error) {
	last, err := p.table.list(ctx, p.table.queries.listLastKey())
	if err != nil {
		return nil, err
	}
	if len(last) > 0 {
		p.last = &last[0]
		p.needless = p.lacksTimeouts(p.last.record)
	}
	return p.table.list(ctx, p.table.queries.listNullKeys(pageSize))
}

func (p *patrol[K]) readPage(ctx context.Context) ([]listedRow[K], error) {
	if p.after == nil {
		return p.table.list(ctx, p.table.queries.listKeysUpTo(pageSize), p.last.rawKey)
	}
	return p.table.list(ctx, p.table.queries.listKeysBetween(pageSize), p.after.rawKey, p.last.rawKey)
}
