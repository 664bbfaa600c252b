package sqlstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// listedRow is a row that has been read without locking it.
type listedRow[K comparable] struct {
	record
	key K
	// rawKey is the key as the driver returned it.
	rawKey rawKey
	// keyErr is set if rawKey cannot be converted to a K.
	keyErr error
}

// list runs a query that selects queries.record. It records a bad key in its
// row instead of returning an error, so that the rest of the rows are still read.
func (t *rowTable[K]) list(ctx context.Context, query string, args ...any) ([]listedRow[K], error) {
	return queryAll(ctx, t.db, query, args, func(result driver.Row) (row listedRow[K], err error) {
		row.record, row.rawKey, err = t.scan(result)
		if err == nil {
			row.key, row.keyErr = t.keys.decode(row.rawKey)
		}
		return row, err
	})
}

// withWholeMemory reads a row again if the listing has abbreviated its Memory column. A row that it cannot find stays as it is.
func (t *rowTable[K]) withWholeMemory(ctx context.Context, row listedRow[K]) (listedRow[K], error) {
	hasKey := row.keyErr == nil
	if row.memory.String != largeMemory || !hasKey {
		return row, nil
	}
	whole, err := t.list(ctx, t.queries.read, t.keys.args(row.key)...)
	if err != nil || len(whole) != 1 {
		return row, err
	}
	return whole[0], nil
}

// hasExactKey reports whether a row's key is sure to find it.
func (t *rowTable[K]) hasExactKey(row listedRow[K]) bool {
	return row.keyErr == nil && t.keys.isExact(row.key, row.rawKey)
}

// keyText returns a row's key as text, for an error.
func (t *rowTable[K]) keyText(row listedRow[K]) string {
	switch {
	case t.hasExactKey(row):
		return fmt.Sprint(row.key)
	case row.id.Valid:
		return row.id.String
	}
	return "NULL"
}

// checkKey returns an error if a listed row cannot be found by its key.
// Without this check, a sweep would take the row to be deleted, and skip it silently.
func (t *rowTable[K]) checkKey(ctx context.Context, row listedRow[K]) error {
	if row.keyErr != nil || t.hasExactKey(row) {
		return row.keyErr
	}
	spellings := 1
	args := row.rawKey.args()
	if t.Dialect == SQLite {
		// The driver may have parsed the stored text as a time.
		spellings++
		for _, column := range row.rawKey {
			args = append(args, column.text)
		}
	}
	// If this query fails, the attempt to lock the row meets the same error and deals with it.
	missed, _ := t.db.count(ctx, t.queries.countMissedByKey(spellings), append(args, t.keys.args(row.key)...)...)
	if missed > 0 {
		return fmt.Errorf("the key does not find its row once it is converted to %T", row.key)
	}
	return nil
}

// markUntimed records in one statement that new rows have no time-outs, provided that they are
// still in one of the given states. It returns the rows that it may have missed, such as locked ones.
func (t *rowTable[K]) markUntimed(ctx context.Context, rows []listedRow[K], states []any) ([]listedRow[K], error) {
	keys := padded(len(rows))
	args := append(t.paddedKeys(rows), states...)

	var marked int64
	err := t.db.transact(ctx, func(tr *transaction) error {
		err := tr.takeWriteLock(ctx, t.queries.writeLock)
		if err != nil {
			return err
		}
		marked, err = tr.update(ctx, t.queries.markNewAmong(keys, len(states)), args...)
		return err
	})
	if err != nil || marked == int64(len(rows)) {
		return nil, err
	}
	if slices.ContainsFunc(rows, func(row listedRow[K]) bool { return !t.hasExactKey(row) }) {
		return rows, nil // A key that missed its row in the update would miss it in the query below too.
	}
	return t.list(ctx, t.queries.listNewAmong(keys, len(states)), args...)
}
