package temporal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"golang.org/x/sync/singleflight"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// ErrNoWorker is wrapped by the error for a task queue that no worker takes activities from.
var ErrNoWorker = errors.New("no worker polls the task queue")

// Launcher is an [engine.Launcher] that runs attempts on Temporal workers. Any number of runs can share one.
type Launcher struct {
	caller caller
	queue  string
	// name is unique to this Launcher. It is also the task queue on which linkWorker serves the requests of
	// attempts.
	name       string
	linkWorker worker.Worker
	// leasing makes the attempts of a run wait while its lease is being taken. It is keyed by folder, so other
	// runs do not wait.
	leasing singleflight.Group
	// launched numbers the activities.
	launched atomic.Int64
	// outageDeadline is set while attempts are failing to reach a worker. It is maxOutage after the first such
	// attempt.
	outageDeadline atomic.Pointer[time.Time]
	maxOutage      time.Duration
	// links maps the activity ID of each running attempt to its engine.Link.
	links sync.Map
}

// NewLauncher returns a Launcher for a task queue, which must have a worker. An attempt is abandoned if its worker
// or the server is silent for as long as patience, or if no worker starts it in that time. A patience of 0 means
// 30 seconds.
func NewLauncher(ctx context.Context, c client.Client, queue string, patience time.Duration) (*Launcher, error) {
	patience = cmp.Or(patience, 30*time.Second)
	if patience < MinPatience {
		return nil, fmt.Errorf("temporal: the patience must be at least %v, not %v", MinPatience, patience)
	}
	if err := awaitWorker(ctx, c, queue); err != nil {
		return nil, fmt.Errorf("temporal: %w", err)
	}
	l := &Launcher{
		caller:    caller{client: c, patience: patience},
		queue:     queue,
		name:      "fsmgen-" + rand.Text(),
		maxOutage: 10 * patience,
	}
	l.linkWorker = newActivityWorker(c, l.name)
	l.linkWorker.RegisterActivityWithOptions(l.serveLink, activity.RegisterOptions{Name: askActivity})
	if err := l.linkWorker.Start(); err != nil {
		return nil, fmt.Errorf("temporal: %w", err)
	}
	return l, nil
}

// awaitWorker checks that a worker polls the queue. It waits about five seconds for one that was started together
// with the engine.
func awaitWorker(ctx context.Context, c client.Client, queue string) error {
	for range 50 {
		described, err := c.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
		if err != nil || len(described.GetPollers()) > 0 {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Errorf("%w %q", ErrNoWorker, queue)
}

// Close stops serving the requests of attempts. Call it after all runs that use the Launcher have ended.
func (l *Launcher) Close() { l.linkWorker.Stop() }

// Launch implements [engine.Launcher]. It runs one attempt on a worker, and waits for its result.
func (l *Launcher) Launch(ctx context.Context, spec engine.Spec, link engine.Link) (engine.Result, error) {
	// JSON would silently change bytes that are not UTF-8.
	if paths := fmt.Sprint(spec.WorkDir, spec.Places); !utf8.ValidString(paths) {
		text := fmt.Sprintf("a path that is not UTF-8 cannot be sent to a worker: %q", paths)
		return engine.Result{Fault: &engine.Fault{Text: text, Fatal: true}}, nil
	}
	request := attemptRequest{Spec: spec, Engine: l.name, Patience: l.caller.patience}
	_, err, _ := l.leasing.Do(spec.WorkDir, func() (any, error) { return nil, request.lease().take() })
	if err != nil {
		return engine.Result{}, err
	}
	if err := request.addReadyInput(ctx, link); err != nil {
		return engine.Result{}, err
	}
	request.ID = fmt.Sprintf("%s-%d", l.name, l.launched.Add(1))
	l.links.Store(request.ID, link)
	defer l.links.Delete(request.ID)

	// When ctx ends, stop the attempt through the shared folder too, in case Temporal is unreachable.
	claim := request.claim()
	var revoked atomic.Bool
	stopRevoking := context.AfterFunc(ctx, func() {
		wasHeld := claim.revoke()
		revoked.Store(wasHeld)
	})
	defer stopRevoking()

	began := time.Now()
	result, err := call[engine.Result](ctx, l.caller, activitySpec{
		activity:  attemptActivity,
		queue:     l.queue,
		id:        request.ID,
		summary:   fmt.Sprintf("%.60s: %.60s, task %d, attempt %d", spec.DAG, spec.Vertex, spec.Attempt.Task.Index, spec.Attempt.Number),
		folder:    spec.WorkDir,
		heartbeat: link.Heartbeat,
	}, request)
	_, isWorkerError := errors.AsType[*sdk.ApplicationError](err)
	if err == nil || isWorkerError {
		l.outageDeadline.Store(nil) // A worker has replied, so any outage is over.
		return result, err
	}

	// Temporal cannot say whether the attempt is running. Creating its claim makes sure that it never starts.
	// If that fails, a worker holds the claim, and removing it stops the attempt.
	createErr := claim.create()
	hasStarted := createErr != nil
	if hasStarted {
		claim.revoke()
	}
	if hasStarted || revoked.Load() {
		time.Sleep(stopGracePeriod)
		return result, err
	}
	return l.noWorkerResult(spec, began, err)
}

// noWorkerResult gives the result of an attempt that never started. If it waited in vain for a worker, it is
// reported as killed, so that the task is retried without a failure being counted. That lasts for maxOutage.
func (l *Launcher) noWorkerResult(spec engine.Spec, began time.Time, err error) (engine.Result, error) {
	newDeadline := time.Now().Add(l.maxOutage)
	l.outageDeadline.CompareAndSwap(nil, &newDeadline)
	deadline := l.outageDeadline.Load() // It is nil if another attempt has just ended the outage.
	failedEarly := time.Since(began) < l.caller.patience
	if failedEarly || deadline != nil && time.Now().After(*deadline) {
		return engine.Result{}, err
	}
	slog.Warn("temporal: an attempt has reached no worker, and is tried again", "vertex", spec.Vertex, "task", spec.Attempt.Task.Index, "error", err)
	return engine.Result{Fault: &engine.Fault{Text: err.Error(), Killed: true}}, nil
}

// serveLink is the activity through which a remote attempt calls its engine.Link.
func (l *Launcher) serveLink(ctx context.Context, env envelope) (envelope, error) {
	return serve(ctx, env, &liveness{}, func(ctx context.Context, request linkRequest) (linkReply, error) {
		stored, _ := l.links.Load(request.Attempt)
		link, isRunning := stored.(engine.Link)
		var batch engine.Batch
		var err error
		switch {
		case !isRunning:
			err = engine.ErrStopped
		case request.Fetch != nil:
			batch, err = link.Fetch(ctx, *request.Fetch)
		default:
			err = link.AwaitCommit(ctx)
		}
		if errors.Is(err, engine.ErrStopped) {
			return linkReply{Stopped: true}, nil
		}
		return linkReply{Batch: batch.Trimmed()}, err
	})
}
