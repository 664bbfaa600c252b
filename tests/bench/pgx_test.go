package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fsmgen/fsmgen/contrib/pgxstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/bench/invoice"
	"github.com/fsmgen/fsmgen/tests/bench/lease"
	"github.com/fsmgen/fsmgen/tests/bench/toggle"
)

var (
	plainRows = sqlstore.Table{Name: "rows", Key: "id", State: "state"}
	timedRows = sqlstore.Table{Name: "rows", Key: "id", State: "state", Deadline: "due", Timeouts: "timeouts"}
	// jobRows has all that an Invoice needs.
	jobRows    = sqlstore.Table{Name: "rows", Key: "id", State: "state", Deadline: "due", Timeouts: "timeouts", Memory: "memory", Jobs: "jobs"}
	loggedRows = sqlstore.Table{Name: "rows", Key: "id", State: "state", Log: "log", EventIDs: "event_ids"}
)

// pgxDatabase is a schema that lasts as long as a benchmark.
type pgxDatabase struct {
	*pgxpool.Pool
	b *testing.B
}

// onPgx runs a benchmark on PostgreSQL as it comes, and then without a flush for each commit.
func onPgx(b *testing.B, name string, run func(b *testing.B, open func(rows int, state string) pgxDatabase)) {
	if os.Getenv("FSMGEN_POSTGRES") == "" {
		b.Skip("run it under .ci/with-postgres")
	}
	for _, setting := range []struct{ suffix, flush string }{{"", "on"}, {"-no-flush", "off"}} {
		b.Run(name+setting.suffix, func(b *testing.B) {
			run(b, func(rows int, state string) pgxDatabase { return openPgx(b, setting.flush, rows, state) })
		})
	}
}

func openPgx(b *testing.B, flush string, rows int, state string) pgxDatabase {
	schema := fmt.Sprintf("bench_%d", time.Now().UnixNano())
	pool, err := pgxpool.New(b.Context(), os.Getenv("FSMGEN_POSTGRES")+"&pool_max_conns=20&synchronous_commit="+flush+"&search_path="+schema)
	must(b, err)
	db := pgxDatabase{pool, b}
	db.exec("CREATE SCHEMA " + schema)
	b.Cleanup(func() {
		db.exec("DROP SCHEMA " + schema + " CASCADE")
		pool.Close()
	})
	db.exec("CREATE TABLE rows (id bigint PRIMARY KEY, state text)")
	db.exec("INSERT INTO rows SELECT id, $2 FROM generate_series(0, $1 - 1) AS id", rows, state)
	return db
}

func (db pgxDatabase) exec(statement string, args ...any) {
	_, err := db.Exec(context.Background(), statement, args...)
	must(db.b, err)
}

func (db pgxDatabase) toggles(table sqlstore.Table) *sqlstore.Store[int64, toggle.State, toggle.Event] {
	store, err := pgxstore.New[int64](db.Pool, table, func(s toggle.State) (*toggle.Machine, error) { return toggle.Restore(nil, s) })
	must(db.b, err)
	must(db.b, store.Migrate(db.b.Context()))
	return store
}

// leases returns a store whose rows' time-outs have started.
func (db pgxDatabase) leases() *sqlstore.Store[int64, lease.State, lease.Event] {
	store, err := pgxstore.New[int64](db.Pool, timedRows, func(s lease.State) (*lease.Machine, error) { return lease.Restore(nil, s) })
	must(db.b, err)
	must(db.b, store.Migrate(db.b.Context()))
	_, err = store.Sweep(db.b.Context())
	must(db.b, err)
	db.exec("VACUUM ANALYZE rows")
	return store
}

func (db pgxDatabase) invoices(hooks invoiceHooks, options ...sqlstore.Option) *sqlstore.Store[int64, invoice.State, invoice.Event] {
	store, err := pgxstore.New[int64](db.Pool, jobRows, func(s invoice.State) (*invoice.Machine, error) { return invoice.Restore(hooks, s) }, options...)
	must(db.b, err)
	must(db.b, store.Migrate(db.b.Context()))
	return store
}

type invoiceHooks struct{ remind, charge func(context.Context) error }

func (h invoiceHooks) Remind(ctx context.Context) error { return h.remind(ctx) }
func (h invoiceHooks) Charge(ctx context.Context) error { return h.charge(ctx) }

