package store

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/fsmgen/fsmgen/tests/integration/badge"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
)

type tenant string

// wideKey has a named string, a small integer, and a type that converts itself.
type wideKey struct {
	Tenant tenant
	Number int32
	Token  uuid.UUID
}

// wideKeyOf returns keys in which no single field is unique.
func wideKeyOf(i int) wideKey {
	return wideKey{tenant([]string{"a", "b'", "c, d"}[i%3]), int32(i/6 - 5), uuid.UUID{15: byte(i / 3 % 2)}}
}

type wideInvoices struct {
	*sqlstore.Store[wideKey, invoice.State, invoice.Event]
	*script
}

func newWideInvoices(db *database) wideInvoices {
	token := db.pick(byDialect{sqlstore.PostgreSQL: "uuid", sqlstore.SQLite: "TEXT", sqlstore.MySQL: "char(36)"})
	table := db.fullTable("invoices", "tenant varchar(20), number INTEGER, token "+token, "tenant", "number", "token")
	hooks := &script{db: db}
	store, err := storeOn[wideKey](db, table, hooks.restoreInvoice, db.options()...)
	require.NoError(db.t, err)
	require.NoError(db.t, store.Migrate(db.t.Context()))
	return wideInvoices{store, hooks}
}

func addWideRow(ctx context.Context, tx transaction, key wideKey, state string) error {
	return tx.exec(ctx, "INSERT INTO invoices (tenant, number, token, state) VALUES ($1, $2, $3, $4)", string(key.Tenant), key.Number, key.Token.String(), state)
}

// addByHand inserts the rows from wideKeyOf(0) on.
func (w wideInvoices) addByHand(rows int, state string) {
	tx := w.db.begin()
	for i := range rows {
		require.NoError(w.db.t, addWideRow(w.db.t.Context(), tx, wideKeyOf(i), state))
	}
	require.NoError(w.db.t, tx.commit())
}

func TestKeyOfSeveralColumnsGoesThroughEverything(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const rows = 12
		w := newWideInvoices(db)
		w.on("Charge", func(ctx context.Context) error {
			if sqlstore.Key[wideKey](ctx) == wideKeyOf(7) {
				return nil
			}
			return errPending
		})
		for i := range rows {
			key, _, err := w.Insert(t.Context(), func(ctx context.Context, initial invoice.State) (wideKey, error) {
				return wideKeyOf(i), addWideRow(ctx, db.hookTx(ctx), wideKeyOf(i), initial.String())
			})
			require.NoError(t, err)
			require.NoError(t, w.RunDue(t.Context()))
			for _, want := range []bool{false, true} {
				result, err := w.FireOnce(t.Context(), key, "id", invoice.EventSend(i))
				require.NoError(t, err)
				assert.Equal(t, want, result.Duplicate)
			}
		}
		require.NoError(t, w.RunDue(t.Context()))
		assert.Equal(t, sqlstore.Swept{Fired: rows - 1}, db.sweepWith(w, time.Hour))

		for i := range rows {
			state, _, err := w.Actions(t.Context(), wideKeyOf(i))
			require.NoError(t, err)
			assert.Equal(t, i == 7, state == invoice.StatePaid)
			entries, err := w.ReadLog(t.Context(), wideKeyOf(i), 0, 100)
			require.NoError(t, err)
			db.requireReplay(entries, state.String())
		}
		_, err := w.Fire(t.Context(), wideKeyOf(rows), invoice.EventCancel())
		require.ErrorIs(t, err, sqlstore.ErrNoRow)
		pruned, err := w.PruneEventIDs(t.Context(), 0)
		require.NoError(t, err)
		assert.Equal(t, rows, pruned)
		assert.Empty(t, db.reported())
	})
}

func TestSweepsPageThroughKeysOfSeveralColumns(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const rows = 2100
		w := newWideInvoices(db)
		w.addByHand(rows, "Draft")
		db.sweepWith(w, 0)
		assert.Empty(t, db.column("SELECT number FROM invoices WHERE timeouts IS NULL"))

		// Only the scan can find these, which lie on all its pages.
		db.exec("UPDATE invoices SET state = 'Checking' WHERE number IN (-5, 161, 162, 295, 344)")
		for range 3 {
			require.NoError(t, w.RunDue(t.Context()))
		}
		assert.Len(t, w.called("Check"), 5*6)
		assert.Len(t, db.column("SELECT number FROM invoices WHERE state = 'Draft'"), rows)
		assert.Empty(t, db.reported())
	})
}

func TestMoreThanAPageOfRowsWithSeveralKeyColumnsFallDue(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const rows = 1050
		w := newWideInvoices(db)
		w.addByHand(rows, "Charging")
		db.sweepWith(w, 0)
		assert.Len(t, db.jobKeys(), rows)
		assert.Equal(t, sqlstore.Swept{Fired: rows}, db.sweepWith(w, time.Hour))
		assert.Empty(t, db.jobKeys())
		assert.Len(t, db.column("SELECT number FROM invoices WHERE state = 'Overdue'"), rows)
	})
}

