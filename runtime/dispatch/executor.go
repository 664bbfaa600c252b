package dispatch

import "context"

// Executor decides where and when the jobs that machines declare with `run` do their work.
// A *commit.Pool is one, and the simulator has another.
type Executor interface {
	// ExecuteJob is called during a step, and must not wait. Later, and off the dispatcher's
	// goroutine, the executor calls the job's Work at most once, and then its Deliver exactly once.
	// Close waits for that, so a job whose context has ended should not be kept waiting.
	ExecuteJob(job Job)
}

// Job is one `run` job, in one visit to its state.
type Job interface {
	// Name returns the stored names of the job's state and event, such as Dialing/Dialed.
	Name() string
	// Owner returns the machine that gets the result.
	Owner() Member
	// Context has the values of the step that started the job, and ends when the job is cancelled.
	Context() context.Context
	// Work calls the job's hook with ctx, which must derive from Context. The hook's panic reaches the caller.
	Work(ctx context.Context)
	// Deliver queues the result. failure is nil if Work has returned. Otherwise
	// it says why not, and becomes the error in the job's event.
	Deliver(failure error)
}

// goroutinePerJob is the default Executor.
type goroutinePerJob struct{}

func (goroutinePerJob) ExecuteJob(job Job) { go finishJob(job) }

// finishJob does a job's work and delivers it, even if the work panics or ends its goroutine.
func finishJob(job Job) {
	ctx := job.Context()
	if err := ctx.Err(); err != nil {
		job.Deliver(err)
		return
	}
	returned := false
	defer func() {
		if !returned {
			job.Deliver(Recovered(recover()))
		}
	}()
	job.Work(ctx)
	returned = true
	job.Deliver(nil)
}
