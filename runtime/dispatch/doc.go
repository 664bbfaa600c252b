// Package dispatch runs any number of generated machines, of any types, on one
// goroutine. It takes one step at a time, in the order in which the events were
// accepted. Hooks therefore need no locks, and an event is never handled in the
// middle of another.
//
//	d := dispatch.New()
//	ref := dispatch.Attach(d, order.New(hooks))
//	err := ref.Call(ctx, order.EventPay(4250, "visa"))
//	err = d.Close(ctx)
//
// # Sending events
//
// [Attach] gives a machine to a [Dispatcher] and returns a [Ref], through which all
// events reach it. Code outside the dispatcher uses [Ref.Post], which waits while the
// queue is full, or [Ref.Call], which also waits for the result. A hook must not wait,
// so it uses [Ref.Send], which ignores the queue's limit. Work that runs elsewhere
// reserves its result with a [Promise]; package commit builds jobs on those.
//
// An accepted event is always handled. If it fails and no caller is waiting for the
// result, the error handler gets a [Failure]. A panic in a hook is such a failure,
// and does not stop the dispatcher.
//
// # Time-outs
//
// A machine has no clock, so it asks the dispatcher to start and stop its time-outs.
// One that falls due joins the queue like any event. It is dropped if an event ahead of
// it stops it, and retried with a growing pause if its step fails. Tests can control
// time with a [ManualClock].
//
// # Jobs
//
// A machine starts no goroutine, so it asks the dispatcher to start the jobs that its states
// declare with `run`. Each goes to an [Executor], and its result comes back through a promise.
//
// # Stopping
//
// [Dispatcher.Drain] waits until the dispatcher is idle. [Ref.Detach] gives one machine
// back, and [Dispatcher.Close] gives all of them back and ends the goroutine. All three
// first let the accepted events and the outstanding promises finish. The last two cancel
// the `run` jobs. [Dispatcher.Settle] is Drain for programs with long-lived `run` jobs.
//
// # How it works
//
// A Dispatcher has five parts. Each owns its data, and has a file of the same name.
//
// The queue is the only part that senders touch. It keeps events in one buffer for each
// event type, so that they need not be boxed, and a list of entries that gives the order
// across the buffers. Control events, such as attaching a machine, are entries in the
// same list. The queue's capacity makes Post and Call wait, first come, first served.
//
// The runner is the dispatcher's goroutine. It takes everything that is queued as one
// batch, by swapping the buffers, and then runs the batch's steps without a lock. It
// sleeps when there is no batch. With the [Manual] option there is no goroutine, and
// [Dispatcher.Step] drives the runner. The simulator goes further, and keeps the queued
// steps and the timers itself (driver.go). The struct tags `sim:"-"` mark what it must not read.
//
// The schedule keeps the timers of all machines in one heap, under one alarm of the
// [Clock]. When the alarm rings, it moves the time-outs that are due to the queue.
//
// The watchdog checks a few times a second that the runner has moved on. It logs slow
// steps, and it wakes the goroutines that wait behind a stalled step, so that they can
// check for a deadlock.
//
// The reporter passes failures to the error handler, and steps to each [Monitor].
//
// The queue, the schedule and the watchdog each have a lock. The queue's is always taken
// last, and none is held while a hook, a monitor or the error handler runs. Attach does hold
// the queue's lock while it claims the machine, lists its time-outs and reads the clock.
package dispatch
