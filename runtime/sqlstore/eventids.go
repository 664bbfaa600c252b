package sqlstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
	t.insert = t.dialect.parameters().insert(t.name, slices.Concat(primaryKey, []string{"received_at"}, transitionColumns)...)
	if t.dialect == PostgreSQL {
		// Only at repeatable read can the look-up miss an id. This clause then gives
		// a serialization failure, which callers know to retry, in place of a unique violation.
		t.insert += " ON CONFLICT DO NOTHING"
	}
	return t
}

// lookUp returns a statement that sets earlier to what the id's event did, if the row has seen the id.
func (t *eventIDTable[K]) lookUp(key K, id string, earlier *transition) driver.Statement {
	return scanInto(t.find, t.args(key, id), earlier.targets()...)
}

// lookUpLatest is lookUp for a caller's transaction in MySQL, which may be at repeatable read. There only a
// locking read sees an id that has just been committed. But one that finds nothing locks the gap where the id would
// be, and two steps that then insert into one gap deadlock. So a blank entry stands in for the id while it is read.
func (t *eventIDTable[K]) lookUpLatest(key K, id string, earlier *transition) []driver.Statement {
	blank := t.add(key, id, transition{}, never-1) // With this time, pruning never waits for it.
	blank.SQL += " ON DUPLICATE KEY UPDATE effect = effect"
	read := t.lookUp(key, id, earlier)
	read.SQL += MySQL.lockClause()
	remove := fmt.Sprintf("DELETE FROM %s WHERE %s AND effect = ''", t.name, MySQL.parameters().match(t.referenceAnd("event_id")...))
	return []driver.Statement{blank, read, {SQL: remove, Args: read.Args}}
}

func (t *eventIDTable[K]) add(key K, id string, did transition, now instant) driver.Statement {
	return driver.Statement{SQL: t.insert, Args: append(t.args(key, id, t.dialect.timeValue(now)), did.args()...)}
}
