// Package commit runs slow work off the dispatcher, and brings each result back
// as an event. On top of that, it sets up, commits and aborts outputs.
//
//	pool := commit.NewPool(8)
//	job, err := commit.Submit(ctx, pool, ref, fetchQuote, order.EventQuoted)
//
// # Jobs
//
// A slow hook holds up every machine on its dispatcher. A hook therefore hands slow work
// to [Submit], which returns a [Job] at once. The machine later gets exactly one event
// with the result, whether the work returns, panics or is cancelled.
//
// Submit first reserves that event with a [dispatch.Promise], which makes the dispatcher's
// Drain, Close and Detach wait for it. It then passes the job to an [Executor]. In its own
// time, the executor runs the job and delivers it, and delivery keeps the promise.
//
// A [Pool] is the usual executor. It runs a bounded number of jobs at once, in order. A job
// that needs an answer from a hook or another job calls [Wait], which gives up its place in
// the pool. Package sim has another executor, which tries different orders and failures.
//
// The dispatcher itself runs the jobs that machines declare with `run`. To have those
// share a Pool, pass it to [dispatch.WithExecutor].
//
// # Outputs
//
// A [Committer] publishes one output, all of it or none. An [Output] runs a committer's
// operations as jobs, one at a time, so that an abort never overlaps a commit.
//
// [Directory] is a committer for a folder. The program writes into a hidden staging folder
// beside the target. Commit flushes that to the disk, and renames it to the target. A lock
// file shows that the staging folder is in use, so that a later process can recognise and
// remove the folders of one that has died.
package commit
