package commit

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Adopt returns a Job that stands for one that a machine has declared with `run`.
// It lets an [Executor] be a [dispatch.Executor] too, as [Pool.ExecuteJob] shows.
func Adopt(executor Executor, job dispatch.Job) *Job {
	adopted := &Job{executor: executor, item: adoptedWork{job}}
	adopted.ctx.parent = job.Context()
	adopted.ctx.job = adopted
	return adopted
}

// adoptedWork is the workItem of a `run` job.
type adoptedWork struct{ job dispatch.Job }

func (a adoptedWork) owner() dispatch.Member { return a.job.Owner() }

// do returns nil, since any error of the job's hook is already in its event.
func (a adoptedWork) do(ctx context.Context) error {
	a.job.Work(ctx)
	return nil
}

func (a adoptedWork) deliver(err error) { a.job.Deliver(err) }
