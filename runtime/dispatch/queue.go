package dispatch

import (
	"context"
	"sync"
)

// queue is the first-in, first-out order of everything that the runner does. Senders
// append to it, and the runner takes all of it at once, so under load the runner
// needs the lock only once for many events.
type queue struct {
	// mu guards the queue, and also the fields of each member that say so.
	mu sync.Mutex
	// accepted counts the steps that have ever been queued.
	accepted uint64
	// tail identifies the buffer of the last entry, if more events may join that entry.
	tail *bufferID
	// pending is the work that the runner has yet to take.
	pending batch
	phase   phase
	// asleep is set while the runner has no batch and has not been woken.
	asleep bool
	// promises counts the promises that have not been settled.
	promises int
	capacity capacity
	// liveJobs is the sum of the members' liveJobs. Each of those is also among the promises.
	liveJobs int

	// taken is the batch that the runner is working on, and takenAt is the number of steps before it.
	taken   batch
	takenAt uint64
	// buffers has one eventBuffer for each type of event.
	buffers []buffer
	// attachments counts the calls of Attach. It numbers the machines that have no name.
	attachments uint64
	progress    *progress

	// wake gets a value when work arrives for a sleeping runner.
	wake chan struct{}
	// idle has a channel for each level, which is closed when the queue reaches it. It is nil while nobody waits for that.
	idle [idleLevels]chan struct{}
	// stopped is closed when the runner has ended.
	stopped chan struct{}
}

// phase is how far the dispatcher has got with closing.
type phase uint8

const (
	// open accepts all events.
	open phase = iota
	// closing refuses Post and Call, and accepts what hooks and jobs send.
	closing
	// closed refuses all events. The runner detaches the remaining machines and ends.
	closed
)

// idleLevel is how little must be going on for a wait to end.
type idleLevel uint8

const (
	// settled means that nothing is queued or running, and that only live jobs are promised.
	settled idleLevel = iota
	// drained means that nothing is queued, running or promised.
	drained
	idleLevels
)

// batch is a sequence of entries, with the buffers that hold their data.
type batch struct {
	entries []entry
	buffers []buffer
}

// discard empties a batch that the runner has finished, and keeps its memory for reuse.
func (b *batch) discard() {
	for _, buf := range b.buffers {
		buf.discardTaken()
	}
	b.buffers = b.buffers[:0]
	b.entries = emptied(b.entries)
}

// takeFrom swaps an empty batch with the pending one.
func (b *batch) takeFrom(pending *batch) {
	b.entries, pending.entries = pending.entries, b.entries
	b.buffers, pending.buffers = pending.buffers, b.buffers
	for _, buf := range b.buffers {
		buf.takePending()
	}
}

// entry is one control event, or a run of consecutive events from one buffer.
type entry struct {
	work work
	// call is the caller who waits for the result, if there is one. Such an entry has one step.
	call *call
	// arg is the argument for the entry's first step. Each further step gets the next number.
	arg uint64
	// extra is the number of steps after the first.
	extra uint32
	// isEvent is set for a machine's events, and clear for control events.
	isEvent bool
}

// work is something that the runner can do. Each method takes the argument that was
// queued for the step, which for a buffer is an index into it.
type work interface {
	// run takes the step. It may go on to the entry's later steps, through runner.continueEntry.
	run(ctx context.Context, arg uint64) error
	// names returns the machine and the event, for a failure or a log. The watchdog
	// calls it while the step runs, so it must not read anything that the step changes.
	names(arg uint64) (machine, event string)
	// panicTookEffect reports, after run has panicked, whether the event had taken effect.
	panicTookEffect(arg uint64) bool
}

func (q *queue) init(limit int, p *progress) {
	q.asleep = true
	q.progress = p
	q.capacity.limit = uint64(limit)
	q.capacity.progress = p
	q.wake = make(chan struct{}, 1)
	q.stopped = make(chan struct{})
}

// push appends an entry of one step. It returns the entry, for the caller to set
// any other fields before it releases q.mu, which must be held.
func (q *queue) push(w work) *entry {
	q.pending.entries = extended(q.pending.entries)
	e := &q.pending.entries[len(q.pending.entries)-1]
	e.work = w
	q.tail = nil
	q.accepted++
	if q.asleep {
		q.wakeRunner()
	}
	return e
}

// extendTail adds a step to the last entry. q.mu must be held.
func (q *queue) extendTail() {
	entries := q.pending.entries
	entries[len(entries)-1].extra++
	q.accepted++
}