func TestHookCanStepARowThatSharesPartOfItsKey(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		w := newWideInvoices(db)
		w.addByHand(4, "Draft")
		w.on("Note", func(ctx context.Context) error {
			_, err := w.Fire(ctx, wideKeyOf(0), invoice.EventRecheck())
			assert.ErrorContains(t, err, "in the middle of a step")
			_, err = w.Fire(ctx, wideKeyOf(3), invoice.EventRecheck())
			return err
		})
		_, err := w.Fire(t.Context(), wideKeyOf(0), invoice.EventNote("a"))
		require.NoError(t, err)
		assert.Equal(t, []string{wideKeyOf(3).Token.String()}, db.column("SELECT token FROM invoices WHERE state = 'Checking'"))
	})
}

func TestKeysCanNameOneColumn(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		type key struct{ ID int64 }
		table := db.table()
		table.Key = ""
		table.Keys = []string{"id"}
		store, err := storeOn[key](db, table, new(printer).restore, db.options()...)
		require.NoError(t, err)
		db.add(1, "Issued")
		_, err = store.Fire(t.Context(), key{1}, badge.EventRevoke())
		require.NoError(t, err)
	})
}

func TestKeyThatDoesNotFitItsFieldIsReported(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		type key struct {
			Tenant string
			Number int8
		}
		hooks := &script{db: db}
		table := db.fullTable("invoices", "tenant varchar(20), number INTEGER", "tenant", "number")
		store, err := storeOn[key](db, table, hooks.restoreInvoice, db.options()...)
		require.NoError(t, err)
		require.NoError(t, store.Migrate(t.Context()))
		db.exec("INSERT INTO invoices (tenant, number, state) VALUES ('a', 1, 'Checking'), ('a', 257, 'Checking')")
		require.NoError(t, store.RunDue(t.Context()))
		assert.Equal(t, []string{"Draft", "Checking"}, db.column("SELECT state FROM invoices ORDER BY number"))
		require.Len(t, db.reported(), 1)
		assert.ErrorContains(t, db.reported()[0], "257 is out of range")
	})
}

type tenantKey struct {
	Tenant string
	ID     int64
}

// checkKeys returns the error of Migrate for a new table with a key of two columns, after some statements.
func checkKeys(db *database, columns string, keys []string, statements ...string) error {
	table := db.fullTable("invoices", columns, keys...)
	db.execAll(statements)
	store, err := storeOn[tenantKey](db, table, (&script{db: db}).restoreInvoice)
	require.NoError(db.t, err)
	return store.Migrate(db.t.Context())
}

func TestCheckNamesKeysThatAreInTheWrongOrder(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		err := checkKeys(db, "tenant varchar(20), id BIGINT", []string{"id", "tenant"})
		require.ErrorIs(t, err, sqlstore.ErrSchema)
		assert.ErrorContains(t, err, `key column "tenant"`)
		assert.ErrorContains(t, err, "does not fit the Go type int64; Keys must be in the order of the struct's fields")
	})
}

func TestCheckRefusesAnIntegerForAUUIDColumn(t *testing.T) {
	t.Parallel()
	onPostgreSQL(t, func(t *testing.T, db *database) {
		assert.ErrorContains(t, checkKeys(db, "tenant uuid, id BIGINT", []string{"id", "tenant"}), `key column "tenant" of type uuid`)
	})
}

func TestCheckAcceptsAStringForAColumnOfNumbers(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		assert.NoError(t, checkKeys(db, "tenant BIGINT, id BIGINT", []string{"tenant", "id"}))
	})
}

func TestCheckAcceptsCrossedKeyTypesThatWork(t *testing.T) {
	t.Parallel()
	onSQLite(t, func(t *testing.T, db *database) {
		assert.NoError(t, checkKeys(db, "tenant BIGINT, id TEXT", []string{"tenant", "id"}, "INSERT INTO invoices VALUES (1, '2', 'Draft')"))
	})
}

func TestCheckAgreesWithTheDriverAboutAnIntegerForATextColumn(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, db *database) {
		db.remake("id text PRIMARY KEY, state text, due " + db.timeType)
		db.exec("INSERT INTO tickets (id, state) VALUES ('1', 'Left')")
		checkErr := db.store.Migrate(t.Context())
		_, _, askErr := db.store.Actions(t.Context(), 1)
		assert.Equal(t, askErr == nil, checkErr == nil, "%v, %v", askErr, checkErr)
	}
	on(t, backendsOf(sqlstore.PostgreSQL, sqlstore.SQLite), test)
	t.Run("behind PgBouncer", func(t *testing.T) { behindPgBouncer(t, backendsOf(sqlstore.PostgreSQL), test) })
}
