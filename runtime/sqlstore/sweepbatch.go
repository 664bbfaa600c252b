package sqlstore

// This file has how a sweep forms batches, and how its sweeper finishes what a batch leaves.

import (
	"context"
	"errors"
	"slices"
)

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

// processBatch is process for several rows. It calls unsettled for those that
// process would return false for, and returns those that it has had no time for.
func (w *sweeper[K, S, E]) processBatch(ctx context.Context, rows []listedRow[K], clock clock, unsettled func(listedRow[K])) (unreached []listedRow[K], err error) {
	w.slots <- struct{}{}
	b, hooksCtx := w.runBatch(ctx, w.scope, rows)
	for _, m := range b.saved {
		w.count(m.expiry.takeCounts())
	}
	launch := func(row listedRow[K], work func() bool) {
		settled := w.launch(row, work)
		if !settled {
			unsettled(row)
		}
	}
	if b.straggler == nil {
		b.cancel()
		<-w.slots
	} else {
		launch(b.straggler.listed, func() bool {
			defer b.cancel()
			err := b.finishStraggler(hooksCtx)
			if errors.Is(err, errNotRelocked) && !hasEnded(ctx) {
				return w.expire(ctx, b.straggler.listed, clock)
			}
			return w.goOn(ctx, b.straggler, clock, err)
		})
	}
	// These steps are committed, so their queued work must run even if ctx has ended.
	for _, m := range b.saved {
		if m.step.hasQueued() || m.expiry.unfinished {
			w.slots <- struct{}{}
			launch(m.listed, func() bool {
				m.step.runQueued(ctx)
				return w.goOn(ctx, m, clock, nil)
			})
		}
	}
	for _, row := range b.unsaved {
		w.slots <- struct{}{}
		launch(row, func() bool { return w.expire(ctx, row, clock) })
	}
	for _, row := range b.skipped {
		unsettled(row)
	}
	return b.unreached, w.takeError()
}

// goOn does whatever else is due for a row after its step in a batch, which has ended with err.
func (w *sweeper[K, S, E]) goOn(ctx context.Context, m *member[K, S, E], clock clock, err error) (settled bool) {
	if err == nil && m.expiry.unfinished {
		err = m.expiry.run(ctx, maxChain-1)
	}
	return w.record(ctx, m.listed, clock, m.expiry, err)
}
