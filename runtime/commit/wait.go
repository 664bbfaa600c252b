package commit

import "context"

// Wait is how a job waits for another job or for a hook: until ready is closed, or
// else until ctx ends, and then it returns the context's error. From its first wait on,
// the job holds no worker, so it cannot keep what it waits for from running. The
// simulator goes on with other things meanwhile. Outside a job, Wait only waits.
func Wait(ctx context.Context, ready <-chan struct{}) error {
	isReady := func() bool {
		select {
		case <-ready:
			return true
		default:
			return false
		}
	}
	if job, ok := ctx.Value(jobKey{}).(*Job); ok && !job.executor.Pause(job, func() bool { return isReady() || ctx.Err() != nil }) {
		return context.Canceled
	}
	select {
	case <-ready:
	case <-ctx.Done():
	}
	if isReady() {
		return nil
	}
	return ctx.Err()
}

type jobKey struct{}

// jobContext lets Wait find its job. It is part of the Job, to save an allocation.
type jobContext struct {
	context.Context
	job *Job
}

func (c *jobContext) Value(key any) any {
	if key == (jobKey{}) {
		return c.job
	}
	return c.Context.Value(key)
}
