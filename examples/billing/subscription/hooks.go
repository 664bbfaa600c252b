package subscription

import (
	"context"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// The billing policy.
const (
	periodDays   = 30
	retryDays    = 3
	webhookDays  = 5 // how long a charge may be pending before we ask about it
	maxAttempts  = 4 // declines of one invoice, after which only the customer retries it
	maxTrialDays = 730
)

// latestInvoice is the condition that finds the latest invoice of subscription $1. No earlier one is ever open.
const latestInvoice = `subscription = $1 AND number = (SELECT invoice FROM subscriptions WHERE id = $1)`

// hooks implements Hooks. Apart from the two jobs, each method runs in a step's transaction, with the row locked.
type hooks struct{ Config }

func (h hooks) days(n int) time.Duration { return time.Duration(n) * h.Day }

func (h hooks) FirstPaymentWindow(context.Context) time.Duration { return h.Day * 23 / 24 }
func (h hooks) RetryPause(context.Context) time.Duration         { return h.days(retryDays) }
func (h hooks) WebhookWindow(context.Context) time.Duration      { return h.days(webhookDays) }

func (hooks) UntilPeriodEnd(ctx context.Context) time.Duration {
	end, err := get[int64](ctx, `SELECT period_end FROM subscriptions WHERE id = $1`)
	if err != nil {
		sqlstore.Fail(ctx, err)
	}
	return time.UnixMilli(end).Sub(sqlstore.Now(ctx))
}

func (hooks) HasTrial(ctx context.Context) (bool, error) {
	return get[bool](ctx, `SELECT trial FROM subscriptions WHERE id = $1`)
}

func (h hooks) MoveTrialEnd(ctx context.Context, days int) error {
	if days < 1 || days > maxTrialDays || h.UntilPeriodEnd(ctx)+h.days(days) > h.days(maxTrialDays) {
		return fmt.Errorf("%w: days must be at least 1, and the trial must end within %d days", ErrInvalid, maxTrialDays)
	}
	return change(ctx, `UPDATE subscriptions SET period_end = period_end + $2 WHERE id = $1`, h.days(days).Milliseconds())
}

func (hooks) HasPaymentMethod(ctx context.Context) (bool, error) {
	return get[bool](ctx, `SELECT payment_method <> '' FROM subscriptions WHERE id = $1`)
}

func (hooks) SavePaymentMethod(ctx context.Context, method string) error {
	if err := CheckID("method", method); err != nil {
		return err
	}
	return change(ctx, `UPDATE subscriptions SET payment_method = $2 WHERE id = $1`, method)
}

// OpenInvoice starts the new period from now, so that the months of a pause are never billed afterwards.
func (h hooks) OpenInvoice(ctx context.Context) error {
	end := sqlstore.Now(ctx).Add(h.days(periodDays)).UnixMilli()
	if err := change(ctx, `UPDATE subscriptions SET invoice = invoice + 1, period_end = $2 WHERE id = $1`, end); err != nil {
		return err
	}
	return change(ctx, `INSERT INTO invoices (subscription, number, amount) SELECT id, invoice, price FROM subscriptions WHERE id = $1`)
}

func (hooks) VoidInvoice(ctx context.Context) error {
	return change(ctx, `UPDATE invoices SET status = 'void' WHERE `+latestInvoice)
}

func (hooks) OutOfAttempts(ctx context.Context) (bool, error) {
	return get[bool](ctx, `SELECT attempts >= $2 FROM invoices WHERE `+latestInvoice, maxAttempts)
}

// BeginAttempt copies the payment method to the invoice. The customer may change theirs while
// the job is repeating its request, and a provider refuses a key that comes with other values.
func (hooks) BeginAttempt(ctx context.Context) error {
	return change(ctx, `UPDATE invoices SET attempts = attempts + 1, charge = '',
		payment_method = (SELECT payment_method FROM subscriptions WHERE id = $1) WHERE `+latestInvoice)
}

// RequestCharge is a job. An error does not say whether the customer was charged, so it is
// never treated as a decline. The job runs again with the same key, until the provider answers.
func (h hooks) RequestCharge(ctx context.Context) (string, provider.Status, error) {
	request := provider.Request{Subscription: sqlstore.Key[string](ctx)}
	row := h.DB.QueryRowContext(ctx, `SELECT number, amount, payment_method FROM invoices WHERE `+latestInvoice, request.Subscription)
	if err := row.Scan(&request.Invoice, &request.Amount, &request.Method); err != nil {
		return "", "", sqlstore.Retry(err)
	}
	charge, err := h.Provider.Charge(ctx, sqlstore.JobKey(ctx), request)
	if err != nil {
		return "", "", sqlstore.Retry(err)
	}
	return charge.ID, charge.Status, nil
}

// LookUpCharge is a job. It keeps a lost webhook from leaving an invoice pending for ever.
func (h hooks) LookUpCharge(ctx context.Context) (string, provider.Status, error) {
	var id string
	row := h.DB.QueryRowContext(ctx, `SELECT charge FROM invoices WHERE `+latestInvoice, sqlstore.Key[string](ctx))
	if err := row.Scan(&id); err != nil {
		return "", "", sqlstore.Retry(err)
	}
	charge, err := h.Provider.LookUp(ctx, id)
	if err != nil {
		return "", "", sqlstore.Retry(err)
	}
	return charge.ID, charge.Status, nil
}

// IsCurrentCharge keeps a late webhook, for an earlier attempt or invoice, from settling this one.
func (hooks) IsCurrentCharge(ctx context.Context, charge string) (bool, error) {
	return get[bool](ctx, `SELECT charge = $2 FROM invoices WHERE `+latestInvoice, charge)
}

func (hooks) RecordCharge(ctx context.Context, charge string, status provider.Status) (RecordChargeOutcome, error) {
	const update = `UPDATE invoices SET charge = $2, status = $3 WHERE ` + latestInvoice
	switch status {
	case provider.Succeeded:
		return RecordChargeSucceeded, change(ctx, update, charge, "paid")
	case provider.Declined:
		return RecordChargeDeclined, change(ctx, update, charge, "open")
	case provider.Pending:
		return RecordChargePending, change(ctx, update, charge, "open")
	default:
		return 0, fmt.Errorf("the charge has the unknown status %q", status)
	}
}

// get reads one value in the step's transaction. $1 is the subscription's id, and args follow it.
func get[T any](ctx context.Context, query string, args ...any) (T, error) {
	var value T
	err := sqlstore.Tx(ctx).QueryRowContext(ctx, query, withID(ctx, args)...).Scan(&value)
	return value, err
}

// change is like get, for a statement that writes.
func change(ctx context.Context, statement string, args ...any) error {
	_, err := sqlstore.Tx(ctx).ExecContext(ctx, statement, withID(ctx, args)...)
	return err
}

func withID(ctx context.Context, args []any) []any {
	return append([]any{sqlstore.Key[string](ctx)}, args...)
}