// plainStep is the transaction that a person would write: begin, select, write and commit.
func (db pgxDatabase) plainStep(key int64, write func(ctx context.Context, tx pgx.Tx, state string) error) error {
	ctx := db.b.Context()
	tx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	var state string
	err = tx.QueryRow(ctx, "SELECT state FROM rows WHERE id = $1 FOR UPDATE", key).Scan(&state)
	if err == nil {
		err = write(ctx, tx, state)
	}
	if err != nil {
		return errors.Join(err, tx.Rollback(ctx))
	}
	return tx.Commit(ctx)
}

// plainFlip is plainStep for a toggle.
func (db pgxDatabase) plainFlip(key int64) error {
	return db.plainStep(key, func(ctx context.Context, tx pgx.Tx, state string) error {
		_, err := tx.Exec(ctx, "UPDATE rows SET state = $1 WHERE id = $2", flipped(state), key)
		return err
	})
}

// pipelinedFlip sends the statements of plainFlip in two round trips, which is the least that a step under a lock can take.
func (db pgxDatabase) pipelinedFlip(key int64) error {
	ctx := db.b.Context()
	return db.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		var state string
		var lock, save pgx.Batch
		lock.Queue("BEGIN")
		lock.Queue("SELECT state FROM rows WHERE id = $1 FOR UPDATE", key).QueryRow(func(row pgx.Row) error { return row.Scan(&state) })
		if err := conn.SendBatch(ctx, &lock).Close(); err != nil {
			return err
		}
		save.Queue("UPDATE rows SET state = $1 WHERE id = $2", flipped(state), key)
		save.Queue("COMMIT")
		return conn.SendBatch(ctx, &save).Close()
	})
}

func flipped(state string) string {
	if state == "On" {
		return "Off"
	}
	return "On"
}

// steps returns a round of steps over a table's rows.
func steps(b *testing.B, rows int64, step func(key int64) error) func() {
	var key int64
	return func() {
		for range storedSteps {
			key = (key + 7919) % rows
			must(b, step(key))
		}
	}
}

func renewals(b *testing.B, rows int64, store *sqlstore.Store[int64, lease.State, lease.Event]) func() {
	return steps(b, rows, func(key int64) error {
		_, err := store.Fire(b.Context(), key, lease.EventRenew())
		return err
	})
}

func BenchmarkPgxStep(b *testing.B) {
	onPgx(b, "state", func(b *testing.B, open func(int, string) pgxDatabase) {
		db := open(storedRows, "Off")
		store := db.toggles(plainRows)
		compare(b, storedSteps, "fsmgen", "plain", steps(b, storedRows, func(key int64) error {
			_, err := store.Fire(b.Context(), key, toggle.EventFlip())
			return err
		}), steps(b, storedRows, db.plainFlip))
	})
	onPgx(b, "floor", func(b *testing.B, open func(int, string) pgxDatabase) {
		db := open(storedRows, "Off")
		compare(b, storedSteps, "pipelined", "plain", steps(b, storedRows, db.pipelinedFlip), steps(b, storedRows, db.plainFlip))
	})
	onPgx(b, "time-out", func(b *testing.B, open func(int, string) pgxDatabase) {
		db := open(storedRows, "Held")
		compare(b, storedSteps, "fsmgen", "plain", renewals(b, storedRows, db.leases()), steps(b, storedRows, func(key int64) error {
			return db.plainStep(key, func(ctx context.Context, tx pgx.Tx, state string) error {
				_, err := tx.Exec(ctx, "UPDATE rows SET state = $1, due = $2 WHERE id = $3", state, time.Now().Add(time.Hour), key)
				return err
			})
		}))
	})
	onPgx(b, "log-and-id", func(b *testing.B, open func(int, string) pgxDatabase) {
		db := open(storedRows, "Off")
		store := db.toggles(loggedRows)
		sent := 0
		nextID := func() string {
			sent++
			return "evt_" + strconv.Itoa(sent)
		}
		compare(b, storedSteps, "fsmgen", "plain", steps(b, storedRows, func(key int64) error {
			_, err := store.FireOnce(b.Context(), key, nextID(), toggle.EventFlip())
			return err
		}), steps(b, storedRows, func(key int64) error {
			return db.plainStep(key, func(ctx context.Context, tx pgx.Tx, state string) error {
				return flipOnce(ctx, tx, key, nextID(), state)
			})
		}))
	})
}

