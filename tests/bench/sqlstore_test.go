package bench

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/bench/lease"
	"github.com/fsmgen/fsmgen/tests/bench/toggle"
)

// A round is long enough for each side to pay for its own checkpoints.
const storedRows, storedSteps = 1000, 2000

type database struct {
	name, driver, source string
	dialect              sqlstore.Dialect
	timeType, lock       string
	deadline             func(time.Time) any
}

// byHand is the transaction that a person would write: lock, read, decide, write.
func (d database) byHand(ctx context.Context, db *sql.DB, key int64, timed bool) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var state string
	if err := tx.QueryRowContext(ctx, "SELECT state FROM bench_rows WHERE id = $1"+d.lock, key).Scan(&state); err != nil {
		return err
	}
	switch {
	case timed && state == "Held":
		_, err = tx.ExecContext(ctx, "UPDATE bench_rows SET state = $1, due = $2 WHERE id = $3", state, d.deadline(time.Now().Add(time.Hour)), key)
	case state == "Off" || state == "On":
		_, err = tx.ExecContext(ctx, "UPDATE bench_rows SET state = $1 WHERE id = $2", map[string]string{"Off": "On", "On": "Off"}[state], key)
	default:
		err = errRefused
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

func (d database) store(b *testing.B, db *sql.DB, timed bool) func(key int64) error {
	table := sqlstore.Table{Dialect: d.dialect, Name: "bench_rows", Key: "id", State: "state"}
	if !timed {
		store, err := sqlstore.New[int64](db, table, func(s toggle.State) (*toggle.Machine, error) { return toggle.Restore(nil, s) })
		must(b, err)
		return func(key int64) error { _, err := store.Fire(b.Context(), key, toggle.EventFlip()); return err }
	}
	table.Deadline, table.Timeouts = "due", "timeouts"
	store, err := sqlstore.New[int64](db, table, func(s lease.State) (*lease.Machine, error) { return lease.Restore(nil, s) })
	must(b, err)
	return func(key int64) error { _, err := store.Fire(b.Context(), key, lease.EventRenew()); return err }
}

func (d database) run(b *testing.B, timed bool) {
	db, err := sql.Open(d.driver, d.source)
	must(b, err)
	_, createErr := db.Exec("CREATE TABLE bench_rows (id BIGINT PRIMARY KEY, state TEXT, due " + d.timeType + ", timeouts TEXT); CREATE INDEX bench_due ON bench_rows (due)")
	_, fillErr := db.Exec("WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < $1) INSERT INTO bench_rows (id, state) SELECT id, $2 FROM n",
		storedRows, map[bool]string{false: "Off", true: "Held"}[timed])
	if err := errors.Join(createErr, fillErr); err != nil {
		b.Fatal(err)
	}
	defer func() {
		_, err := db.Exec("DROP TABLE bench_rows")
		must(b, errors.Join(err, db.Close()))
	}()
	steps := func(step func(key int64) error) func() {
		var key int64
		return func() {
			for range storedSteps {
				key = (key + 7) % storedRows
				must(b, step(key))
			}
		}
	}
	ours, theirs, ratio := inTurns(b, steps(d.store(b, db, timed)), steps(func(key int64) error { return d.byHand(b.Context(), db, key, timed) }))
	b.ReportMetric(ours/storedSteps/1e3, "us/store")
	b.ReportMetric(theirs/storedSteps/1e3, "us/by-hand")
	b.ReportMetric(ratio, "store/by-hand")
}

// Each database runs as it comes, and then without a flush for each commit, which shows the store's own cost more.
func BenchmarkStoredStep(b *testing.B) {
	sqlite := func(name, flush string) database {
		source := filepath.Join(b.TempDir(), "db") + "?_txlock=immediate&_pragma=journal_mode(wal)&_pragma=synchronous(" + flush + ")"
		return database{name, "sqlite", source, sqlstore.SQLite, "INTEGER", "", func(t time.Time) any { return t.UnixMilli() }}
	}
	postgres := func(name, flush string) database {
		source := os.Getenv("FSMGEN_POSTGRES") + "&synchronous_commit=" + flush
		return database{name, "pgx", source, sqlstore.PostgreSQL, "timestamptz", " FOR UPDATE", func(t time.Time) any { return t }}
	}
	databases := []database{sqlite("SQLite", "full"), sqlite("SQLite-no-flush", "normal")}
	if os.Getenv("FSMGEN_POSTGRES") != "" {
		databases = append(databases, postgres("PostgreSQL", "on"), postgres("PostgreSQL-no-flush", "off"))
	}
	for _, d := range databases {
		b.Run(d.name+"/plain", func(b *testing.B) { d.run(b, false) })
		b.Run(d.name+"/time-out", func(b *testing.B) { d.run(b, true) })
	}
}
