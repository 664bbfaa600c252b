package pgxstore

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const insertTwo = "INSERT INTO items VALUES (2)"

// writes holds each way in which a hook can add item 2.
var writes = map[string]func(context.Context, pgx.Tx) error{
	"Exec": func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, insertTwo)
		return err
	},
	"Query": func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, insertTwo+" RETURNING n")
		_, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[struct{ N int }])
		return err
	},
	"QueryRow": func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, insertTwo+" RETURNING n").Scan(new(int))
	},
	"SendBatch": func(ctx context.Context, tx pgx.Tx) error {
		return tx.SendBatch(ctx, batchOf(insertTwo)).Close()
	},
	"CopyFrom": func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.CopyFrom(ctx, pgx.Identifier{"items"}, []string{"n"}, pgx.CopyFromRows([][]any{{2}}))
		return err
	},
	"Prepare": func(ctx context.Context, tx pgx.Tx) error {
		if _, err := tx.Prepare(ctx, "two", insertTwo); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "two")
		return err
	},
	"Begin": func(ctx context.Context, tx pgx.Tx) error {
		return pgx.BeginFunc(ctx, tx, func(nested pgx.Tx) error {
			_, err := nested.Exec(ctx, insertTwo)
			return err
		})
	},
}

func batchOf(statements ...string) *pgx.Batch {
	batch := &pgx.Batch{}
	for _, statement := range statements {
		batch.Queue(statement)
	}
	return batch
}

func TestHooksWritesAreCommittedWithTheStep(t *testing.T) {
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			onEachKind(t, func(t *testing.T, db *database, tx stepTx) {
				require.NoError(t, write(t.Context(), &hookTx{step: tx}))
				assert.Equal(t, []int{1}, db.items())
				require.NoError(t, tx.Commit())
				assert.Equal(t, []int{1, 2}, db.items())
			})
		})
	}
}

func TestHooksTransactionIsDeadOnceItHasEnded(t *testing.T) {
	for name, end := range map[string]func(stepTx) error{"commit": stepTx.Commit, "rollback": stepTx.Rollback} {
		t.Run(name, func(t *testing.T) {
			onEachKind(t, func(t *testing.T, db *database, tx stepTx) {
				hook := &hookTx{step: tx}
				nested, err := hook.Begin(t.Context())
				require.NoError(t, err)
				objects := hook.LargeObjects()
				require.NoError(t, end(tx))

				for name, write := range writes {
					assert.ErrorIs(t, write(t.Context(), hook), pgx.ErrTxClosed, name)
					assert.ErrorIs(t, write(t.Context(), nested), pgx.ErrTxClosed, name)
				}
				_, err = objects.Create(t.Context(), 0)
				assert.ErrorIs(t, err, pgx.ErrTxClosed)
				db.requireRolledBack()
			})
		})
	}
}

func TestHookCannotEndItsStepsTransaction(t *testing.T) {
	onEachKind(t, func(t *testing.T, db *database, tx stepTx) {
		hook := &hookTx{step: tx}
		require.NoError(t, writes["Exec"](t.Context(), hook))
		assert.ErrorIs(t, hook.Commit(t.Context()), ErrStepOwnsTx)
		assert.Equal(t, []int{1}, db.items())
		assert.ErrorIs(t, hook.Rollback(t.Context()), ErrStepOwnsTx)
		assert.Nil(t, hook.Conn())
		require.NoError(t, tx.Commit())
		assert.Equal(t, []int{1, 2}, db.items())
	})
}

func TestNothingRunsAfterAHookHasEndedTheTransactionInSQL(t *testing.T) {
	db := newDatabase(t, "")
	tx := db.begin(t.Context())
	hook := &hookTx{step: tx}
	_, err := hook.Exec(t.Context(), "ROLLBACK")
	require.NoError(t, err)
	assert.ErrorIs(t, writes["Exec"](t.Context(), hook), errEndedByHook)
	assert.ErrorIs(t, tx.Run(t.Context(), insert(3)), errEndedByHook)
	assert.ErrorIs(t, tx.CommitAfter(insert(4)), errEndedByHook)
	db.requireRolledBack()
}

func TestNestedBeginIsASavepoint(t *testing.T) {
	onEachKind(t, func(t *testing.T, db *database, tx stepTx) {
		ctx := t.Context()
		outer, err := (&hookTx{step: tx}).Begin(ctx)
		require.NoError(t, err)
		require.NoError(t, writes["Exec"](ctx, outer))
		inner, err := outer.Begin(ctx)
		require.NoError(t, err)
		_, err = inner.Exec(ctx, "INSERT INTO items VALUES (3); INSERT INTO items VALUES (1)")
		require.Error(t, err)
		require.NoError(t, inner.Rollback(ctx))
		assert.ErrorIs(t, writes["Exec"](ctx, inner), pgx.ErrTxClosed)
		require.NoError(t, outer.Commit(ctx))
		assert.ErrorIs(t, outer.Rollback(ctx), pgx.ErrTxClosed)
		require.NoError(t, tx.Commit())
		assert.Equal(t, []int{1, 2}, db.items())
	})
}

