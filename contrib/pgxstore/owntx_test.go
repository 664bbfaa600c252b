package pgxstore

import (
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

func inEachQueryMode(t *testing.T, test func(*testing.T, *database)) {
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) { test(t, newDatabase(t, "&default_query_exec_mode="+mode)) })
	}
}

func TestStatementsGetTheirResultsAndAreCommittedTogether(t *testing.T) {
	inEachQueryMode(t, func(t *testing.T, db *database) {
		tx := db.begin(t.Context())
		var level string
		readLevel := driver.Statement{SQL: "SHOW transaction_isolation", Scan: func(row driver.Row) error { return row.Scan(&level) }}
		require.NoError(t, tx.Run(t.Context(), insert(2), readLevel))
		assert.Equal(t, "read committed", level)
		assert.Equal(t, []int{1}, db.items())

		var affected int64
		require.NoError(t, tx.CommitAfter(insert(3), driver.Statement{SQL: "UPDATE items SET n = n + 10", Affected: &affected}))
		assert.EqualValues(t, 3, affected)
		assert.Equal(t, []int{11, 12, 13}, db.items())
	})
}

func TestRefusedStatementIsNamedAndNothingIsCommitted(t *testing.T) {
	inEachQueryMode(t, func(t *testing.T, db *database) {
		for _, refused := range []driver.Statement{insert(1), {SQL: "SELECT missing FROM items"}} {
			tx := db.begin(t.Context())
			require.NoError(t, tx.Run(t.Context(), lockItem))
			var failure *driver.StatementError
			require.ErrorAs(t, tx.CommitAfter(insert(2), refused, insert(3)), &failure)
			assert.Equal(t, 1, failure.Index)
			db.requireRolledBack()
		}
		assert.EqualValues(t, 1, db.pool.Stat().NewConnsCount(), "the connection is kept")
	})
}

func TestArgumentThatCannotBeEncodedBlamesAStatementAndNotTheCommit(t *testing.T) {
	inEachQueryMode(t, func(t *testing.T, db *database) {
		err := db.begin(t.Context()).CommitAfter(insert(2), insert(make(chan int)))
		assert.ErrorAs(t, err, new(*driver.StatementError))
		db.requireRolledBack()
	})
}

func TestErrorsThatLeaveTheOutcomeToTheCommitBlameNoStatement(t *testing.T) {
	for name, sql := range map[string]string{
		"deferred constraint": "INSERT INTO items VALUES (2, 1)",
		"lost connection":     "SELECT pg_terminate_backend(pg_backend_pid())",
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, "")
			err := db.begin(t.Context()).CommitAfter(driver.Statement{SQL: sql})
			require.Error(t, err)
			assert.NotErrorAs(t, err, new(*driver.StatementError))
			db.requireRolledBack()
		})
	}
}

func TestCommitFailsAfterAnIgnoredFailure(t *testing.T) {
	onEachKind(t, func(t *testing.T, db *database, tx stepTx) {
		require.Error(t, tx.Run(t.Context(), insert(2), insert(1)))
		assert.ErrorIs(t, tx.Commit(), pgx.ErrTxCommitRollback)
		db.requireRolledBack()
	})
}

func TestStatementAfterAFirstOneThatWasNeverSentIsStillInATransaction(t *testing.T) {
	db := newDatabase(t, "")
	tx := db.begin(t.Context())
	require.Error(t, tx.Run(t.Context(), driver.Statement{SQL: "SELECT missing FROM items"}))
	require.NoError(t, tx.Run(t.Context(), insert(2)))
	require.NoError(t, tx.Rollback())
	db.requireRolledBack()
}

func TestErrorOfScanEndsTheStatementAndLeavesTheTransactionUsable(t *testing.T) {
	onEachKind(t, func(t *testing.T, db *database, tx stepTx) {
		errEnough := errors.New("enough")
		stop := driver.Statement{SQL: "SELECT generate_series(1, 3)", Scan: func(driver.Row) error { return errEnough }}
		assert.ErrorIs(t, tx.Run(t.Context(), lockItem, stop), errEnough)
		require.NoError(t, tx.Run(t.Context(), insert(2)))
		require.NoError(t, tx.Commit())
		assert.Equal(t, []int{1, 2}, db.items())
	})
}

func TestEndOfTheLifetimeRollsBack(t *testing.T) {
	db := newDatabase(t, "")
	lifetime, end := context.WithCancel(t.Context())
	tx := db.begin(lifetime)
	require.NoError(t, tx.Run(t.Context(), lockItem, insert(2)))
	end()
	db.requireRolledBack()
	assert.ErrorIs(t, tx.Commit(), pgx.ErrTxClosed)
	assert.EqualValues(t, 1, db.pool.Stat().NewConnsCount(), "the connection is kept")
}
