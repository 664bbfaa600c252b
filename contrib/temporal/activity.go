package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc/codes"
)

const (
	// heartbeatInterval is how often an activity sends a heartbeat. Temporal delivers a cancellation only in the
	// reply to one.
	heartbeatInterval = time.Second
	// MinPatience is the smallest patience that NewLauncher accepts.
	MinPatience = 3 * heartbeatInterval
	// stopGracePeriod is how long an attempt is given to see, in the shared folder, that it must stop.
	stopGracePeriod = 2 * heartbeatInterval
	// unlimited is the time-out of an activity. Temporal requires one, but the engine enforces its own limits.
	unlimited = 10 * 365 * 24 * time.Hour
)

// caller starts activities and waits for them. patience is how long the server or a worker may be silent.
type caller struct {
	client   client.Client
	patience time.Duration
}

// activitySpec describes one activity to run.
type activitySpec struct {
	activity, queue, id, summary string
	// folder is the shared folder, for messages that are too large for Temporal.
	folder string
	// heartbeat is called while the activity shows signs of life.
	heartbeat func(progress float32)
}

// call runs an activity once, and returns its reply. When ctx ends, it asks the activity to stop and keeps waiting
// for it.
func call[Reply, Request any](ctx context.Context, c caller, spec activitySpec, request Request) (reply Reply, err error) {
	env, err := pack(spec.folder, request)
	if err != nil || ctx.Err() != nil {
		return reply, errors.Join(err, ctx.Err())
	}
	// The requests use a context that ends only when the server has been silent for too long. If ctx could
	// interrupt the start, the activity might run with nothing watching it.
	detached, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	watchdog := time.AfterFunc(c.patience, func() { abort(fmt.Errorf("the Temporal server has not answered for %v", c.patience)) })
	defer watchdog.Stop()
	var handle client.ActivityHandle
	err = retryWhileUnavailable(detached, func() (err error) {
		handle, err = c.start(detached, spec, env)
		return err
	})
	var returned envelope
	if err == nil {
		go watch(detached, handle, ctx.Done(), spec.heartbeat, func() { watchdog.Reset(c.patience) })
		err = retryWhileUnavailable(detached, func() error { return handle.Get(detached, &returned) })
	}
	if err != nil {
		return reply, c.explain(cmp.Or(context.Cause(detached), err), spec)
	}
	return unpack[Reply](returned)
}

// start starts the activity and returns its handle. It is safe to repeat. If the server says that the activity has
// already ended, an earlier start must have succeeded and lost its reply, because IDs are unique.
func (c caller) start(ctx context.Context, spec activitySpec, env envelope) (client.ActivityHandle, error) {
	handle, err := c.client.ExecuteActivity(ctx, c.options(spec), spec.activity, env)
	earlier, hasEnded := errors.AsType[*serviceerror.ActivityExecutionAlreadyStarted](err)
	if hasEnded {
		return c.client.GetActivityHandle(client.GetActivityHandleOptions{ActivityID: spec.id, RunID: earlier.RunId}), nil
	}
	return handle, err
}

// options returns the options that make starting an activity idempotent, and that turn Temporal's retries off.
func (c caller) options(spec activitySpec) client.StartActivityOptions {
	return client.StartActivityOptions{
		ID:                       spec.id,
		TaskQueue:                spec.queue,
		Summary:                  spec.summary,
		RetryPolicy:              &sdk.RetryPolicy{MaximumAttempts: 1},
		ScheduleToStartTimeout:   c.patience,
		HeartbeatTimeout:         c.patience,
		StartToCloseTimeout:      unlimited,
		ActivityIDConflictPolicy: enums.ACTIVITY_ID_CONFLICT_POLICY_USE_EXISTING,
		ActivityIDReusePolicy:    enums.ACTIVITY_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}
}

// retryWhileUnavailable repeats a request until it succeeds, fails for a reason other than an unreachable or busy
// server, or ctx ends.
func retryWhileUnavailable(ctx context.Context, request func() error) error {
	for {
		err := request()
		transient := errors.Is(err, context.DeadlineExceeded)
		if serviceErr, ok := errors.AsType[serviceerror.ServiceError](err); ok {
			transient = slices.Contains([]codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.Canceled, codes.ResourceExhausted}, serviceErr.Status().Code())
		}
		if !transient || ctx.Err() != nil {
			return err
		}
		time.Sleep(heartbeatInterval)
	}
}

