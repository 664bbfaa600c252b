package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// maxEventID is the longest id in bytes.
const maxEventID = 255

var errNoEventIDs = errors.New("the Table names no EventIDs")

func checkEventID(id string) error {
	switch {
	case id == "":
		return fmt.Errorf("%w: it is empty", ErrBadEventID)
	case len(id) > maxEventID:
		return fmt.Errorf("%w: it is longer than %d bytes", ErrBadEventID, maxEventID)
	case storableText(id) != id:
		return fmt.Errorf("%w: it is not UTF-8, or holds a NUL", ErrBadEventID)
	}
	return nil
}

// eventIDTable remembers which senders' ids each row has seen, and what their events did.
// The row's lock is held while an id is looked up and added, so that duplicates cannot race.
type eventIDTable[K comparable] struct {
	sideTable[K]
	find, insert string
}

// newEventIDTable returns nil if there is no such table.
func newEventIDTable[K comparable](rows *rowTable[K]) *eventIDTable[K] {
	if rows.EventIDs == "" {
		return nil
	}
	t := &eventIDTable[K]{sideTable: newSideTable(rows, rows.EventIDs)}
	primaryKey := t.referenceAnd("event_id")
	t.find = fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(transitionColumns, ", "), t.name, t.dialect.parameters().match(primaryKey...))
	if t.dialect == MySQL {
		// In a caller's transaction at repeatable read, only a locking read sees what has just been committed.
		t.find += t.dialect.lockClause()
	}
	t.insert = t.dialect.parameters().insert(t.name, slices.Concat(primaryKey, []string{"received_at"}, transitionColumns)...)
	return t
}

// lookUp returns a statement that sets earlier to what the id's event did, if the row has seen the id.
func (t *eventIDTable[K]) lookUp(key K, id string, earlier *transition) driver.Statement {
	return scanInto(t.find, t.args(key, id), earlier.targets()...)
}

func (t *eventIDTable[K]) add(key K, id string, did transition, now instant) driver.Statement {
	return driver.Statement{SQL: t.insert, Args: append(t.args(key, id, t.dialect.timeValue(now)), did.args()...)}
}

// PruneEventIDs forgets the table's ids that are at least as old as age, in short transactions, and counts them.
// An event that comes again after that takes effect again, so choose an age well past the sender's last retry.
func (s *Store[K, S, E]) PruneEventIDs(ctx context.Context, age time.Duration) (int, error) {
	if s.eventIDs == nil {
		return 0, s.table.failure("event ids", errNoEventIDs)
	}
	pruned, err := s.eventIDs.prune(ctx, "received_at", s.eventIDs.referenceAnd("event_id"), age)
	return pruned, s.table.failure("event ids", err)
}
