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

// NewWorker returns a worker that runs the task functions of a DAG. Give each DAG its own queue. Stopping the
// worker interrupts its attempts, and that does not count as a failure of their tasks.
func NewWorker(c client.Client, queue string, g *engine.DAG) worker.Worker {
	local := engine.Local(g)
	serveAttempt := func(ctx context.Context, env envelope) (envelope, error) {
		link := &remoteLink{client: c}
		return serve(ctx, env, &link.liveness, func(ctx context.Context, request attemptRequest) (engine.Result, error) {
			link.request = request
			return runAttempt(ctx, local, link)
		})
	}
	w := newActivityWorker(c, queue)
	w.RegisterActivityWithOptions(serveAttempt, activity.RegisterOptions{Name: attemptActivity})
	return w
}

// runAttempt runs an attempt in this process, for as long as its lease and claim hold.
func runAttempt(ctx context.Context, local engine.Launcher, link *remoteLink) (engine.Result, error) {
	lease := link.request.lease()
	if err := lease.check(); err != nil {
		return engine.Result{}, err
	}
	claim := link.request.claim()
	if err := claim.create(); err != nil {
		return engine.Result{}, fmt.Errorf("the engine has given it up: %w", err)
	}
	defer claim.revoke()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		awaitRevocation(ctx, lease, claim)
		stop()
	}()

	// The task gets its own goroutine. If it called runtime.Goexit on the SDK's, the activity would never report.
	var result engine.Result
	err := errors.New("the task has called runtime.Goexit")
	var task sync.WaitGroup
	task.Go(func() { result, err = local.Launch(ctx, link.request.Spec, link) })
	task.Wait()
	if result.Fault != nil && ctx.Err() != nil {
		// The worker is stopping or has lost contact, which must not count as a failure of the task.
		result.Fault = &engine.Fault{Text: "its worker has interrupted it: " + result.Fault.Text, Killed: true}
	}
	return result, err
}

// awaitRevocation returns when the lease is lost, the claim is revoked or ctx ends.
func awaitRevocation(ctx context.Context, l lease, c claim) {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if l.isLost() || c.isRevoked() {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// remoteLink is the engine.Link of an attempt on a worker. It reaches the engine through Temporal.
type remoteLink struct {
	liveness
	client  client.Client
	request attemptRequest
}

func (l *remoteLink) Fetch(ctx context.Context, f engine.Fetch) (engine.Batch, error) {
	l.Heartbeat(0)
	for _, ready := range l.request.Ready {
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

// ask sends a linkRequest to the engine, and waits for the reply.
func (l *remoteLink) ask(ctx context.Context, f *engine.Fetch) (engine.Batch, error) {
	attempt := &l.request
	reply, err := call[linkReply](ctx, caller{client: l.client, patience: attempt.Patience}, activitySpec{
		activity:  askActivity,
		queue:     attempt.Engine,
		id:        attempt.ID + "-" + rand.Text(),
		folder:    attempt.Spec.WorkDir,
		heartbeat: l.Heartbeat,
	}, linkRequest{Attempt: attempt.ID, Fetch: f})
	switch {
	case ctx.Err() != nil:
		return engine.Batch{}, ctx.Err()
	case errors.Is(err, ErrNoWorker) || errors.Is(err, errWorkerLost):
		return engine.Batch{}, fmt.Errorf("the engine has not answered for %v", attempt.Patience)
	case err != nil:
		return engine.Batch{}, fmt.Errorf("asking the engine: %w", err)
	case reply.Stopped:
		return engine.Batch{}, engine.ErrStopped
	}
	return reply.Batch, nil
}
