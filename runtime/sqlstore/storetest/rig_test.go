package storetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/storetest/internal/invoice"
)

const day = 24 * time.Hour

var (
	epoch   = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	errBoom = errors.New("boom")
)

// openDatabase returns a database with a table in which hooks write notes.
func openDatabase(t *testing.T) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "test.db")+"?_pragma=journal_mode(wal)&_pragma=synchronous(off)")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.ExecContext(t.Context(), "CREATE TABLE notes (note TEXT NOT NULL)")
	require.NoError(t, err)
	return db
}

// invoices is a store together with its hooks. Each hook but Charge writes a note, and then does what a test has set in during.
type invoices struct {
	*sqlstore.Store[int64, invoice.State, invoice.Event]
	db    *sql.DB
	table string
	// during maps the name of a hook to a function.
	during map[string]func(context.Context) error
	// charge is the job. By default the card is declined.
	charge func(context.Context) (bool, error)
}

func newInvoices(t *testing.T, db *sql.DB, table string, options ...sqlstore.Option) *invoices {
	s := &invoices{db: db, table: table, during: map[string]func(context.Context) error{}}
	s.charge = func(context.Context) (bool, error) { return false, nil }
	_, err := db.ExecContext(t.Context(), "CREATE TABLE "+table+" (id INTEGER PRIMARY KEY, state TEXT NOT NULL)")
	require.NoError(t, err)
	s.Store, err = sqlstore.New[int64](db, sqlstore.Table{
		Dialect: sqlstore.SQLite, Name: table, Key: "id", State: "state", Deadline: "deadline", Timeouts: "timeouts", Memory: "memory", Jobs: table + "_jobs",
	}, s.build, options...)
	require.NoError(t, err)
	require.NoError(t, s.Migrate(t.Context()))
	return s
}

func (s *invoices) build(from invoice.State) (*invoice.Machine, error) {
	return invoice.Restore(s, from)
}

// insert adds a row with the next key.
func (s *invoices) insert(ctx context.Context, state invoice.State) (key int64, err error) {
	err = sqlstore.Tx(ctx).QueryRowContext(ctx, "INSERT INTO "+s.table+" (state) VALUES (?) RETURNING id", state).Scan(&key)
	return key, err
}

// send commits a new row, whose job is due.
func (s *invoices) send(t *testing.T) {
	key, _, err := s.Insert(t.Context(), s.insert)
	require.NoError(t, err)
	_, err = s.Fire(t.Context(), key, invoice.EventSend())
	require.NoError(t, err)
}

func (s *invoices) note(ctx context.Context, hook string) error {
	note := fmt.Sprintf("%v %s %d %s", sqlstore.Now(ctx).Sub(epoch), s.table, sqlstore.Key[int64](ctx), hook)
	if _, err := sqlstore.Tx(ctx).ExecContext(ctx, "INSERT INTO notes VALUES (?)", note); err != nil {
		return err
	}
	if extra, ok := s.during[hook]; ok {
		return extra(ctx)
	}
	return nil
}

func (s *invoices) Poke(ctx context.Context, _ int) error    { return s.note(ctx, "Poke") }
func (s *invoices) Remind(ctx context.Context) error         { return s.note(ctx, "Remind") }
func (s *invoices) Close(ctx context.Context)                { sqlstore.Fail(ctx, s.note(ctx, "Close")) }
func (s *invoices) Charge(ctx context.Context) (bool, error) { return s.charge(ctx) }

func (s *invoices) Settle(ctx context.Context, paid bool, _ error) (invoice.SettleOutcome, error) {
	if paid {
		return invoice.SettlePaid, s.note(ctx, "Settle")
	}
	return invoice.SettleDeclined, s.note(ctx, "Settle")
}

func fail(context.Context) error { return errBoom }

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// column returns the result of a query that has one column.
func column(t *testing.T, q querier, query string) []string {
	t.Helper()
	rows, err := q.QueryContext(t.Context(), query)
	require.NoError(t, err)
	defer func() { _ = rows.Close() }()
	var values []string
	for rows.Next() {
		var value string
		require.NoError(t, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(t, rows.Err())
	return values
}

func notes(t *testing.T, q querier) []string {
	t.Helper()
	return column(t, q, "SELECT note FROM notes ORDER BY rowid")
}

// requireUntouched checks that nothing has been committed, and that no transaction is still open.
func (s *invoices) requireUntouched(t *testing.T) {
	t.Helper()
	require.Empty(t, column(t, s.db, "SELECT note FROM notes UNION SELECT state FROM "+s.table+" UNION SELECT name FROM "+s.table+"_jobs"))
	require.Zero(t, s.db.Stats().InUse)
}

// failureOf runs a test that is meant to fail, and returns its message.
func failureOf(t *testing.T, test func(testing.TB)) string {
	inner := &failingTest{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(inner)
	}()
	<-done
	for _, cleanup := range inner.cleanups {
		cleanup()
	}
	return inner.message
}

type failingTest struct {
	testing.TB
	message  string
	cleanups []func()
}

func (f *failingTest) Cleanup(cleanup func())            { f.cleanups = append(f.cleanups, cleanup) }
func (f *failingTest) Errorf(format string, args ...any) { f.message += fmt.Sprintf(format, args...) }

func (f *failingTest) Fatalf(format string, args ...any) {
	f.Errorf(format, args...)
	runtime.Goexit()
}
