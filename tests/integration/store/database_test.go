package store

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/contrib/pgxstore"
	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// database is a new, empty one with the tables tickets and log, and a store with a clock of its own.
type database struct {
	backend
	t      *testing.T
	source string
	pool   pool
	store  *ticketStore

	mu    sync.Mutex
	now   time.Time
	heard []error
	// after, if set, follows each hook's own write.
	after func(ctx context.Context, hook string) error
}

// connect opens a database that exists already, as another replica would.
func connect(t *testing.T, b backend, source string) *database {
	db := &database{backend: b, t: t, source: source, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	db.limitConnections(0)
	return db
}

func create(t *testing.T, b backend, source string) *database {
	db := connect(t, b, source)
	db.execAll(b.tables)
	return db
}

// standardTables is backend.tables in standard SQL.
func standardTables(timeType string) []string {
	return []string{
		"CREATE TABLE tickets (id BIGINT PRIMARY KEY, state TEXT, steps INTEGER NOT NULL DEFAULT 0, due " + timeType + ", timeouts TEXT)",
		"CREATE TABLE log (ticket BIGINT REFERENCES tickets DEFERRABLE INITIALLY DEFERRED, step INTEGER, hook TEXT)",
		"CREATE INDEX by_due ON tickets (due)",
	}
}

// limitConnections replaces the pool, and so the store too. A limit of 0 stands for plenty.
func (db *database) limitConnections(limit int) {
	db.pool = db.openPool(db.t, db.driver, db.source, limit)
	db.store = newStore[int64](db, db.table())
}

// byDialect holds text that differs between the dialects.
type byDialect map[sqlstore.Dialect]string

// pick returns the text for this database's dialect.
func (db *database) pick(texts byDialect) string {
	db.t.Helper()
	require.Contains(db.t, texts, db.dialect, "the test has no text for this dialect")
	return texts[db.dialect]
}

func (db *database) table() sqlstore.Table {
	return sqlstore.Table{Dialect: db.dialect, Name: "tickets", Key: "id", State: "state", Deadline: "due", Timeouts: "timeouts"}
}

// storeOn is sqlstore.New for any back end. It adds no options.
func storeOn[K comparable, S, Kind sqlstore.Name, E sqlstore.Event[Kind], M sqlstore.Machine[S, E], PS contract.NameParser[S], PK contract.NameParser[Kind]](
	db *database, table sqlstore.Table, build func(S) (M, error), options ...sqlstore.Option,
) (*sqlstore.Store[K, S, E], error) {
	if p, ok := db.pool.(pgxPool); ok {
		return pgxstore.New[K, S, Kind, E, M, PS, PK](p.native, table, build, options...)
	}
	return sqlstore.New[K, S, Kind, E, M, PS, PK](db.pool.standard(), table, build, options...)
}

// newStore returns a store of tickets, with the test's clock and error handler.
func newStore[K comparable](db *database, table sqlstore.Table, options ...sqlstore.Option) *sqlstore.Store[K, ticket.State, ticket.Event] {
	store, err := storeOn[K](db, table, db.restoreTicket, db.options(options...)...)
	require.NoError(db.t, err)
	return store
}

// begin begins a caller's transaction. If the test leaves it open, it is rolled back.
func (db *database) begin() transaction {
	db.t.Helper()
	tx, err := db.pool.begin(context.Background())
	require.NoError(db.t, err)
	db.t.Cleanup(func() { _ = tx.rollback() })
	return transaction{tx, db.backend}
}

// hookTx returns the transaction of the step whose hook was given ctx.
func (db *database) hookTx(ctx context.Context) transaction {
	return transaction{db.pool.hookTx(ctx), db.backend}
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
	require.NoError(db.t, db.tryExec(context.Background(), query, args...))
}

func (db *database) execAll(statements []string) {
	db.t.Helper()
	for _, statement := range statements {
		db.exec(statement)
	}
}

func (db *database) tryExec(ctx context.Context, query string, args ...any) error {
	query, args = db.spell(query, args)
	_, err := db.pool.standard().ExecContext(ctx, query, args...)
	return err
}

func (db *database) queryRow(query string, args ...any) scanner {
	query, args = db.spell(query, args)
	return db.pool.standard().QueryRow(query, args...)
}

// add inserts tickets 1 to n.
func (db *database) add(n int, state string) { db.addRange(1, n, state) }

func (db *database) addRange(first, last int, state string) {
	const insert = "INSERT INTO tickets (id, state) WITH RECURSIVE n(id) AS (SELECT CAST($1 AS bigint) UNION ALL SELECT id + 1 FROM n WHERE id < $2) SELECT id, $3 FROM n"
	const batch = 1000 // MySQL ends a deeper recursion.
	for from := first; from <= last; from += batch {
		db.exec(insert, from, min(from+batch-1, last), state)
	}
}

// count returns how many tickets meet a condition.
func (db *database) count(condition string) int {
	db.t.Helper()
	var n int
	require.NoError(db.t, db.queryRow("SELECT count(*) FROM tickets WHERE "+condition).Scan(&n))
	return n
}

// beforeUpdate adds a trigger to tickets.
func (db *database) beforeUpdate(name, when, body string) {
	db.t.Helper()
	db.execAll(db.addTrigger(name, when, body))
}

func (db *database) refuseUpdates(when string) { db.beforeUpdate("refuse", when, db.raise("frozen")) }

// countWrites returns a function that says how many tickets have been updated since this call.
func (db *database) countWrites() func() int {
	db.exec("CREATE TABLE writes (ticket BIGINT)")
	db.beforeUpdate("count_writes", "true", "INSERT INTO writes VALUES (NEW.id)")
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
	query, args = db.spell(query, args)
	rows, err := db.pool.standard().Query(query, args...)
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
