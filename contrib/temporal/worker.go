package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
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
	lease, claim := link.order.lease(), link.order.claim()
	if err := lease.check(); err != nil {
		return engine.Result{}, err
	}
	if err := claim.make(); err != nil {
		return engine.Result{}, fmt.Errorf("the engine has given it up: %w", err)
	}
	defer claim.revoke()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		for ticks := time.Tick(pulse); ; {
			select {
			case <-ticks:
				if lease.isLost() || claim.isRevoked() {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	// The task may end its goroutine, and the SDK's would then never report.
	result, err := engine.Result{}, errors.New("the task has called runtime.Goexit")
	var task sync.WaitGroup
	task.Go(func() { result, err = local.Launch(ctx, link.order.Spec, link) })
	task.Wait()
	if result.Fault != nil && ctx.Err() != nil {
		// The worker is stopping, or has lost touch, which is no fault of the task.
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
	case errors.Is(err, ErrNoWorker) || errors.Is(err, errLost):
		return engine.Batch{}, fmt.Errorf("the engine has not answered for %v", o.Patience)
	case err != nil:
		return engine.Batch{}, fmt.Errorf("asking the engine: %w", err)
	case a.Stopped:
		return engine.Batch{}, engine.ErrStopped
	}
	return a.Batch, nil
}
