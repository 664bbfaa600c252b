package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Swept counts the time-outs of one sweep.
type Swept struct {
	// Failed also counts rows that could not be read. The error handler has heard of each.
	Fired, Failed int
}

func (s *Swept) add(other Swept) { s.Fired, s.Failed = s.Fired+other.Fired, s.Failed+other.Failed }

// Sweep fires each time-out that is due, in a transaction of its own, and starts those of new rows. Any number can run at
// once, in any processes. A time-out that fails is tried again later and later. The error is about the database, not a hook.
func (s *Store[K, S, E]) Sweep(ctx context.Context) (swept Swept, err error) {
	if !s.table.timed() {
		return swept, fmt.Errorf("sqlstore: table %q has no Deadline and Timeouts to sweep", s.table.Name)
	}
	now := s.now()
	err = s.sweepRows(ctx, &swept, now, s.queries.due, s.table.deadlineValue(now))
	if err == nil {
		err = s.sweepRows(ctx, &swept, now, s.queries.unstarted)
	}
	return swept, err
}

// SweepEvery sweeps now and then after each pause, until ctx ends. The error handler hears of failures.
func (s *Store[K, S, E]) SweepEvery(ctx context.Context, pause time.Duration) {
	for ctx.Err() == nil {
		if _, err := s.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.onError(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// sweepRows goes on while the query gives a full batch that is not all in others' hands.
func (s *Store[K, S, E]) sweepRows(ctx context.Context, swept *Swept, now time.Time, query string, args ...any) error {
	for {
		keys, err := s.listKeys(ctx, query, args)
		if err != nil {
			return fmt.Errorf("sqlstore: sweep of table %q: %w", s.table.Name, err)
		}
		visited := 0
		for _, key := range keys {
			row, err := s.expireAll(ctx, s.begin, key, s.queries.tryLock, now)
			if swept.add(row); err == nil {
				visited++
			} else if !errors.Is(err, ErrNoRow) {
				return s.wrap(key, err)
			}
		}
		if len(keys) < sweepBatch || visited == 0 {
			return nil
		}
	}
}

func (s *Store[K, S, E]) listKeys(ctx context.Context, query string, args []any) (keys []K, err error) {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var key K
		if err := rows.Scan(&key); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, rows.Err()
}
