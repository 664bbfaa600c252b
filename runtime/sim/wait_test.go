package sim_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/commit"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

func (p *probe) submitWork(executor commit.Executor, work func(context.Context) error) *commit.Job {
	job, _ := commit.Submit(context.Background(), executor, p.Ref, func(ctx context.Context) (int, error) { return 0, work(ctx) }, fsm.ProbeEventResult)
	return job
}

func TestJobThatWaitsLetsOthersRunAndCanBeCancelledMidway(t *testing.T) {
	endings := map[error]bool{}
	sim.Run(t, func(w *sim.World) {
		p, pool, ready := newProbe(w), w.ReliablePool(1), make(chan struct{})
		waiter := p.submitWork(pool, func(ctx context.Context) error {
			err := commit.Wait(ctx, ready)
			endings[err] = true
			return err
		})
		p.submitWork(pool, func(context.Context) error { close(ready); return nil })
		w.Sender("the user", sim.Do("cancels", waiter.Cancel))
	})
	assert.Equal(t, map[error]bool{nil: true, context.Canceled: true}, endings)
}

func TestJobThatWaitsForEverIsReportedAndStopped(t *testing.T) {
	live := 0
	f := failure(t, func(w *sim.World) {
		newProbe(w).submitWork(w.ReliablePool(1), func(ctx context.Context) error {
			live++
			defer func() { live-- }()
			return errors.Join(commit.Wait(ctx, nil), commit.Wait(context.WithoutCancel(ctx), nil))
		})
		w.Sender("the user", sim.Do("looks on", func() {}))
	})
	assert.Equal(t, sim.NeverRests, f.Kind)
	assert.Equal(t, []string{"job 1 of Probe#1 works, and then waits", "the user looks on"}, f.Trace)
	assert.Zero(t, live)
}
