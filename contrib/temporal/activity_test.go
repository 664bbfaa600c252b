package temporal

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"

	"github.com/fsmgen/fsmgen/contrib/temporal/internal/devserver"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

// replyLoser loses the reply to the first start of one type of activity, and lets that activity end before the retry.
type replyLoser struct {
	interceptor.ClientInterceptorBase
	interceptor.ClientOutboundInterceptorBase
	activity string
	lost     atomic.Bool
}

func (r *replyLoser) InterceptClient(next interceptor.ClientOutboundInterceptor) interceptor.ClientOutboundInterceptor {
	r.Next = next
	return r
}

func (r *replyLoser) ExecuteActivity(ctx context.Context, in *interceptor.ClientExecuteActivityInput) (client.ActivityHandle, error) {
	handle, err := r.Next.ExecuteActivity(ctx, in)
	if err != nil || in.ActivityType != r.activity {
		return handle, err
	}
	isFirst := r.lost.CompareAndSwap(false, true)
	if !isFirst {
		return handle, nil
	}
	if err := handle.Get(ctx, nil); err != nil {
		return nil, err
	}
	return nil, serviceerror.NewUnavailable("the reply was lost")
}

func TestAnActivityThatEndsBeforeItsStartIsRepeatedGivesItsResult(t *testing.T) {
	server := devserver.Start(t)
	for _, activity := range []string{attemptActivity, askActivity} {
		t.Run(activity, func(t *testing.T) {
			loser := &replyLoser{activity: activity}
			lossy, err := client.NewClientFromExisting(server.Client(), client.Options{Interceptors: []interceptor.ClientInterceptor{loser}})
			require.NoError(t, err)
			t.Cleanup(lossy.Close)

			var calls atomic.Int32
			c := cluster{t, lossy, engine.NewDAG("test")}
			c.g.Vertex("v", 1, func(ctx context.Context, task *engine.Task) error {
				calls.Add(1)
				return task.AwaitCommit(ctx)
			}, engine.MaxFailures(1))
			c.addWorker()
			require.NoError(t, c.start().Wait())
			assert.True(t, loser.lost.Load())
			assert.EqualValues(t, 1, calls.Load())
		})
	}
}
