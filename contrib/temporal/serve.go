package temporal

import (
	"context"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
)

func newActivityWorker(c client.Client, queue string) worker.Worker {
	return worker.New(c, queue, worker.Options{
		DisableWorkflowWorker: true,
		// The SDK would hold heartbeats back for most of their time-out, and cancellation with them.
		MaxHeartbeatThrottleInterval: pulse / 2,
		// The engine's slots are the limit. With one here, attempts that wait for input could keep out those that make it.
		MaxConcurrentActivityExecutionSize: 1 << 20,
		WorkerStopTimeout:                  10 * pulse,
	})
}

// signs gathers a task's signs of life between two heartbeats.
type signs struct {
	alive   atomic.Bool
	percent atomic.Int32
}

// Heartbeat implements engine.Link.
func (s *signs) Heartbeat(progress float32) {
	if !s.alive.Load() {
		s.alive.Store(true)
	}
	if progress*100 >= float32(s.percent.Load()+1) {
		s.percent.Store(int32(min(progress, 1) * 100))
	}
}

// serve is the body of an activity that call has started. work's context also ends when the worker is stopped.
func serve[Request, Reply any](ctx context.Context, p parcel, s *signs, work func(context.Context, Request) (Reply, error)) (parcel, error) {
	request, err := unpack[Request](p)
	if err != nil {
		return parcel{}, err
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan struct{})
	defer close(done)
	go s.beatUntil(ctx, done, stop)
	reply, err := work(working, request)
	if err != nil {
		return parcel{}, err
	}
	return pack(p.Folder, reply)
}

// beatUntil goes on after a cancellation, so that work which is slow to stop is not taken for lost.
func (s *signs) beatUntil(ctx context.Context, done <-chan struct{}, stopWork func()) {
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	for sent, stopping := (beat{}), activity.GetWorkerStopChannel(ctx); ; {
		select {
		case <-done:
			return
		case <-stopping:
			stopping = nil
			stopWork()
		case <-ticker.C:
			if sent.Progress = float32(s.percent.Load()) / 100; s.alive.Swap(false) {
				sent.Signs++
			}
			activity.RecordHeartbeat(context.WithoutCancel(ctx), sent)
		}
	}
}
