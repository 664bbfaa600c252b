package main

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/examples/billing/subscription"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// tally counts what happened in a run, by name.
type tally map[string]int

// account is all that the database and the provider know about one subscription that has ended.
type account struct {
	id, state string
	price     int64
	invoices  []invoice
	log       []sqlstore.LogEntry
	charges   []provider.Entry
}

type invoice struct {
	number, attempts int
	status, charge   string
}

// audit checks every subscription. accepted has the keys of the events that customers were told had been accepted.
func audit(t *testing.T, db *sql.DB, day time.Duration, ledger []provider.Entry, accepted map[string]bool) tally {
	found := tally{}
	logged := map[string]int{}
	var faults []error
	for _, a := range readAccounts(t, db, ledger) {
		err := errors.Join(a.checkInvoices(), a.checkReplay(), a.checkAttempts(), a.checkPeriods(30*day))
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", a.id, err))
			continue
		}
		a.count(found)
		for _, entry := range a.log {
			// The steps that follow an event can carry its id too, but they are of other events.
			if entry.EventID != "" && entry.Cause == sqlstore.CauseCaller && entry.Event != always {
				logged[entry.EventID]++
			}
		}
	}
	require.Zero(t, len(faults), "subscriptions are wrong, such as:\n%v", errors.Join(faults[:min(5, len(faults))]...))

	want := map[string]int{}
	for key := range accepted {
		want["client:"+key] = 1
	}
	for _, entry := range ledger {
		want[webhookID(entry)] = 1
	}
	assert.Equal(t, want, logged, "each accepted event and webhook must be in the log once, and nothing else")
	found["accepted events of customers"] = len(accepted)
	return found
}

func webhookID(entry provider.Entry) string { return "provider:evt_" + entry.ID }

func readAccounts(t *testing.T, db *sql.DB, ledger []provider.Entry) map[string]*account {
	service, err := subscription.Open(t.Context(), subscription.Config{DB: db, Dialect: sqlstore.PostgreSQL})
	require.NoError(t, err)
	accounts := map[string]*account{}
	eachRow(t, db, `SELECT id, state, price FROM subscriptions`, func(rows *sql.Rows) {
		var a account
		require.NoError(t, rows.Scan(&a.id, &a.state, &a.price))
		accounts[a.id] = &a
	})
	eachRow(t, db, `SELECT subscription, number, attempts, status, charge FROM invoices ORDER BY number`, func(rows *sql.Rows) {
		var id string
		var in invoice
		require.NoError(t, rows.Scan(&id, &in.number, &in.attempts, &in.status, &in.charge))
		accounts[id].invoices = append(accounts[id].invoices, in)
	})
	for _, entry := range ledger {
		a := accounts[entry.Subscription]
		require.NotNil(t, a, "%s was charged, and is not in the database", entry.Subscription)
		a.charges = append(a.charges, entry)
	}
	for _, a := range accounts {
		a.log, err = service.ReadLog(t.Context(), a.id, 0, 1000)
		require.NoError(t, err)
	}
	return accounts
}

func eachRow(t *testing.T, db *sql.DB, query string, scan func(*sql.Rows)) {
	rows, err := db.Query(query)
	require.NoError(t, err)
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		scan(rows)
	}
	require.NoError(t, rows.Err())
}

// checkInvoices checks that the customer paid once for each paid invoice, and for nothing else.
func (a *account) checkInvoices() error {
	taken := map[int][]string{}
	attempts := map[int]int{}
	for _, charge := range a.charges {
		if charge.Amount != a.price || charge.Invoice < 1 || charge.Invoice > len(a.invoices) {
			return fmt.Errorf("no invoice matches %+v", charge)
		}
		attempts[charge.Invoice]++
		if charge.Status == provider.Succeeded {
			taken[charge.Invoice] = append(taken[charge.Invoice], charge.ID)
		}
	}
	for _, in := range a.invoices {
		var want []string
		if in.status == "paid" {
			want = []string{in.charge}
		}
		switch {
		case !slices.Equal(taken[in.number], want):
			return fmt.Errorf("invoice %d is %s, and the provider took %d payments for it", in.number, in.status, len(taken[in.number]))
		case attempts[in.number] != in.attempts:
			return fmt.Errorf("invoice %d had %d attempts, and the provider saw %d keys", in.number, in.attempts, attempts[in.number])
		case in.status != "paid" && (in.status != "void" || in.number < len(a.invoices)):
			return fmt.Errorf("invoice %d was left %s", in.number, in.status)
		}
	}
	return nil
}

