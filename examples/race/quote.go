// Package race is a machine with a planted mistake, which fsmgen's own checks pass
// and the simulator finds. Its example shows the report.
package race

//go:generate go tool fsmgen gen --strict quote.fsm

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

type quoter struct {
	ref      *dispatch.Ref[QuoteEvent]
	executor commit.Executor
	supplier func(context.Context) (price int, err error)
	job      *commit.Job
	price    int
}

// NewQuote attaches a quote that will ask supplier.
func NewQuote(d *dispatch.Dispatcher, executor commit.Executor, supplier func(context.Context) (int, error)) *dispatch.Ref[QuoteEvent] {
	q := &quoter{executor: executor, supplier: supplier}
	q.ref = dispatch.AttachAs(d, "quote", NewQuoteMachine(q))
	return q.ref
}

func (q *quoter) Fetch(ctx context.Context) (err error) {
	q.job, err = commit.Submit(ctx, q.executor, q.ref, q.supplier, func(price int, err error) QuoteEvent {
		if err != nil {
			return QuoteEventFailed(err)
		}
		return QuoteEventFetched(price)
	})
	return err
}

func (q *quoter) Keep(_ context.Context, price int) error {
	q.price = price
	return nil
}

func (q *quoter) CancelFetch(context.Context) error {
	q.job.Cancel()
	return nil
}
