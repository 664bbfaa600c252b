package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"
)

const (
	// pulse is how often an activity sends a heartbeat, whose reply is the only way that a cancellation reaches it.
	pulse = time.Second
	// MinPatience is the least that NewLauncher takes.
	MinPatience = 3 * pulse
	// notice is how long an attempt gets to see, in the shared folder, that it must stop.
	notice = 2 * pulse
	// Temporal asks for some limit. The engine's own apply.
	unlimited = 10 * 365 * 24 * time.Hour
)

type caller struct {
	client   client.Client
	patience time.Duration
}

// errand is one activity to run.
type errand struct {
	activity, queue, id, summary string
	// folder takes messages that are too large for Temporal.
	folder    string
	heartbeat func(progress float32)
}

// call runs an activity once. When ctx ends it asks the activity to stop, and still waits for it.
func call[Reply, Request any](ctx context.Context, c caller, e errand, request Request) (reply Reply, err error) {
	p, err := pack(e.folder, request)
	if err != nil || ctx.Err() != nil {
		return reply, errors.Join(err, ctx.Err())
	}
	// If ctx cut the start short, the activity could run unseen.
	lasting, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	silence := time.AfterFunc(c.patience, func() { giveUp(fmt.Errorf("the Temporal server has not answered for %v", c.patience)) })
	defer silence.Stop()
	var handle client.ActivityHandle
	err = persist(lasting, func() (err error) {
		handle, err = c.start(lasting, e, p)
		return err
	})
	var returned parcel
	if err == nil {
		go watch(lasting, handle, ctx.Done(), e.heartbeat, func() { silence.Reset(c.patience) })
		err = persist(lasting, func() error { return handle.Get(lasting, &returned) })
	}
	if err != nil {
		return reply, c.explain(cmp.Or(context.Cause(lasting), err), e)
	}
	return unpack[Reply](returned)
}

// start returns the activity's handle, and can be repeated. The server refuses to start one that has ended.
// Since IDs are never shared, that means that an earlier start got through, and only its reply was lost.
func (c caller) start(ctx context.Context, e errand, p parcel) (client.ActivityHandle, error) {
	handle, err := c.client.ExecuteActivity(ctx, c.options(e), e.activity, p)
	earlier, hasEnded := errors.AsType[*serviceerror.ActivityExecutionAlreadyStarted](err)
	if hasEnded {
		return c.client.GetActivityHandle(client.GetActivityHandleOptions{ActivityID: e.id, RunID: earlier.RunId}), nil
	}
	return handle, err
}

// options let a start be repeated without making a second activity.
func (c caller) options(e errand) client.StartActivityOptions {
	return client.StartActivityOptions{
		ID: e.id, TaskQueue: e.queue, Summary: e.summary, RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: 1},
		ScheduleToStartTimeout: c.patience, HeartbeatTimeout: c.patience, StartToCloseTimeout: unlimited,
		ActivityIDConflictPolicy: enums.ACTIVITY_ID_CONFLICT_POLICY_USE_EXISTING, ActivityIDReusePolicy: enums.ACTIVITY_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}
}

// persist repeats a request while the server is out of reach.
func persist(ctx context.Context, request func() error) error {
	for {
		err := request()
		passing := errors.Is(err, context.DeadlineExceeded)
		if refusal, ok := errors.AsType[serviceerror.ServiceError](err); ok {
			passing = slices.Contains([]codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.Canceled, codes.ResourceExhausted}, refusal.Status().Code())
		}
		if !passing || ctx.Err() != nil {
			return err
		}
		time.Sleep(pulse)
	}
}

// watch passes signs of life on, and a request to stop back, until ctx ends. An activity shorter than a pulse costs it no call.
func watch(ctx context.Context, handle client.ActivityHandle, stop <-chan struct{}, heartbeat func(float32), heard func()) {
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	for last, mustCancel := (beat{}), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-stop:
			stop, mustCancel = nil, true
		case <-ticker.C:
		}
		if mustCancel {
			mustCancel = handle.Cancel(ctx, client.CancelActivityOptions{Reason: "the engine has stopped it"}) != nil
		}
		described, err := handle.Describe(ctx, client.DescribeActivityOptions{IncludeHeartbeatDetails: true})
		if err != nil {
			continue
		}
		heard()
		var now beat
		// A wait for a worker is not the task's silence.
		if described.RunState == enums.PENDING_ACTIVITY_STATE_SCHEDULED || described.GetHeartbeatDetails(&now) == nil && now != last {
			heartbeat(now.Progress)
			last = now
		}
	}
}

var errLost = errors.New("its worker was lost")

func (c caller) explain(err error, e errand) error {
	timeout, timedOut := errors.AsType[*sdk.TimeoutError](err)
	switch {
	case timedOut && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START:
		return fmt.Errorf("%w %q: none has taken it up in %v", ErrNoWorker, e.queue, c.patience)
	case timedOut:
		return fmt.Errorf("%w, with no heartbeat for %v", errLost, c.patience)
	}
	return err
}
