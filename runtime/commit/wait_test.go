package commit_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

func TestJobThatWaitsFreesItsWorkerOnce(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		first, second, hold := make(chan struct{}), make(chan struct{}), make(chan struct{})
		r.submit(t.Context(), func(ctx context.Context) (int, error) {
			require.NoError(t, commit.Wait(ctx, first))
			return 1, commit.Wait(ctx, second)
		})
		r.submit(t.Context(), func(context.Context) (int, error) {
			close(first)
			close(second)
			<-hold
			return 2, nil
		})
		r.submit(t.Context(), func(context.Context) (int, error) { return 3, nil })
		synctest.Wait()
		assert.Equal(t, []int{1}, r.Notes, "the second job has the only worker")
		close(hold)
		require.NoError(t, r.d.Drain(t.Context()))
		assert.Equal(t, []int{1, 2, 3}, r.Notes)
	})
}

func TestCancelEndsAWait(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		job := r.submit(t.Context(), func(ctx context.Context) (int, error) { return 1, commit.Wait(ctx, nil) })
		synctest.Wait()
		job.Cancel()
		require.NoError(t, r.d.Drain(t.Context()))
		assert.Equal(t, []error{context.Canceled}, r.Errors)
	})
}
