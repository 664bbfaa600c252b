package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
)

var subscriptionCount = flag.Int("subscriptions", 200, "how many subscriptions TestCrashes has")

// TestCrashes bills customers through a trial, a renewal and a cancellation, while replicas are killed and
// the database restarts. It then audits the database against the provider's ledger.
func TestCrashes(t *testing.T) {
	restart := os.Getenv("FSMGEN_POSTGRES_RESTART")
	if restart == "" {
		t.Skip("it needs a PostgreSQL that it can restart: run it under .ci/with-postgres")
	}
	count := *subscriptionCount
	// A longer day spreads the renewals of more subscriptions.
	day := max(250*time.Millisecond, time.Duration(count)*250*time.Microsecond)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute+time.Duration(count)*150*time.Millisecond)
	defer cancel()
	began := time.Now()

	database := newPostgres(t)
	db, _, err := openDatabase(database)
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	c := startCluster(t, database, day)
	people := &customers{cluster: c, count: count, accepted: map[string]bool{}}

	var killer sync.WaitGroup
	killing, stopKilling := context.WithCancel(ctx)
	killer.Go(func() { c.killUntil(killing) })
	defer killer.Wait()
	defer stopKilling()

	people.each(func(i int) { people.subscribe(ctx, i) })
	t.Logf("%v: all have subscribed", time.Since(began))
	renewed := time.Now().Add(36 * day)
	var restarter sync.WaitGroup
	restarter.Go(func() {
		sleep(ctx, 30*day) // Renewals are falling due by then.
		restartDatabase(t, c, db, restart)
	})
	people.actUntil(ctx, renewed)
	restarter.Wait()

	// A subscription whose time-out was lost would never be charged again, and would stay in this count.
	waitForNone(ctx, t, db, `SELECT count(*) FROM subscriptions
		WHERE state IN ('trialing+none', 'active+paid') AND period_end < $1
		OR state = 'past_due+declined' AND (deadline IS NULL OR deadline < to_timestamp($1 / 1000))`, renewed.UnixMilli())
	t.Logf("%v: all that were due have been renewed", time.Since(began))

	people.each(func(i int) { people.send(ctx, i, `{"event":"cancel"}`) })
	stopKilling()
	killer.Wait()
	waitForNone(ctx, t, db, `SELECT count(*) FROM subscriptions WHERE state NOT LIKE '%+closed'`)
	waitForNone(ctx, t, db, `SELECT count(*) FROM subscription_jobs`)
	for !c.standIn.Idle() {
		require.True(t, sleep(ctx, 100*time.Millisecond), "some webhooks were never accepted")
	}
	require.False(t, t.Failed())
	for _, r := range c.running {
		r.stop(t, syscall.SIGTERM)
	}
	t.Logf("%v: all have ended", time.Since(began))

	ledger := c.standIn.Ledger()
	found := audit(t, db, day, ledger, people.accepted)
	found["kills"] = c.kills
	found["repeated requests of customers"] = int(people.duplicates.Load())
	countFaults(found, ledger, c.orphans)
	assert.Equal(t, count, found["subscriptions"])
	assert.GreaterOrEqual(t, c.kills, replicas)
	for _, name := range mustHappen {
		assert.Positive(t, found[name], "the run had no %s", name)
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		t.Logf("%7d %s", found[name], name)
	}
}

// mustHappen lists the troubles without which a run would prove little.
var mustHappen = []string{
	"jobs run again after a kill between charge and answer", "jobs run again after a fault of the provider",
	"repeated webhooks", "webhooks that came after a later attempt had begun", "repeated requests of customers",
	"renewals", "dunning retries", "pauses or cancellations with a charge in flight",
}

func countFaults(found tally, ledger []provider.Entry, orphans map[string]int) {
	for _, entry := range ledger {
		found["repeated webhooks"] += entry.Webhooks - 1
		untilKill, orphaned := orphans[entry.Key]
		switch {
		case entry.Requests == 1:
		case orphaned && entry.Requests > untilKill:
			found["jobs run again after a kill between charge and answer"]++
		case slices.Contains([]string{provider.FailBefore, provider.FailAfter, provider.Hang}, entry.Behaviour):
			found["jobs run again after a fault of the provider"]++
		default:
			found["jobs run again after another interruption"]++
		}
	}
}

