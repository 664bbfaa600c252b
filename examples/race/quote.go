// Package race is a machine with a deliberate mistake, which passes fsmgen's checks
// but is found by the simulator. The package's example shows the report.
//
// The machine in quote.fsm asks a supplier for a price, and cancels the request after five seconds.
// It assumes that a cancelled request always fails. In fact the request may have succeeded
// a moment earlier, and its result then arrives in a state that rejects it.
package race

//go:generate go tool fsmgen gen --strict quote.fsm

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// quoter implements the hooks of one quote.
type quoter struct {
	ref      *dispatch.Ref[QuoteEvent]
	executor commit.Executor
	supplier func(context.Context) (price int, err error)
	job      *commit.Job
	price    int
}

// NewQuote attaches a new quote to a dispatcher. The quote calls supplier when it receives Ask.
func NewQuote(d *dispatch.Dispatcher, executor commit.Executor, supplier func(context.Context) (int, error)) *dispatch.Ref[QuoteEvent] {
	q := &quoter{executor: executor, supplier: supplier}
	q.ref = dispatch.AttachAs(d, "quote", NewQuoteMachine(q))
	return q.ref
}

// Fetch asks the supplier in a job, whose result comes back as Fetched or Failed.
func (q *quoter) Fetch(ctx context.Context) error {
	job, err := commit.Submit(ctx, q.executor, q.ref, q.supplier, resultEvent)
	q.job = job
	return err
}

func resultEvent(price int, err error) QuoteEvent {
	if err != nil {
		return QuoteEventFailed(err)
	}
	return QuoteEventFetched(price)
}

// Keep stores the price that the supplier gave.
func (q *quoter) Keep(_ context.Context, price int) error {
	q.price = price
	return nil
}

// CancelFetch asks the job to stop. The job's result still arrives as an event.
func (q *quoter) CancelFetch(context.Context) error {
	q.job.Cancel()
	return nil
}
