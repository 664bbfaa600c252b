package bench

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/fsmgen/fsmgen/tests/bench/invoice"
)

const durableJobs, jobSenders, jobWorkers = 2000, 4, 16

type chargeArgs struct{ Key int64 }

func (chargeArgs) Kind() string { return "charge" }

// BenchmarkPgxDurable has senders commit one job at a time while workers run them, and waits until all are recorded as finished.
// Each of fsmgen's jobs also takes two steps of a row: the one that starts it, and that of its result. River's touch no row.
func BenchmarkPgxDurable(b *testing.B) {
	onPgx(b, "jobs", func(b *testing.B, open func(int, string) pgxDatabase) {
		db := open(durableJobs, "Open")
		store := db.invoices(invoiceHooks{charge: func(context.Context) error { return nil }})
		_, err := store.Sweep(b.Context())
		must(b, err)
		db.exec("CREATE TABLE started AS SELECT * FROM rows")
		ctx, stop := context.WithCancel(b.Context())
		var running sync.WaitGroup
		running.Go(func() { store.Run(ctx) })
		defer running.Wait()
		defer stop()
		queue := db.startRiver()

		reset := func() { db.exec("TRUNCATE rows, jobs, river_job; INSERT INTO rows SELECT * FROM started") }
		ours, theirs, ratio := inPreparedTurns(b, reset, func() {
			db.sendAndWait("SELECT EXISTS (SELECT FROM jobs)", func(key int64) error {
				_, err := store.Fire(ctx, key, invoice.EventPay())
				return err
			})
		}, func() {
			db.sendAndWait("SELECT EXISTS (SELECT FROM river_job WHERE state IN ('available', 'running'))", func(key int64) error {
				_, err := queue.Insert(ctx, chargeArgs{key}, nil)
				return err
			})
		})
		b.ReportMetric(durableJobs/ours*1e9, "jobs/s-fsmgen")
		b.ReportMetric(durableJobs/theirs*1e9, "jobs/s-river")
		b.ReportMetric(ratio, "fsmgen/river")
	})
}

func (db pgxDatabase) sendAndWait(anyLeft string, send func(key int64) error) {
	var senders sync.WaitGroup
	for first := range int64(jobSenders) {
		senders.Go(func() {
			for key := first; key < durableJobs; key += jobSenders {
				must(db.b, send(key))
			}
		})
	}
	senders.Wait()
	for left := true; left && !db.b.Failed(); time.Sleep(5 * time.Millisecond) {
		must(db.b, db.QueryRow(db.b.Context(), anyLeft).Scan(&left))
	}
}

func (db pgxDatabase) startRiver() *river.Client[pgx.Tx] {
	quiet := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(riverpgxv5.New(db.Pool), &rivermigrate.Config{Logger: quiet})
	must(db.b, err)
	_, err = migrator.Migrate(db.b.Context(), rivermigrate.DirectionUp, nil)
	must(db.b, err)

	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[chargeArgs]) error { return nil }))
	client, err := river.NewClient(riverpgxv5.New(db.Pool), &river.Config{
		Logger:  quiet,
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: jobWorkers}},
		Workers: workers,
		// The default pause of 100 ms between fetches would hold 16 workers to 160 jobs a second.
		FetchCooldown:     river.FetchCooldownMin,
		FetchPollInterval: 10 * time.Millisecond,
	})
	must(db.b, err)
	must(db.b, client.Start(context.Background()))
	db.b.Cleanup(func() { must(db.b, client.Stop(context.Background())) })
	return client
}
