package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// keyPrefix goes before the name of each key column, in the tables that refer to the user's.
const keyPrefix = "row_"

// sideTable is what the tables of jobs, log entries and event ids have in common: each of their rows refers to one of the user's.
type sideTable[K comparable] struct {
	rows    *rowTable[K]
	dialect Dialect
	// name and keys are the quoted names of the table and of its columns for the key.
	name string
	keys []string
	// machine is the value of the column of that name, which lets several stores share the table.
	machine string
}

func newSideTable[K comparable](rows *rowTable[K], name string) sideTable[K] {
	return sideTable[K]{rows: rows, dialect: rows.Dialect, name: rows.quoteTable(name), keys: rows.quoteKeys(keyPrefix), machine: rows.machineName()}
}

// referenceAnd returns the columns that refer to a row, followed by others.
func (t sideTable[K]) referenceAnd(others ...string) []string {
	return slices.Concat([]string{"machine"}, t.keys, others)
}

// args returns the values for the columns of referenceAnd.
func (t sideTable[K]) args(key K, others ...any) []any {
	return slices.Concat([]any{t.machine}, t.rows.keys.args(key), others)
}

// pruneBatch is how many rows one transaction deletes, so that pruning never holds many locks for long.
const pruneBatch = 5000

// prune deletes the rows whose column timeColumn is older than age. primaryKey names the table's own key.
func (t sideTable[K]) prune(ctx context.Context, timeColumn string, primaryKey []string, age time.Duration) (int, error) {
	if age < 0 {
		return 0, fmt.Errorf("the age must not be negative, and is %v", age)
	}
	clock, err := t.rows.readClock(ctx)
	if err != nil {
		return 0, err
	}
	cutoff := t.dialect.timeValue(clock.now().add(-age))

	p := t.dialect.parameters()
	// Without the machine in the order, MariaDB would sort all the old rows for each batch.
	oldest := fmt.Sprintf("FROM %s WHERE %s AND %s <= %s ORDER BY machine, %[3]s LIMIT %[5]d", t.name, p.match("machine"), timeColumn, p.next(), pruneBatch)
	statement := "DELETE " + oldest
	if t.dialect != MySQL {
		// The other databases have no LIMIT in a DELETE.
		statement = fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT %[2]s %s)", t.name, strings.Join(primaryKey, ", "), oldest)
	}
	pruned := 0
	for {
		deleted, err := t.deleteBatch(ctx, statement, t.machine, cutoff)
		if err != nil {
			return pruned, err
		}
		pruned += int(deleted)
		if deleted < pruneBatch {
			return pruned, nil
		}
	}
}

// deleteBatch tries again after a deadlock, which two replicas that prune at once can cause.
func (t sideTable[K]) deleteBatch(ctx context.Context, statement string, args ...any) (deleted int64, err error) {
	for range conflictRetries {
		deleted, err = t.rows.db.update(ctx, statement, args...)
		if err == nil || !isConflict(err) {
			break
		}
	}
	return deleted, err
}

// storableText replaces what a text column cannot hold.
func storableText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
