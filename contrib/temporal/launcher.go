// Package temporal runs the attempts of a DAG on Temporal workers, each as one standalone
// activity that Temporal never retries. The engine stays in charge of all else.
//
//	launcher, err := temporal.NewLauncher(ctx, c, "words", 0)  // where the engine runs
//	err = g.Run(ctx, engine.WithLauncher(launcher), engine.WithTempDir(shared))
//
//	err = temporal.NewWorker(c, "words", g).Run(worker.InterruptCh())  // on each host
//
// See docs/temporal.md.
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

// ErrNoWorker is wrapped by the error of a queue that nothing takes work from.
var ErrNoWorker = errors.New("no worker polls the task queue")

// Launcher is an engine.Launcher. Any number of runs can share one.
type Launcher struct {
	caller caller
	queue  string
	// name is unique. It is also that of the queue on which answerer hears from attempts.
	name     string
	answerer worker.Worker
	// leasing makes the attempts of one run, and of no other, wait while its lease changes hands.
	leasing  singleflight.Group
	launched atomic.Int64
	// excusedUntil is set while attempts fail to reach a worker, and endurance is for how long that is free.
	excusedUntil atomic.Pointer[time.Time]
	endurance    time.Duration
	// links holds an engine.Link for the activity ID of each attempt under way.
	links sync.Map
}

// NewLauncher returns one for a task queue that has a worker. An attempt is given up if a worker or
// the server is silent for as long as patience, or if no worker takes it up. With 0, that is 30 seconds.
func NewLauncher(ctx context.Context, c client.Client, queue string, patience time.Duration) (*Launcher, error) {
	if patience = cmp.Or(patience, 30*time.Second); patience < MinPatience {
		return nil, fmt.Errorf("temporal: the patience must be at least %v, not %v", MinPatience, patience)
	}
	if err := awaitWorker(ctx, c, queue); err != nil {
		return nil, fmt.Errorf("temporal: %w", err)
	}
	l := &Launcher{caller: caller{c, patience}, queue: queue, endurance: 10 * patience, name: "fsmgen-" + rand.Text()}
	l.answerer = newActivityWorker(c, l.name)
	l.answerer.RegisterActivityWithOptions(l.answer, activity.RegisterOptions{Name: askActivity})
	if err := l.answerer.Start(); err != nil {
		return nil, fmt.Errorf("temporal: %w", err)
	}
	return l, nil
}

// awaitWorker allows for workers that were started at the same time as the engine.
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

// Close is for when its runs have ended.
func (l *Launcher) Close() { l.answerer.Stop() }

// Launch implements engine.Launcher.
func (l *Launcher) Launch(ctx context.Context, spec engine.Spec, link engine.Link) (engine.Result, error) {
	o := order{Spec: spec, Engine: l.name, Patience: l.caller.patience}
	if paths := fmt.Sprint(spec.WorkDir, spec.Places); !utf8.ValidString(paths) {
		return engine.Result{Fault: &engine.Fault{Text: fmt.Sprintf("a path that is not UTF-8 cannot be sent to a worker: %q", paths), Fatal: true}}, nil
	}
	_, err, _ := l.leasing.Do(spec.WorkDir, func() (any, error) { return nil, o.lease().take() })
	if err == nil {
		err = o.addReadyInput(ctx, link)
	}
	if err != nil {
		return engine.Result{}, err
	}
	o.ID = fmt.Sprintf("%s-%d", l.name, l.launched.Add(1))
	l.links.Store(o.ID, link)
	defer l.links.Delete(o.ID)
	began, claim := time.Now(), o.claim()
	var revoked atomic.Bool
	defer context.AfterFunc(ctx, func() { revoked.Store(claim.revoke()) })()
	result, err := call[engine.Result](ctx, l.caller, errand{
		activity: attemptActivity, queue: l.queue, id: o.ID, folder: spec.WorkDir, heartbeat: link.Heartbeat,
		summary: fmt.Sprintf("%.60s: %.60s, task %d, attempt %d", spec.DAG, spec.Vertex, spec.Attempt.Task.Index, spec.Attempt.Number),
	}, o)
	if _, wasAnswered := errors.AsType[*sdk.ApplicationError](err); err == nil || wasAnswered {
		l.excusedUntil.Store(nil)
		return result, err
	}
	// Temporal cannot say that the attempt has ended, so it is stopped through the folder.
	wasClaimed := claim.make() != nil
	if wasClaimed {
		claim.revoke()
	}
	if wasClaimed || revoked.Load() {
		time.Sleep(notice)
		return result, err
	}
	return l.excuse(spec, began, err)
}

// excuse spares the task a failure if its attempt has waited in vain for a worker, unless that has gone on for too long.
func (l *Launcher) excuse(spec engine.Spec, began time.Time, err error) (engine.Result, error) {
	until := time.Now().Add(l.endurance)
	l.excusedUntil.CompareAndSwap(nil, &until)
	if limit := l.excusedUntil.Load(); time.Since(began) < l.caller.patience || limit != nil && time.Now().After(*limit) {
		return engine.Result{}, err
	}
	slog.Warn("temporal: an attempt has reached no worker, and is tried again", "vertex", spec.Vertex, "task", spec.Attempt.Task.Index, "error", err)
	return engine.Result{Fault: &engine.Fault{Text: err.Error(), Killed: true}}, nil
}

// answer is the activity by which an attempt reaches its Link.
func (l *Launcher) answer(ctx context.Context, p parcel) (parcel, error) {
	return serve(ctx, p, &signs{}, func(ctx context.Context, q question) (a answer, err error) {
		stored, _ := l.links.Load(q.Attempt)
		switch link, isUnderWay := stored.(engine.Link); {
		case !isUnderWay:
			err = engine.ErrStopped
		case q.Fetch != nil:
			a.Batch, err = link.Fetch(ctx, *q.Fetch)
		default:
			err = link.AwaitCommit(ctx)
		}
		if errors.Is(err, engine.ErrStopped) {
			return answer{Stopped: true}, nil
		}
		return answer{Batch: a.Batch.Trimmed()}, err
	})
}