func TestLargeObjectsWork(t *testing.T) {
	onEachKind(t, func(t *testing.T, _ *database, tx stepTx) {
		objects := (&hookTx{step: tx}).LargeObjects()
		id, err := objects.Create(t.Context(), 0)
		require.NoError(t, err)
		object, err := objects.Open(t.Context(), id, pgx.LargeObjectModeRead|pgx.LargeObjectModeWrite)
		require.NoError(t, err)
		_, err = io.WriteString(object, "invoice")
		require.NoError(t, err)
		size, err := object.Tell()
		require.NoError(t, err)
		assert.EqualValues(t, len("invoice"), size)
	})
}

func TestResultsLeftOpenFailTheStepAndAreDeadAfterIt(t *testing.T) {
	// Each function leaves something open, and returns a later use of it.
	for name, leaveOpen := range map[string]func(context.Context, pgx.Tx) func() error{
		"Rows": func(ctx context.Context, tx pgx.Tx) func() error {
			rows, _ := tx.Query(ctx, "SELECT generate_series(1, 3)")
			return func() error {
				_, err := pgx.CollectRows(rows, pgx.RowTo[int])
				return err
			}
		},
		"Row": func(ctx context.Context, tx pgx.Tx) func() error {
			row := tx.QueryRow(ctx, "SELECT 1")
			return func() error { return row.Scan(new(int)) }
		},
		"BatchResults": func(ctx context.Context, tx pgx.Tx) func() error {
			return tx.SendBatch(ctx, batchOf(insertTwo)).Close
		},
		"Rows of a batch": func(ctx context.Context, tx pgx.Tx) func() error {
			rows, _ := tx.SendBatch(ctx, batchOf("SELECT 1")).Query()
			return func() error { return rows.Scan(new(int)) }
		},
		"a batch that is still running": func(ctx context.Context, tx pgx.Tx) func() error {
			results := tx.SendBatch(ctx, batchOf("SELECT pg_sleep(600)"))
			return func() error { return results.QueryRow().Scan(nil) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEachKind(t, func(t *testing.T, db *database, tx stepTx) {
				require.NoError(t, tx.Run(t.Context(), lockItem))
				useLater := leaveOpen(t.Context(), &hookTx{step: tx})
				assert.ErrorContains(t, tx.Run(t.Context(), insert(3)), "still open")
				require.NoError(t, tx.Rollback())
				db.requireRolledBack()
				assert.ErrorIs(t, useLater(), pgx.ErrTxClosed)
			})
		})
	}
}

func TestRollbackInterruptsAStatementOfAHookThatGoesOn(t *testing.T) {
	onEachKind(t, func(t *testing.T, db *database, tx stepTx) {
		require.NoError(t, tx.Run(t.Context(), lockItem, insert(2)))
		pid := tx.guard().conn.PgConn().PID()
		result := make(chan error)
		go func() {
			_, err := (&hookTx{step: tx}).Exec(context.Background(), "SELECT pg_sleep(600)")
			result <- err
		}()
		require.Eventually(t, func() bool {
			return db.other.QueryRow(t.Context(), "SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event = 'PgSleep'", pid).Scan() == nil
		}, 20*time.Second, 5*time.Millisecond)

		assert.ErrorIs(t, tx.Run(t.Context(), insert(3)), errInUse)
		require.NoError(t, tx.Rollback())
		assert.Error(t, tx.Commit())
		db.requireRolledBack()
		assert.Error(t, <-result)
	})
}

func TestRollbackDoesNotWaitForAHookThatHangsInsideACall(t *testing.T) {
	db := newDatabase(t, "")
	tx := db.begin(t.Context())
	require.NoError(t, tx.Run(t.Context(), lockItem))
	hanging := make(chan struct{})
	release := make(chan struct{})
	source := pgx.CopyFromFunc(func() ([]any, error) {
		close(hanging)
		<-release
		return nil, nil
	})
	result := make(chan error)
	go func() {
		_, err := (&hookTx{step: tx}).CopyFrom(context.Background(), pgx.Identifier{"items"}, []string{"n"}, source)
		result <- err
	}()
	<-hanging
	require.NoError(t, tx.Rollback())
	db.requireRolledBack()
	close(release)
	assert.Error(t, <-result)
}

// Run this test with the race detector. The rollback comes at a different point of the hook's work each time.
func TestRollbackAtAnyMomentLeavesNothingOfABusyHook(t *testing.T) {
	db := newDatabase(t, "")
	for round := range 60 {
		var tx stepTx
		if round%2 == 0 {
			tx = db.begin(t.Context())
		} else {
			callers, err := db.pool.Begin(t.Context())
			require.NoError(t, err)
			tx = newCallersTx(callers)
		}
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			writeUntilRefused(&hookTx{step: tx})
		}()
		time.Sleep(time.Duration(round) * 200 * time.Microsecond)
		require.NoError(t, tx.Rollback())
		db.requireRolledBack()
		<-stopped
	}
	db.requireRolledBack()
}

func writeUntilRefused(hook pgx.Tx) {
	ctx := context.Background()
	for {
		for _, write := range writes {
			if _, err := hook.Exec(ctx, "DELETE FROM items WHERE n = 2"); err != nil {
				return
			}
			_ = write(ctx, hook)
		}
	}
}
