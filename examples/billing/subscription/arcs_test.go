package subscription

import (
	"cmp"
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/storetest"
)

// insertAda adds a subscription whose one invoice has had one attempt, the charge ch_1.
func insertAda(ctx context.Context, from State) (string, error) {
	_, err := sqlstore.Tx(ctx).ExecContext(ctx, `
		INSERT INTO subscriptions (id, state, price, payment_method, trial, period_end, invoice) VALUES ('ada', $1, 900, 'card', false, 0, 1);
		INSERT INTO invoices (subscription, number, amount, attempts, charge) VALUES ('ada', 1, 900, 1, 'ch_1')`, from)
	return "ada", err
}

// given returns a Setup that changes the inserted rows.
func given(statement string) func(context.Context, *testing.T) {
	return func(ctx context.Context, t *testing.T) {
		_, err := sqlstore.Tx(ctx).ExecContext(ctx, statement)
		require.NoError(t, err)
	}
}

// invoiceIs returns an Inspect that checks the latest invoice's number, status, attempts and charge.
func invoiceIs(want string) func(context.Context, *testing.T) {
	return func(ctx context.Context, t *testing.T) {
		got, err := get[string](ctx, `SELECT trim(concat_ws(' ', number, status, attempts, charge)) FROM invoices WHERE `+latestInvoice)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func state(name string) State {
	s, err := ParseState(name)
	if err != nil {
		panic(err)
	}
	return s
}

func TestArcs(t *testing.T) {
	noMethod := given(`UPDATE subscriptions SET payment_method = ''`)
	answered := func(status provider.Status) Event { return EventAnswered("ch_1", status, nil) }
	cases := []Case{
		{From: state("new+none"), Setup: given(`UPDATE subscriptions SET trial = true`), Want: state("trialing+none")},
		{From: state("new+none"), Want: state("incomplete+charging"), Inspect: invoiceIs("2 open 1")},

		{From: state("trialing+none"), Event: EventExtendTrial(7), Want: state("trialing+none")},
		{From: state("trialing+none"), Event: EventExtendTrial(0), WantErr: ErrInvalid},
		{From: state("trialing+none"), Event: EventTrialEnded(), Want: state("active+charging")},
		{From: state("trialing+none"), Event: EventTrialEnded(), Setup: noMethod, Want: state("paused+none")},

		{From: state("incomplete+charging"), Event: answered(provider.Succeeded), Want: state("active+paid"), Inspect: invoiceIs("1 paid 1 ch_1")},
		{From: state("incomplete+charging"), Event: EventExpired(), WantDeferred: true},
		{From: state("incomplete+declined"), Event: EventExpired(), Want: state("incomplete_expired+closed"), Inspect: invoiceIs("1 void 1 ch_1")},

		{From: state("active+paid"), Event: EventPeriodEnded(), Want: state("active+charging"), Inspect: invoiceIs("2 open 1")},
		{From: state("active+charging"), Event: answered(provider.Declined), Want: state("past_due+declined")},
		{From: state("active+charging"), Event: answered(provider.Pending), Want: state("active+waiting")},
		{From: state("active+waiting"), Event: EventWebhookOverdue(), Want: state("active+checking")},
		{From: state("active+waiting"), Event: EventNotified("ch_0", provider.Succeeded), WantIgnored: true},

		{From: state("past_due+declined"), Event: EventRetryDue(), Want: state("past_due+charging"), Inspect: invoiceIs("1 open 2")},
		{From: state("past_due+charging"), Event: answered(provider.Succeeded), Want: state("active+paid")},
		{From: state("past_due+charging"), Event: answered(provider.Declined), Setup: given(`UPDATE invoices SET attempts = 4`), Want: state("unpaid+declined")},
		{From: state("unpaid+declined"), Event: EventPay(), Want: state("unpaid+charging")},
		{From: state("unpaid+charging"), Event: answered(provider.Succeeded), Want: state("active+paid")},

		{From: state("paused+paid"), Event: EventResume(), Want: state("active+paid")},
		{From: state("paused+none"), Event: EventResume(), Setup: noMethod, WantErr: ErrRejected},
		{From: state("paused+declined"), Event: EventPay(), WantErr: ErrRejected},
		{From: state("active+paid"), Event: EventCancel(), Want: state("canceled+closed")},
		{From: state("trialing+none"), Event: EventCancel(), Want: state("canceled+closed")},
	}
	for status, want := range map[provider.Status]string{provider.Succeeded: "paid", provider.Declined: "declined", provider.Pending: ""} {
		cases = append(cases,
			Case{From: state("paused+waiting"), Event: EventNotified("ch_1", status), Want: state("paused+" + cmp.Or(want, "waiting"))},
			Case{From: state("paused+checking"), Event: EventNotified("ch_1", status), Want: state("paused+" + cmp.Or(want, "checking"))},
			Case{From: state("paused+checking"), Event: answered(status), Want: state("paused+" + cmp.Or(want, "waiting"))})
	}
	// None of the customer's own events disturbs a charge.
	for _, status := range []string{"new", "trialing", "incomplete", "active", "past_due", "unpaid", "paused"} {
		from := state(status + "+charging")
		cases = append(cases,
			Case{From: from, Event: EventSetPaymentMethod("bank"), OneStep: true, Want: from},
			Case{From: from, Event: EventCancel(), Want: state("canceled+charging")})
		if from.InBilling() {
			cases = append(cases, Case{From: from, Given: []Event{EventPause()}, Event: EventResume(), Want: from},
				Case{From: from, Event: EventPause(), Want: state("paused+charging")})
		}
	}

	service := newWorld(t).service
	build := func(from State) (*Machine, error) { return Restore(service.hooks, from) }
	RunCases(t, build, cases, storetest.Rows(service.Store, insertAda))
}