// watch polls a running activity until ctx ends. It passes the activity's heartbeats on, and cancels the activity
// once stop is closed. It calls serverAnswered after each successful poll. An activity that ends within
// heartbeatInterval is never polled.
func watch(ctx context.Context, handle client.ActivityHandle, stop <-chan struct{}, heartbeat func(float32), serverAnswered func()) {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	var last heartbeatDetails
	mustCancel := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-stop:
			stop = nil
			mustCancel = true
		case <-ticker.C:
		}
		if mustCancel {
			err := handle.Cancel(ctx, client.CancelActivityOptions{Reason: "the engine has stopped it"})
			mustCancel = err != nil // Try again at the next tick.
		}
		described, err := handle.Describe(ctx, client.DescribeActivityOptions{IncludeHeartbeatDetails: true})
		if err != nil {
			continue
		}
		serverAnswered()
		// While the activity waits for a worker, send heartbeats for it, so that the engine does not think it has hung.
		var details heartbeatDetails
		isAlive := described.RunState == enums.PENDING_ACTIVITY_STATE_SCHEDULED
		if !isAlive {
			err := described.GetHeartbeatDetails(&details)
			isAlive = err == nil && details != last
		}
		if isAlive {
			heartbeat(details.Progress)
			last = details
		}
	}
}

var errWorkerLost = errors.New("its worker was lost")

// explain replaces Temporal's time-out errors with errors that say what went wrong.
func (c caller) explain(err error, spec activitySpec) error {
	timeout, timedOut := errors.AsType[*sdk.TimeoutError](err)
	switch {
	case timedOut && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START:
		return fmt.Errorf("%w %q: none has taken it up in %v", ErrNoWorker, spec.queue, c.patience)
	case timedOut:
		return fmt.Errorf("%w, with no heartbeat for %v", errWorkerLost, c.patience)
	}
	return err
}

// newActivityWorker returns a worker that runs only activities.
func newActivityWorker(c client.Client, queue string) worker.Worker {
	return worker.New(c, queue, worker.Options{
		DisableWorkflowWorker: true,
		// By default the SDK delays heartbeats for most of their time-out, which would also delay cancellation.
		MaxHeartbeatThrottleInterval: heartbeatInterval / 2,
		// The engine's slots limit concurrency. With a limit here, attempts that wait for input could block those that produce it.
		MaxConcurrentActivityExecutionSize: 1 << 20,
		WorkerStopTimeout:                  10 * heartbeatInterval,
	})
}

// liveness collects a task's signs of life between two heartbeats.
type liveness struct {
	alive   atomic.Bool
	percent atomic.Int32
}

// Heartbeat implements engine.Link.
func (s *liveness) Heartbeat(progress float32) {
	// A task may call this for every record, so write only when something has changed.
	if !s.alive.Load() {
		s.alive.Store(true)
	}
	if progress*100 >= float32(s.percent.Load()+1) {
		s.percent.Store(int32(min(progress, 1) * 100))
	}
}

// serve is the other end of call. It unpacks the request, runs work while sending heartbeats, and packs the reply.
// The context of work also ends when the worker is stopped.
func serve[Request, Reply any](ctx context.Context, env envelope, s *liveness, work func(context.Context, Request) (Reply, error)) (envelope, error) {
	request, err := unpack[Request](env)
	if err != nil {
		return envelope{}, err
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan struct{})
	defer close(done)
	go s.sendHeartbeats(ctx, done, stop)
	reply, err := work(working, request)
	if err != nil {
		return envelope{}, err
	}
	return pack(env.Folder, reply)
}

// sendHeartbeats sends heartbeats until done is closed. It continues after a cancellation, so that work which is
// slow to stop is not mistaken for a lost worker.
func (s *liveness) sendHeartbeats(ctx context.Context, done <-chan struct{}, stopWork func()) {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	var sent heartbeatDetails
	stopping := activity.GetWorkerStopChannel(ctx)
	for {
		select {
		case <-done:
			return
		case <-stopping:
			stopping = nil
			stopWork()
		case <-ticker.C:
			sent.Progress = float32(s.percent.Load()) / 100
			wasAlive := s.alive.Swap(false)
			if wasAlive {
				sent.Signs++
			}
			activity.RecordHeartbeat(context.WithoutCancel(ctx), sent)
		}
	}
}