// wakeRunner wakes the sleeping runner. q.mu must be held.
func (q *queue) wakeRunner() {
	q.asleep = false
	// The channel is full only for a Manual dispatcher, which never receives from it.
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// take discards the batch that the runner has finished, and returns all pending entries as
// the next. If there are none, the runner must sleep, or end if done is set.
func (q *queue) take(members *memberList) (entries []entry, done bool) {
	q.mu.Lock()
	if q.phase != open {
		q.continueClosing(members)
	}
	if len(q.taken.entries) > 0 {
		q.taken.discard()
	}
	q.takenAt = q.progress.started()
	q.asleep = len(q.pending.entries) == 0
	if !q.asleep {
		q.taken.takeFrom(&q.pending)
		q.tail = nil
	}
	entries = q.taken.entries
	done = q.asleep && q.phase == closed
	if q.idle[settled] != nil || q.idle[drained] != nil {
		q.announceIdle()
	}
	q.mu.Unlock()
	return entries, done
}

// continueClosing queues the cancelling of live jobs, and once the dispatcher has
// run out of work, the detaching of members. q.mu must be held.
func (q *queue) continueClosing(members *memberList) {
	// No job starts once Close has been called, so the events queued here leave none live.
	if q.liveJobs > 0 {
		for m := members.first; m != nil; m = m.next {
			if m.liveJobs > 0 {
				m.queueJobCancellation()
			}
		}
	}
	if q.promises == 0 && len(q.pending.entries) == 0 {
		q.phase = closed
		members.detachOldest()
	}
}

// isIdle reports whether the queue has reached a level. q.mu must be held.
func (q *queue) isIdle(level idleLevel) bool {
	if level == settled {
		return q.asleep && q.promises == q.liveJobs
	}
	return q.asleep && q.promises == 0
}

// announceIdle wakes those who wait for a level that the queue has reached. q.mu must be held.
func (q *queue) announceIdle() {
	for level := range idleLevels {
		if q.idle[level] != nil && q.isIdle(level) {
			close(q.idle[level])
			q.idle[level] = nil
		}
	}
}

// whenIdle returns a channel that is closed when the queue reaches a level. It returns nil if it has already.
func (q *queue) whenIdle(level idleLevel) <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.phase == closed {
		return q.stopped
	}
	if q.isIdle(level) {
		return nil
	}
	if q.idle[level] == nil {
		q.idle[level] = make(chan struct{})
	}
	return q.idle[level]
}

func (q *queue) liveJobCount() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.liveJobs
}

// beginClosing refuses further events from outside. It returns a channel that is
// closed when the runner has ended.
func (q *queue) beginClosing() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.phase == open {
		q.phase = closing
		q.capacity.close(q.accepted)
		if q.asleep {
			q.wakeRunner()
		}
	}
	return q.stopped
}

// admitWaiters wakes the blocked senders that now fit in the queue.
func (q *queue) admitWaiters() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.capacity.admit(q.accepted)
}

// notifyCallers wakes everyone who waits for the result of a queued or running step.
func (q *queue) notifyCallers() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entries := range [][]entry{q.taken.entries, q.pending.entries} {
		for _, e := range entries {
			if e.call != nil {
				e.call.notify()
			}
		}
	}
}

// counts returns the numbers of queued steps, blocked senders and unsettled promises.
func (q *queue) counts() (queued, blocked, promises int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return int(q.accepted - q.progress.started()), q.capacity.waiters.Len(), q.promises
}

// position is where the runner is, as another goroutine sees it.
type position struct {
	// started counts the steps that have started, and so identifies the latest one.
	started uint64
	// busy is set if the runner has a batch, and inStep if it has also started a step of it.
	busy, inStep bool
}

func (q *queue) position() position {
	q.mu.Lock()
	defer q.mu.Unlock()
	started := q.progress.started()
	return position{started: started, busy: len(q.taken.entries) > 0, inStep: started > q.takenAt}
}

// namesAt returns the machine and event of the step at a position. It returns false
// if the runner has finished that step's batch.
func (q *queue) namesAt(p position) (machine, event string, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if p.started <= q.takenAt {
		return "", "", false
	}
	index := p.started - q.takenAt - 1
	for _, e := range q.taken.entries {
		if index <= uint64(e.extra) {
			machine, event = e.work.names(e.arg + index)
			return machine, event, true
		}
		index -= uint64(e.extra) + 1
	}
	return "", "", false
}

// buffer is a doubleBuffer of any element type.
type buffer interface {
	// takePending hands the pending elements to the runner.
	takePending()
	// discardTaken empties what the runner has finished with.
	discardTaken()
}

// doubleBuffer holds the data of queued steps. Senders append to pending, under the
// queue's lock, while the runner reads taken.
type doubleBuffer[T any] struct {
	id      bufferID
	pending []T
	_       cacheLinePad
	taken   []T
}

// bufferID gives a buffer an address that is the same type for all buffers. Comparing
// two of those is cheaper than comparing interface values.
type bufferID struct{ _ byte }

// grow appends a zero element and returns its index. q.mu must be held.
func (b *doubleBuffer[T]) grow(q *queue) uint64 {
	index := len(b.pending)
	if index == 0 {
		q.pending.buffers = append(q.pending.buffers, b)
	}
	b.pending = extended(b.pending)
	return uint64(index)
}

func (b *doubleBuffer[T]) takePending() { b.taken, b.pending = b.pending, b.taken }

func (b *doubleBuffer[T]) discardTaken() { b.taken = emptied(b.taken) }

// extended returns s with one more element, which is zero provided that s is only ever shortened
// by emptied. Filling that element in place is cheaper than appending a copy of a struct.
func extended[T any](s []T) []T {
	if len(s) == cap(s) {
		var zero T
		return append(s, zero)
	}
	return s[:len(s)+1]
}

// emptied clears a slice for reuse. It drops one that a burst has made large.
func emptied[T any](s []T) []T {
	if cap(s) > 2*defaultLimit {
		return nil
	}
	clear(s)
	return s[:0]
}
