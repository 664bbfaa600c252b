package sqlstore

import (
	"context"
	"errors"
	"time"
)

// prunePause is the time between one round of pruning and the next.
const prunePause = 10 * time.Minute

// retention has the ages at which Run prunes. Zero stands for never.
type retention struct{ log, eventIDs time.Duration }

// PruneLog deletes the machine's log entries that are at least as old as age, in short transactions, and counts them.
func (s *Store[K, S, E]) PruneLog(ctx context.Context, age time.Duration) (int, error) {
	if s.log == nil {
		return 0, s.table.failure("log", errNoLog)
	}
	pruned, err := s.log.prune(ctx, "logged_at", []string{"seq"}, age)
	return pruned, s.table.failure("log", err)
}

// PruneEventIDs forgets the machine's ids that are at least as old as age, in short transactions, and counts them.
// An event that comes again after that takes effect again, so choose an age well past the sender's last retry.
func (s *Store[K, S, E]) PruneEventIDs(ctx context.Context, age time.Duration) (int, error) {
	if s.eventIDs == nil {
		return 0, s.table.failure("event ids", errNoEventIDs)
	}
	pruned, err := s.eventIDs.prune(ctx, "received_at", s.eventIDs.referenceAnd("event_id"), age)
	return pruned, s.table.failure("event ids", err)
}

// keepPruning prunes at once and then after each pause, until ctx ends.
func (s *Store[K, S, E]) keepPruning(ctx context.Context, report func(error)) {
	for ctx.Err() == nil {
		var logErr, idsErr error
		if s.retention.log > 0 {
			_, logErr = s.PruneLog(ctx, s.retention.log)
		}
		if s.retention.eventIDs > 0 {
			_, idsErr = s.PruneEventIDs(ctx, s.retention.eventIDs)
		}
		if err := errors.Join(logErr, idsErr); err != nil && !hasEnded(ctx) {
			report(err)
		}
		select {
		case <-time.After(prunePause):
		case <-ctx.Done():
		}
	}
}
