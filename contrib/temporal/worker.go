package temporal

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// NewWorker returns one that runs the functions of a DAG's vertices. Give each DAG a queue of its own.
// When it is stopped, its attempts are interrupted, which costs their tasks no failure.
func NewWorker(c client.Client, queue string, g *engine.DAG) worker.Worker {
	w, local := newActivityWorker(c, queue), engine.Local(g)
	w.RegisterActivityWithOptions(func(ctx context.Context, p parcel) (parcel, error) {
		link := &remoteLink{client: c}
		return serve(ctx, p, &link.signs, func(ctx context.Context, o order) (engine.Result, error) {
			link.order = o
			return runAttempt(ctx, local, link)
		})
	}, activity.RegisterOptions{Name: attemptActivity})
	return w
}

func runAttempt(ctx context.Context, local engine.Launcher, link *remoteLink) (engine.Result, error) {
	lease := link.order.lease()
	if err := lease.check(); err != nil {
		return engine.Result{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		for ticks := time.Tick(pulse); ; {
			select {
			case <-ticks:
				if lease.isLost() {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	result, err := local.Launch(ctx, link.order.Spec, link)
	if result.Fault != nil && ctx.Err() != nil {
		// The SDK also cancels an activity when a heartbeat fails, which is no fault of the task.
		result.Fault = &engine.Fault{Text: "its worker has interrupted it: " + result.Fault.Text, Killed: true}
	}
	return result, err
}

// remoteLink is an engine.Link that leads back through Temporal.
type remoteLink struct {
	signs
	client client.Client
	order  order
}

func (l *remoteLink) Fetch(ctx context.Context, f engine.Fetch) (engine.Batch, error) {
	l.Heartbeat(0)
	for _, ready := range l.order.Ready {
		if ready.Fetch == f {
			return ready.Batch, nil
		}
	}
	return l.ask(ctx, &f)
}

func (l *remoteLink) AwaitCommit(ctx context.Context) error {
	_, err := l.ask(ctx, nil)
	return err
}

func (l *remoteLink) ask(ctx context.Context, f *engine.Fetch) (engine.Batch, error) {
	o := &l.order
	a, err := call[answer](ctx, caller{l.client, o.Patience}, errand{
		activity: askActivity, queue: o.Engine, id: o.ID + "-" + rand.Text(), folder: o.Spec.WorkDir, heartbeat: l.Heartbeat,
	}, question{o.ID, f})
	switch {
	case ctx.Err() != nil:
		return engine.Batch{}, ctx.Err()
	case err != nil:
		return engine.Batch{}, fmt.Errorf("asking the engine: %w", err)
	case a.Stopped:
		return engine.Batch{}, engine.ErrStopped
	}
	return a.Batch, nil
}
