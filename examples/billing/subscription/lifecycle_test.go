package subscription

import (
	"context"
	"database/sql"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/storetest"
)

const day = 24 * time.Hour

// world is a service on SQLite, with a clock that the test moves. Its provider sends
// no webhooks, so a test fires them itself. The only subscription is called ada.
type world struct {
	t       *testing.T
	db      *sql.DB
	service *Service
	clock   *storetest.Clock
	standIn *provider.StandIn
}

func newWorld(t *testing.T) *world {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "billing.db")+"?_pragma=busy_timeout(10000)&_pragma=synchronous(off)")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	standIn := provider.NewStandIn(0, nil)
	server := httptest.NewServer(standIn)
	t.Cleanup(server.Close)
	t.Cleanup(standIn.Close)
	config := Config{DB: db, Dialect: sqlstore.SQLite, Provider: provider.Client{URL: server.URL}, Day: day}

	clock := storetest.NewClock(t, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	service, err := Open(t.Context(), config, clock.Options()...)
	require.NoError(t, err)
	clock.Add(service)
	return &world{t, db, service, clock, standIn}
}

func subscribe(t *testing.T, trialDays int, method string) *world {
	w := newWorld(t)
	_, err := w.service.Create(t.Context(), Order{ID: "ada", Price: 900, TrialDays: trialDays, PaymentMethod: method})
	require.NoError(t, err)
	return w
}

func (w *world) fire(ev Event, want string) {
	w.t.Helper()
	state, err := w.service.Fire(w.t.Context(), "ada", ev)
	require.NoError(w.t, err)
	require.Equal(w.t, want, state.String())
}

func (w *world) advance(by time.Duration, want string) {
	w.t.Helper()
	w.clock.Advance(by)
	var state string
	require.NoError(w.t, w.db.QueryRow(`SELECT state FROM subscriptions`).Scan(&state))
	require.Equal(w.t, want, state)
}

// charge returns the provider's id for an attempt, counting from 0.
func (w *world) charge(attempt int) string { return w.standIn.Ledger()[attempt].ID }

// expect checks the invoices' statuses, and the invoice and status of each charge in the ledger.
func (w *world) expect(invoices string, charges ...string) {
	w.t.Helper()
	var statuses string
	require.NoError(w.t, w.db.QueryRow(`SELECT coalesce(group_concat(status, ' ' ORDER BY number), '') FROM invoices`).Scan(&statuses))
	assert.Equal(w.t, invoices, statuses)
	require.Eventually(w.t, w.standIn.Idle, time.Minute, time.Millisecond)
	var ledger []string
	for _, entry := range w.standIn.Ledger() {
		ledger = append(ledger, fmt.Sprint(entry.Invoice, " ", entry.Status))
	}
	assert.Equal(w.t, charges, ledger)
}

func TestTrialRenewalDunningAndPause(t *testing.T) {
	w := subscribe(t, 14, provider.Card)
	w.advance(10*day, "trialing+none")
	w.fire(EventExtendTrial(7), "trialing+none")
	w.advance(11*day-time.Second, "trialing+none")
	w.advance(time.Second, "active+paid")
	w.advance(30*day, "active+paid")
	w.expect("paid paid", "1 succeeded", "2 succeeded")

	w.fire(EventSetPaymentMethod(provider.CardDeclined), "active+paid")
	w.advance(30*day, "past_due+declined")
	w.advance(9*day-time.Second, "past_due+declined")
	w.advance(time.Second, "unpaid+declined")
	w.advance(10*day, "unpaid+declined")
	w.fire(EventSetPaymentMethod(provider.Card), "unpaid+declined")
	w.fire(EventPay(), "unpaid+charging")
	w.advance(0, "active+paid")
	charges := []string{"1 succeeded", "2 succeeded", "3 declined", "3 declined", "3 declined", "3 declined", "3 succeeded"}
	w.expect("paid paid paid", charges...)

	w.fire(EventPause(), "paused+paid")
	w.advance(365*day, "paused+paid")
	w.fire(EventResume(), "active+paid")
	w.advance(29*day, "active+paid")
	w.fire(EventCancel(), "canceled+closed")
	w.advance(365*day, "canceled+closed")
	w.expect("paid paid paid paid", append(charges, "4 succeeded")...) // The year of the pause is not billed.
}

func TestTrialWithoutPaymentMethodEndsInAPause(t *testing.T) {
	w := subscribe(t, 14, "")
	w.advance(20*day, "paused+none")
	require.ErrorContains(t, w.service.Can(t.Context(), "ada", EventResume()), "set a payment method first")
	w.fire(EventSetPaymentMethod(provider.Card), "paused+none")
	w.fire(EventResume(), "active+charging")
	w.advance(0, "active+paid")
	w.expect("paid", "1 succeeded")
}