// checkAttempts checks that each attempt in the log ended as the provider's charge did.
func (a *account) checkAttempts() error {
	var logged, charged []provider.Status
	for _, entry := range a.log {
		outcome := provider.Status(entry.Outcome)
		if outcome == provider.Succeeded || outcome == provider.Declined {
			logged = append(logged, outcome)
		}
	}
	for _, charge := range a.charges {
		charged = append(charged, charge.Status)
	}
	if !slices.Equal(logged, charged) {
		return fmt.Errorf("the log has the outcomes %v, and the ledger has %v", logged, charged)
	}
	return nil
}

// checkPeriods checks that there is one invoice for each period, and that none came early.
func (a *account) checkPeriods(period time.Duration) error {
	var opened []time.Time
	for _, entry := range a.log {
		if beginsAttempt(entry) && !strings.HasSuffix(entry.From, "+declined") {
			opened = append(opened, entry.Time)
		}
	}
	if len(opened) != len(a.invoices) {
		return fmt.Errorf("%d periods began, and there are %d invoices", len(opened), len(a.invoices))
	}
	for i := 1; i < len(opened); i++ {
		// A step's entry can be dated a little after the moment from which its hook counted.
		if gap := opened[i].Sub(opened[i-1]); gap < period/2 {
			return fmt.Errorf("invoice %d came only %v after the one before", i+1, gap)
		}
	}
	return nil
}

func beginsAttempt(entry sqlstore.LogEntry) bool {
	return strings.HasSuffix(entry.To, "+charging") && !strings.HasSuffix(entry.From, "+charging")
}

// checkReplay checks that the log leads from the initial state to the row's state, by arcs of the machine.
func (a *account) checkReplay() error {
	state := subscription.State(0).InitialState().String()
	if len(a.log) == 0 || a.log[0].Effect != sqlstore.EffectStarted || a.log[0].To != state {
		return errors.New("the log does not begin with the start")
	}
	history := "active"
	for _, entry := range a.log[1:] {
		switch {
		case entry.From != state:
			return fmt.Errorf("the log had reached %s, and goes on with %+v", state, entry)
		case entry.Effect == sqlstore.EffectTaken && !followsArcs(entry, history):
			return fmt.Errorf("the machine has no arc for %+v", entry)
		case entry.Effect != sqlstore.EffectTaken && entry.To != state:
			return fmt.Errorf("the state changed without an arc in %+v", entry)
		}
		if entry.Effect == sqlstore.EffectTaken && entry.Event == "pause" {
			history, _, _ = strings.Cut(entry.From, "+")
		}
		state = entry.To
	}
	if state != a.state {
		return fmt.Errorf("the log ends in %s, and the row is in %s", state, a.state)
	}
	return nil
}

// always is the event of an always rule in the log.
const always = "always"

// followsArcs reports whether some region took an arc, and every region that moved did. A pause resumes at history.
func followsArcs(entry sqlstore.LogEntry, history string) bool {
	from, to := strings.Split(entry.From, "+"), strings.Split(entry.To, "+")
	some := false
	for region := range from {
		took := slices.ContainsFunc(arcs, func(arc subscription.Arc) bool {
			event, target := always, strings.Split(arc.To.String(), "+")[region]
			if arc.Kind != 0 {
				event = arc.Kind.String()
			}
			if arc.Source == "paused" && arc.Kind == subscription.KindResume {
				target = history
			}
			return arc.Source == from[region] && event == entry.Event && arc.Outcome == entry.Outcome && target == to[region]
		})
		if !took && from[region] != to[region] {
			return false
		}
		some = some || took
	}
	return some
}

var arcs = subscription.Arcs()

// count adds what happened to this subscription to the tally.
func (a *account) count(found tally) {
	found["subscriptions"]++
	found["log entries"] += len(a.log)
	for _, in := range a.invoices {
		found["invoices "+in.status]++
	}
	for _, charge := range a.charges {
		found["charges "+string(charge.Status)]++
	}
	attempts := 0
	for _, entry := range a.log[1:] {
		if beginsAttempt(entry) {
			attempts++
		}
		_, collection, _ := strings.Cut(entry.From, "+")
		inFlight := collection == "charging" || collection == "waiting" || collection == "checking"
		attempt := slices.IndexFunc(a.charges, func(charge provider.Entry) bool { return webhookID(charge) == entry.EventID })
		switch {
		case entry.Event == "notified" && attempt >= 0 && attempt+1 < attempts:
			found["webhooks that came after a later attempt had begun"]++
		case entry.Effect != sqlstore.EffectTaken:
			found["events "+string(entry.Effect)]++
		case entry.Event == "period_ended":
			found["renewals"]++
		case entry.Event == "retry_due":
			found["dunning retries"]++
		case inFlight && (entry.Event == "pause" || entry.Event == "cancel"):
			found["pauses or cancellations with a charge in flight"]++
		}
	}
}
