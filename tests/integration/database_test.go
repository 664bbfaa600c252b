package integration

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"slices"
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
	onSQLite(t, test)
	onPostgreSQL(t, test)
}

func onSQLite(t *testing.T, test func(*testing.T, *database)) {
	t.Run("SQLite", func(t *testing.T) {
		test(t, create(t, "sqlite", sqliteFile(t)+"?_pragma=busy_timeout(120000)&_pragma=journal_mode(wal)&_pragma=foreign_keys(1)&_pragma=synchronous(normal)"))
	})
}

// sqliteFile is escaped, since the folder of a subtest can have a # in its name.
func sqliteFile(t *testing.T) string {
	return "file:" + url.PathEscape(filepath.Join(t.TempDir(), "db"))
}

func onPostgreSQL(t *testing.T, test func(*testing.T, *database)) {
	t.Run("PostgreSQL", func(t *testing.T) {
		server := serverAt(t, "FSMGEN_POSTGRES")
		schema := "test_" + strings.ToLower(rand.Text())
		admin := connect(t, "pgx", server)
		admin.exec("CREATE SCHEMA " + schema)
		t.Cleanup(func() { admin.exec("DROP SCHEMA " + schema + " CASCADE") })
		test(t, create(t, "pgx", server+"&synchronous_commit=off&search_path="+schema))
	})
}

// serverAt returns the address in an environment variable.
func serverAt(t *testing.T, variable string) string {
	address := os.Getenv(variable)
	if address == "" {
		t.Skip("run the tests under .ci/with-postgres, or set " + variable)
	}
	return address
}

func open(t *testing.T, driver, source string) *sql.DB {
	pool, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { _ = pool.Close() })
	return pool
}

func connect(t *testing.T, driver, source string) *database {
	db := &database{DB: open(t, driver, source), t: t, driver: driver, source: source, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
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

// pick returns the SQL for this database's dialect.
func (db *database) pick(sqlite, postgres string) string {
	if db.driver == "sqlite" {
		return sqlite
	}
	return postgres
}

func (db *database) timeType() string { return db.pick("INTEGER", "timestamptz") }

func (db *database) table() sqlstore.Table {
	dialect := map[string]sqlstore.Dialect{"sqlite": sqlstore.SQLite, "pgx": sqlstore.PostgreSQL}[db.driver]
	return sqlstore.Table{Dialect: dialect, Name: "tickets", Key: "id", State: "state", Deadline: "due", Timeouts: "timeouts"}
}

func newStore[K comparable](db *database, table sqlstore.Table, options ...sqlstore.Option) *sqlstore.Store[K, ticket.State, ticket.Event] {
	store, err := sqlstore.New[K](db.DB, table, db.restoreTicket, db.options(options...)...)
	require.NoError(db.t, err)
	return store
}

func (db *database) restoreTicket(s ticket.State) (m *ticket.Machine, err error) {
	h := &hooks{db: db}
	h.machine, err = ticket.Restore(h, s)
	return h.machine, err
}

// options give a store the test's clock and error handler.
func (db *database) options(more ...sqlstore.Option) []sqlstore.Option {
	clock := sqlstore.WithClock(func() time.Time { return db.advance(0) })
	return append([]sqlstore.Option{clock, sqlstore.WithErrorHandler(db.hear)}, more...)
}

func (db *database) hear(err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.heard = append(db.heard, err)
}

// reported returns what the error handler has heard so far.
func (db *database) reported() []error {
	db.mu.Lock()
	defer db.mu.Unlock()
	return slices.Clone(db.heard)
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
func (db *database) add(n int, state string) { db.addRange(1, n, state) }

func (db *database) addRange(first, last int, state string) {
	db.exec("WITH RECURSIVE n(id) AS (SELECT CAST($1 AS bigint) UNION ALL SELECT id + 1 FROM n WHERE id < $2) INSERT INTO tickets (id, state) SELECT id, $3 FROM n", first, last, state)
}

// count returns how many tickets meet a condition.
func (db *database) count(condition string) int {
	db.t.Helper()
	var n int
	require.NoError(db.t, db.QueryRow("SELECT count(*) FROM tickets WHERE "+condition).Scan(&n))
	return n
}

// beforeUpdate adds a trigger to tickets. Its body is given for each dialect.
func (db *database) beforeUpdate(name, when, sqlite, postgres string) {
	db.t.Helper()
	if db.driver == "sqlite" {
		db.exec("CREATE TRIGGER " + name + " BEFORE UPDATE ON tickets WHEN " + when + " BEGIN " + sqlite + "; END")
		return
	}
	db.exec("CREATE FUNCTION " + name + "() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + postgres + "; RETURN NEW; END $$")
	db.exec("CREATE TRIGGER " + name + " BEFORE UPDATE ON tickets FOR EACH ROW WHEN (" + when + ") EXECUTE FUNCTION " + name + "()")
}

func (db *database) refuseUpdates(when string) {
	db.beforeUpdate("refuse", when, "SELECT RAISE(ABORT, 'frozen')", "RAISE 'frozen'")
}

// countWrites returns a function that says how many tickets have been updated since this call.
func (db *database) countWrites() func() int {
	db.exec("CREATE TABLE writes (ticket BIGINT)")
	db.beforeUpdate("count_writes", "true", "INSERT INTO writes VALUES (NEW.id)", "INSERT INTO writes VALUES (NEW.id)")
	return func() int { return len(db.column("SELECT ticket FROM writes")) }
}

// remake replaces the tables. The columns of tickets are given, but for steps and timeouts.
func (db *database) remake(columns string) {
	db.exec("DROP TABLE log")
	db.exec("DROP TABLE tickets")
	db.exec("CREATE TABLE tickets (" + columns + ", steps INTEGER NOT NULL DEFAULT 0, timeouts TEXT)")
	db.exec("CREATE TABLE log (ticket BIGINT, step INTEGER, hook TEXT)")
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
	return db.sweepWith(db.store, wait)
}

// sweeper is a store of any machine.
type sweeper interface {
	Sweep(context.Context) (sqlstore.Swept, error)
}

func (db *database) sweepWith(store sweeper, wait time.Duration) sqlstore.Swept {
	db.t.Helper()
	db.advance(wait)
	ctx, cancel := context.WithTimeout(db.t.Context(), time.Minute)
	defer cancel()
	swept, err := store.Sweep(ctx)
	require.NoError(db.t, err)
	return swept
}

// failingSeconds sweeps once a second for a while, and returns the seconds in which something failed.
func (db *database) failingSeconds(store sweeper, seconds int) (failedAt []int) {
	db.t.Helper()
	for second := 1; second <= seconds; second++ {
		if db.sweepWith(store, time.Second).Failed > 0 {
			failedAt = append(failedAt, second)
		}
	}
	return failedAt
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
