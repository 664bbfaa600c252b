package bench

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
	if !timed {
		table := sqlstore.Table{Dialect: d.dialect, Name: "bench_rows", Key: "id", State: "state"}
		store, err := sqlstore.New[int64](db, table, func(s toggle.State) (*toggle.Machine, error) { return toggle.Restore(nil, s) })
		must(b, err)
		return func(key int64) error { _, err := store.Fire(b.Context(), key, toggle.EventFlip()); return err }
	}
	store := d.leases(b, db)
	return func(key int64) error { _, err := store.Fire(b.Context(), key, lease.EventRenew()); return err }
}

func (d database) leases(b *testing.B, db *sql.DB, options ...sqlstore.Option) *sqlstore.Store[int64, lease.State, lease.Event] {
	table := sqlstore.Table{Dialect: d.dialect, Name: "bench_rows", Key: "id", State: "state", Deadline: "due", Timeouts: "timeouts"}
	store, err := sqlstore.New[int64](db, table, func(s lease.State) (*lease.Machine, error) { return lease.Restore(nil, s) }, options...)
	must(b, err)
	return store
}

// open makes a table that lasts as long as the benchmark.
func (d database) open(b *testing.B, rows int, timed bool) *sql.DB {
	db, err := sql.Open(d.driver, d.source)
	must(b, err)
	_, createErr := db.Exec("CREATE TABLE bench_rows (id BIGINT PRIMARY KEY, state TEXT, due " + d.timeType + ", timeouts TEXT); CREATE INDEX bench_due ON bench_rows (due);" +
		"CREATE INDEX bench_new ON bench_rows (due) WHERE timeouts IS NULL")
	_, fillErr := db.Exec("WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < $1) INSERT INTO bench_rows (id, state) SELECT id, $2 FROM n",
		rows-1, map[bool]string{false: "Off", true: "Held"}[timed])
	if err := errors.Join(createErr, fillErr); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_, err := db.Exec("DROP TABLE bench_rows")
		must(b, errors.Join(err, db.Close()))
	})
	return db
}

func (d database) run(b *testing.B, timed bool) {
	db := d.open(b, storedRows, timed)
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

// sweep has every row time out. By hand, each gets the transaction of a step.
func (d database) sweep(b *testing.B, rows int) {
	db := d.open(b, rows, true)
	now := time.Now()
	store := d.leases(b, db, sqlstore.WithClock(func() time.Time { return now }))
	_, err := store.Sweep(b.Context())
	var started string
	must(b, errors.Join(err, db.QueryRow("SELECT timeouts FROM bench_rows LIMIT 1").Scan(&started)))
	restart := func() {
		_, err := db.Exec("UPDATE bench_rows SET state = 'Held', due = $1, timeouts = $2", d.deadline(now.Add(-time.Second)), started)
		must(b, err)
	}
	now = now.Add(2 * time.Hour)
	compare(b, rows, "sweep", "by-hand", func() {
		restart()
		if swept, err := store.Sweep(b.Context()); err != nil || swept.Fired != rows {
			b.Fatalf("%+v: %v", swept, err)
		}
	}, func() {
		restart()
		for key := range rows {
			must(b, d.byHand(b.Context(), db, int64(key), true))
		}
	})
}

// backlog times the first sweep of a table of finished rows that has just gained its two columns, how long a new row
// at the table's end waits for its time-out to start, a new Store's first sweep after that, and an idle sweep.
func (d database) backlog(b *testing.B, rows int) {
	db := d.open(b, rows, true)
	var first, newRow, restart, idle []float64
	for b.Loop() {
		_, err := db.Exec("UPDATE bench_rows SET state = CASE WHEN id = $1 THEN 'Held' ELSE 'Lost' END, due = NULL, timeouts = NULL", rows-1)
		must(b, err)
		store := d.leases(b, db)
		start := time.Now()
		first = append(first, timeSweep(b, store))
		var started string
		must(b, db.QueryRow("SELECT timeouts FROM bench_rows WHERE id = $1", rows-1).Scan(&started))
		var stored struct{ Timeouts []struct{ Due, After int64 } }
		must(b, json.Unmarshal([]byte(started), &stored))
		newRow = append(newRow, float64(stored.Timeouts[0].Due-stored.Timeouts[0].After-start.UnixMilli()))

		store = d.leases(b, db)
		restart = append(restart, timeSweep(b, store))
		for range 21 {
			idle = append(idle, timeSweep(b, store))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(first), "ms/first")
	b.ReportMetric(median(newRow), "ms/new-row")
	b.ReportMetric(median(restart), "ms/restart")
	b.ReportMetric(median(idle), "ms/idle")
}

// timeSweep returns milliseconds.
func timeSweep(b *testing.B, store *sqlstore.Store[int64, lease.State, lease.Event]) float64 {
	start := time.Now()
	_, err := store.Sweep(b.Context())
	must(b, err)
	return time.Since(start).Seconds() * 1e3
}

// databases has each as it comes, and then without a flush for each commit, which shows the store's own cost more.
func databases(b *testing.B) []database {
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
	return databases
}

func BenchmarkSweep(b *testing.B) {
	for _, d := range databases(b) {
		for _, rows := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", d.name, rows), func(b *testing.B) { d.sweep(b, rows) })
		}
	}
}

func BenchmarkSweepOfFinishedRows(b *testing.B) {
	for _, d := range databases(b) {
		if strings.HasSuffix(d.name, "no-flush") {
			continue
		}
		for _, rows := range []int{10_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", d.name, rows), func(b *testing.B) { d.backlog(b, rows) })
		}
	}
}

func BenchmarkStoredStep(b *testing.B) {
	for _, d := range databases(b) {
		b.Run(d.name+"/plain", func(b *testing.B) { d.run(b, false) })
		b.Run(d.name+"/time-out", func(b *testing.B) { d.run(b, true) })
	}
}