// flipOnce makes the writes of FireOnce by hand.
func flipOnce(ctx context.Context, tx pgx.Tx, key int64, id, state string) error {
	added, err := tx.Exec(ctx, `INSERT INTO event_ids (machine, row_id, event_id, received_at, from_state, event, effect, outcome, to_state)
		VALUES ('rows.state', $1, $2, now(), $3, 'Flip', 'taken', '', $4) ON CONFLICT DO NOTHING`, key, id, state, flipped(state))
	if err != nil || added.RowsAffected() == 0 {
		return err
	}
	if _, err := tx.Exec(ctx, "UPDATE rows SET state = $1 WHERE id = $2", flipped(state), key); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO log (machine, row_id, logged_at, from_state, event, effect, outcome, to_state, cause, actor, event_id)
		VALUES ('rows.state', $1, now(), $2, 'Flip', 'taken', '', $3, 'caller', '', $4)`, key, state, flipped(state), id)
	return err
}

const sweptRows = 10_000

// BenchmarkPgxSweep has every row time out, and run a hook. The plain way gives each row a transaction.
func BenchmarkPgxSweep(b *testing.B) {
	const remind = "SELECT 1"
	for _, c := range []struct {
		name string
		// One row in every so many uses its transaction, or fails. Zero stands for none.
		usesTx, fails int64
	}{{name: "quick"}, {name: "some-fail", fails: 1000}, {name: "some-use-tx", usesTx: 100}, {name: "all-use-tx", usesTx: 1}} {
		isEvery := func(n, key int64) bool { return n > 0 && key%n == 0 }
		onPgx(b, c.name, func(b *testing.B, open func(int, string) pgxDatabase) {
			db := open(sweptRows, "Open")
			now := time.Now()
			store := db.invoices(invoiceHooks{remind: func(ctx context.Context) (err error) {
				key := sqlstore.Key[int64](ctx)
				if isEvery(c.fails, key) {
					return errRefused
				}
				if isEvery(c.usesTx, key) {
					_, err = pgxstore.Tx(ctx).Exec(ctx, remind)
				}
				return err
			}}, sqlstore.WithClock(func() time.Time { return now }), sqlstore.WithErrorHandler(func(error) {}))
			_, err := store.Sweep(b.Context())
			must(b, err)
			db.exec("CREATE TABLE started AS SELECT * FROM rows")
			restart := func() {
				now = now.Add(2 * time.Hour)
				db.exec("TRUNCATE rows; INSERT INTO rows SELECT * FROM started; ANALYZE rows")
			}
			comparePrepared(b, sweptRows, "fsmgen", "plain", restart, func() {
				swept, err := store.Sweep(b.Context())
				if err != nil || swept.Fired+swept.Failed != sweptRows || c.fails == 0 && swept.Failed > 0 {
					b.Fatalf("%+v: %v", swept, err)
				}
			}, func() {
				for key := range int64(sweptRows) {
					must(b, db.plainStep(key, func(ctx context.Context, tx pgx.Tx, _ string) (err error) {
						if isEvery(c.usesTx, key) {
							_, err = tx.Exec(ctx, remind)
						}
						if err == nil {
							_, err = tx.Exec(ctx, "UPDATE rows SET state = 'Overdue', due = NULL WHERE id = $1", key)
						}
						return err
					}))
				}
			})
		})
	}
}

// BenchmarkPgxTableSize sets a million rows with running time-outs against a thousand.
func BenchmarkPgxTableSize(b *testing.B) {
	if os.Getenv("FSMGEN_POSTGRES") == "" {
		b.Skip("run it under .ci/with-postgres")
	}
	const few, many, sweeps = 1000, 1_000_000, 50
	small := openPgx(b, "on", few, "Held").leases()
	large := openPgx(b, "on", many, "Held").leases()
	b.Run("step", func(b *testing.B) {
		compare(b, storedSteps, "million", "thousand", renewals(b, many, large), renewals(b, few, small))
	})
	b.Run("idle-sweep", func(b *testing.B) {
		idle := func(store *sqlstore.Store[int64, lease.State, lease.Event]) func() {
			return func() {
				for range sweeps {
					timeSweep(b, store)
				}
			}
		}
		compare(b, sweeps, "million", "thousand", idle(large), idle(small))
	})
}