func TestPauseHoldsDunningAndDoesNotPutItOff(t *testing.T) {
	w := subscribe(t, 1, provider.CardDeclined)
	w.advance(day, "past_due+declined")
	w.fire(EventPause(), "paused+declined")
	w.advance(100*day, "paused+declined")
	w.expect("open", "1 declined")
	w.fire(EventResume(), "past_due+charging")
}

func TestFirstInvoiceExpiresAfter23Hours(t *testing.T) {
	w := subscribe(t, 0, provider.CardDeclined)
	w.advance(23*time.Hour-time.Second, "incomplete+declined")
	w.advance(time.Second, "incomplete_expired+closed")
	w.expect("void", "1 declined")
}

func TestExpiryWaitsForAPendingCharge(t *testing.T) {
	for status, want := range map[provider.Status]string{provider.Succeeded: "active+paid", provider.Declined: "incomplete_expired+closed"} {
		w := subscribe(t, 0, provider.Bank)
		w.advance(2*day, "incomplete+waiting")
		w.fire(EventNotified(w.charge(0), status), want)
	}
}

func TestUnknownOutcomeIsRetriedWithTheSameKeyAndMethod(t *testing.T) {
	for _, method := range []string{provider.FailBefore, provider.FailAfter} {
		w := subscribe(t, 0, method)
		require.ErrorContains(t, w.clock.TryAdvance(0), "503")
		w.fire(EventSetPaymentMethod(provider.CardDeclined), "incomplete+charging")
		require.ErrorIs(t, w.service.Can(t.Context(), "ada", EventPay()), ErrRejected)
		w.advance(time.Minute, "active+paid")
		w.expect("paid", "1 succeeded")
	}
}

// panicsOnce loses the provider's first answer in a panic.
type panicsOnce struct{ hooks }

func (h panicsOnce) RequestCharge(ctx context.Context) (string, provider.Status, error) {
	charge, status, err := h.hooks.RequestCharge(ctx)
	if sqlstore.Attempt(ctx) == 1 {
		panic("a bug")
	}
	return charge, status, err
}

func TestPanicAfterAChargeMakesNoSecondOne(t *testing.T) {
	w := subscribe(t, 0, provider.Card)
	build := func(s State) (*Machine, error) { return Restore(panicsOnce{w.service.hooks}, s) }
	faulty, err := sqlstore.New[string](w.db, table(sqlstore.SQLite), build, w.clock.Options()...)
	require.NoError(t, err)
	require.NoError(t, faulty.RunDue(t.Context()))
	require.ErrorContains(t, w.clock.TryAdvance(0), "a bug")
	w.advance(time.Minute, "active+paid")
	w.expect("paid", "1 succeeded")
}

func TestChargeInFlightOutlivesACancellation(t *testing.T) {
	w := subscribe(t, 0, provider.FailAfter)
	require.Error(t, w.clock.TryAdvance(0))
	w.fire(EventCancel(), "canceled+charging")
	w.advance(time.Minute, "canceled+closed")
	w.expect("paid", "1 succeeded")
}

func TestChargeInFlightOutlivesAPause(t *testing.T) {
	w := subscribe(t, 1, provider.Bank)
	w.advance(day, "active+waiting")
	w.fire(EventPause(), "paused+waiting")
	w.fire(EventNotified(w.charge(0), provider.Succeeded), "paused+paid")
	w.fire(EventResume(), "active+paid")
	w.advance(day, "active+paid")
	w.expect("paid", "1 succeeded")
}

func TestLateWebhookDoesNotSettleTheNextInvoice(t *testing.T) {
	w := subscribe(t, 0, provider.Card)
	w.advance(0, "active+paid")
	w.fire(EventSetPaymentMethod(provider.BankDeclined), "active+paid")
	w.advance(30*day, "active+waiting")
	w.fire(EventNotified(w.charge(0), provider.Succeeded), "active+waiting")
	w.fire(EventNotified(w.charge(1), provider.Declined), "past_due+declined")
	w.expect("paid open", "1 succeeded", "2 declined")
}

func TestWebhookThatOvertakesTheAnswerIsKept(t *testing.T) {
	w := subscribe(t, 0, provider.Bank)
	w.fire(EventNotified("ch_old", provider.Declined), "incomplete+charging")
	w.fire(EventNotified("ch_new", provider.Succeeded), "incomplete+charging")
	w.fire(EventAnswered("ch_new", provider.Pending, nil), "active+paid")
}

func TestLostWebhookIsMadeUpForByAsking(t *testing.T) {
	w := subscribe(t, 0, provider.Bank)
	w.advance(5*day-time.Second, "incomplete+waiting")
	w.expect("open", "1 succeeded")
	w.advance(time.Second, "active+paid")
	w.expect("paid", "1 succeeded")
}