func restartDatabase(t *testing.T, c *cluster, db *sql.DB, command string) {
	c.disruption.Lock()
	defer c.disruption.Unlock()
	db.SetMaxIdleConns(0) // An idle connection would not survive.
	const query = `SELECT pg_postmaster_start_time()`
	var before, after time.Time
	assert.NoError(t, db.QueryRow(query).Scan(&before))
	output, err := exec.Command("bash", "-c", command).CombinedOutput()
	assert.NoError(t, err, "%s", output)
	assert.NoError(t, db.QueryRow(query).Scan(&after))
	assert.True(t, after.After(before), "the database did not restart")
	db.SetMaxIdleConns(1)
}

// waitForNone waits until a query counts no rows.
func waitForNone(ctx context.Context, t *testing.T, db *sql.DB, query string, args ...any) {
	t.Helper()
	for {
		var left int
		require.NoError(t, db.QueryRow(query, args...).Scan(&left))
		if left == 0 {
			return
		}
		require.True(t, sleep(ctx, 250*time.Millisecond), "%d rows are stuck: %s", left, query)
	}
}

// customers sends the users' requests, and remembers which were accepted.
type customers struct {
	*cluster
	count int

	keys, duplicates atomic.Int64
	acceptedMu       sync.Mutex
	// accepted has the idempotency keys of the events that were answered with 200.
	accepted map[string]bool
}

const clients = 8

func subscriptionID(i int) string { return fmt.Sprintf("sub_%d", i) }

// each calls f for every customer, from several goroutines.
func (c *customers) each(f func(customer int)) {
	var all sync.WaitGroup
	for first := range clients {
		all.Go(func() {
			for i := first; i < c.count; i += clients {
				f(i)
			}
		})
	}
	all.Wait()
}

func (c *customers) subscribe(ctx context.Context, i int) {
	trialDays, method := i%5, provider.Random
	if i%20 == 1 {
		method = "" // This trial will end in a pause.
	}
	body := fmt.Sprintf(`{"id":%q,"price":%d,"trial_days":%d,"payment_method":%q}`, subscriptionID(i), 500+i, trialDays, method)
	resp, _ := c.insist(ctx, request{path: "/subscriptions", body: body})
	// A conflict means that an earlier try succeeded, and its answer was lost.
	assert.Contains(c.t, []int{http.StatusCreated, http.StatusConflict}, resp.status, resp.body)
}

var customerEvents = []string{
	`{"event":"pause"}`, `{"event":"pause"}`, `{"event":"resume"}`, `{"event":"resume"}`, `{"event":"resume"}`,
	`{"event":"pay"}`, `{"event":"pay"}`, `{"event":"extend_trial","payload":{"days":2}}`,
	`{"event":"set_payment_method","payload":{"method":"random"}}`,
}

// actUntil sends random events, about two for each customer if the replicas keep up.
func (c *customers) actUntil(ctx context.Context, end time.Time) {
	pause := time.Until(end) * clients / time.Duration(2*c.count)
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for time.Now().Before(end) && sleep(ctx, rand.N(2*pause)) {
				c.send(ctx, rand.IntN(c.count), customerEvents[rand.IntN(len(customerEvents))])
			}
		})
	}
	all.Wait()
}

// send posts an event with a new idempotency key. It repeats a quarter of those that are accepted.
func (c *customers) send(ctx context.Context, customer int, event string) {
	number := c.keys.Add(1)
	r := request{path: "/subscriptions/" + subscriptionID(customer) + "/events", key: fmt.Sprint(number), body: event}
	resp, answered := c.insist(ctx, r)
	if !answered || resp.status == http.StatusConflict {
		return
	}
	assert.Equal(c.t, http.StatusOK, resp.status, resp.body)
	c.acceptedMu.Lock()
	c.accepted[r.key] = true
	c.acceptedMu.Unlock()
	if number%4 == 0 {
		again, _ := c.insist(ctx, r)
		assert.Contains(c.t, again.body, `"duplicate":true`)
		c.duplicates.Add(1)
	}
}
