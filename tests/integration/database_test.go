package integration

import (
	"context"
	"crypto/rand"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// database is a new, empty one with the tables tickets and log, and a store with a clock of its own.
type database struct {
	*sql.DB
	t              *testing.T
	driver, source string
	store          *sqlstore.Store[int64, ticket.State, ticket.Event]

	mu    sync.Mutex
	now   time.Time
	heard []error
	// after, if set, follows each hook's own write.
	after func(ctx context.Context, hook string) error
}

func onEach(t *testing.T, test func(*testing.T, *database)) {
	t.Run("SQLite", func(t *testing.T) {
		test(t, create(t, "sqlite", "file:"+filepath.Join(t.TempDir(), "db")+"?_pragma=busy_timeout(120000)&_pragma=journal_mode(wal)&_pragma=foreign_keys(1)&_pragma=synchronous(normal)"))
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		server := os.Getenv("FSMGEN_POSTGRES")
		if server == "" {
			t.Skip("run the tests under .ci/with-postgres, or set FSMGEN_POSTGRES")
		}
		schema := "test_" + strings.ToLower(rand.Text())
		admin := connect(t, "pgx", server)
		admin.exec("CREATE SCHEMA " + schema)
		t.Cleanup(func() { admin.exec("DROP SCHEMA " + schema + " CASCADE") })
		test(t, create(t, "pgx", server+"&synchronous_commit=off&search_path="+schema))
	})
}

func connect(t *testing.T, driver, source string) *database {
	pool, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	db := &database{DB: pool, t: t, driver: driver, source: source, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	db.store = newStore[int64](db, db.table())
	return db
}

func create(t *testing.T, driver, source string) *database {
	db := connect(t, driver, source)
	db.exec("CREATE TABLE tickets (id BIGINT PRIMARY KEY, state TEXT, steps INTEGER NOT NULL DEFAULT 0, due " + db.timeType() + ", timeouts TEXT)")
	db.exec("CREATE TABLE log (ticket BIGINT REFERENCES tickets DEFERRABLE INITIALLY DEFERRED, step INTEGER, hook TEXT)")
	db.exec("CREATE INDEX by_due ON tickets (due)")
	return db
}

func (db *database) timeType() string {
	return map[string]string{"sqlite": "INTEGER", "pgx": "timestamptz"}[db.driver]
}

func (db *database) table() sqlstore.Table {
	dialect := map[string]sqlstore.Dialect{"sqlite": sqlstore.SQLite, "pgx": sqlstore.PostgreSQL}[db.driver]
	return sqlstore.Table{Dialect: dialect, Name: "tickets", Key: "id", State: "state", Deadline: "due", Timeouts: "timeouts"}
}

func newStore[K comparable](db *database, table sqlstore.Table) *sqlstore.Store[K, ticket.State, ticket.Event] {
	store, err := sqlstore.New[K](db.DB, table, func(s ticket.State) (m *ticket.Machine, err error) {
		h := &hooks{db: db}
		h.machine, err = ticket.Restore(h, s)
		return h.machine, err
	}, sqlstore.WithClock(func() time.Time { return db.advance(0) }), sqlstore.WithErrorHandler(func(err error) {
		db.mu.Lock()
		defer db.mu.Unlock()
		db.heard = append(db.heard, err)
	}))
	require.NoError(db.t, err)
	return store
}

func (db *database) advance(by time.Duration) time.Time {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.now = db.now.Add(by)
	return db.now
}

func (db *database) exec(query string, args ...any) {
	db.t.Helper()
	_, err := db.Exec(query, args...)
	require.NoError(db.t, err)
}

// add inserts tickets 1 to n.
func (db *database) add(n int, state string) {
	db.exec("WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < $1) INSERT INTO tickets (id, state) SELECT id, $2 FROM n", n, state)
}

func (db *database) column(query string, args ...any) (values []string) {
	db.t.Helper()
	rows, err := db.Query(query, args...)
	require.NoError(db.t, err)
	defer func() { require.NoError(db.t, rows.Close()) }()
	for rows.Next() {
		var value sql.NullString
		require.NoError(db.t, rows.Scan(&value))
		values = append(values, value.String)
	}
	require.NoError(db.t, rows.Err())
	return values
}

func (db *database) states() []string { return db.column("SELECT state FROM tickets ORDER BY id") }
func (db *database) log() []string    { return db.column("SELECT hook FROM log ORDER BY ticket, step") }

// fire is at ticket 1.
func (db *database) fire(ev ticket.Event) ticket.State {
	db.t.Helper()
	state, err := db.store.Fire(db.t.Context(), 1, ev)
	require.NoError(db.t, err)
	return state
}

func (db *database) sweepAfter(wait time.Duration) sqlstore.Swept {
	db.t.Helper()
	db.advance(wait)
	swept, err := db.store.Sweep(db.t.Context())
	require.NoError(db.t, err)
	return swept
}

type hooks struct {
	db      *database
	machine *ticket.Machine
}

// write reads a count and writes it back, which only the row's lock makes safe.
func (h *hooks) write(ctx context.Context, hook string) error {
	tx, id, steps := sqlstore.Tx(ctx), sqlstore.Key[int64](ctx), 0
	err := tx.QueryRowContext(ctx, "SELECT steps FROM tickets WHERE id = $1", id).Scan(&steps)
	if err == nil {
		_, err = tx.ExecContext(ctx, "UPDATE tickets SET steps = $1 WHERE id = $2", steps+1, id)
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, "INSERT INTO log VALUES ($1, $2, $3)", id, steps+1, hook)
	}
	if err == nil {
		err = h.then(ctx, hook)
	}
	return err
}

type machineKey struct{}

func (h *hooks) then(ctx context.Context, hook string) error {
	if h.db.after == nil {
		return nil
	}
	return h.db.after(context.WithValue(ctx, machineKey{}, h.machine), hook)
}

func (h *hooks) Move(ctx context.Context) error {
	return h.write(ctx, "from "+h.machine.State().String()[:2])
}
func (h *hooks) Nag(ctx context.Context) error    { return h.write(ctx, "nag") }
func (h *hooks) Expire(ctx context.Context) error { return h.write(ctx, "expire") }
func (h *hooks) Arrive(ctx context.Context)       { sqlstore.Fail(ctx, h.then(ctx, "arrive")) }

func (*hooks) Run(ctx context.Context, f func(context.Context) error) error { return f(ctx) }
