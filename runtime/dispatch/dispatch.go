// Package dispatch runs any number of generated machines, of any types, on one
// goroutine: one step at a time, in the order that their events were accepted.
// So hooks need no locks, and an event is never handled in the middle of another.
//
//	d := dispatch.New()
//	ref := dispatch.Attach(d, order.New(hooks))
//	err := ref.Call(ctx, order.EventPay(4250, "visa"))
//	err = d.Close(ctx)
package dispatch

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
)

// Dispatcher is a queue of events and the goroutine that handles them. Its
// methods are safe on any goroutine.
type Dispatcher struct {
	config
	chores *Ref[chore]
	// wake has a value when the runner has gone to sleep and there is work.
	wake chan struct{}
	// stopped is closed when the runner has ended.
	stopped chan struct{}
	// calls is not shared between dispatchers, since a channel cannot leave a testing/synctest bubble.
	calls sync.Pool
	// blocked is how many senders wait for room.
	blocked atomic.Int32
	// goroutine is the runner's. The lock of waitsFor guards it.
	goroutine goroutineID

	_ cacheLine
	// mu guards the fields down to the next cacheLine.
	mu sync.Mutex
	queue
	lanes    map[reflect.Type]lane
	attached uint64
	// promises is how many results are still to come.
	promises int
	phase    phase
	asleep   bool
	// idle is closed when nothing is queued, running or promised. It is nil while nobody waits for that.
	idle     chan struct{}
	watchdog watchdog

	_ cacheLine
	// Only the runner changes these.
	runner
	members roll
	counts  counts

	schedule
}

// cacheLine keeps what senders write apart from what the runner writes.
type cacheLine [128]byte

type phase uint8

const (
	open phase = iota
	closing
	closed
)

// New starts a dispatcher. Close ends it.
func New(options ...Option) *Dispatcher {
	d := &Dispatcher{config: newConfig(options), wake: make(chan struct{}, 1), stopped: make(chan struct{}), lanes: map[reflect.Type]lane{}}
	d.epoch = d.clock.Now()
	d.chores = &Ref[chore]{member: member{d: d, name: "dispatcher"}, machine: choreMachine{d: d}, lane: &laneOf[chore]{started: &d.counts.chores}}
	d.asleep = true
	d.watchdog.poked = make(chan struct{})
	if !d.manual {
		go d.run(true)
	}
	return d
}

// Do runs f on the dispatcher's goroutine, in its turn, and waits as Call does.
// It is the way to read machines, and what their hooks hold, from outside.
func (d *Dispatcher) Do(ctx context.Context, f func(ctx context.Context) error) error {
	return d.chores.Call(ctx, chore{owner: d.chores, name: "Do", do: f})
}

// Drain waits until no event or job is queued or running. It does not wait for time-outs that are not yet due.
func (d *Dispatcher) Drain(ctx context.Context) error {
	if err := d.checkMayWaitForAll(ctx); err != nil {
		return err
	}
	d.mu.Lock()
	if d.phase == closed {
		return d.waitAndUnlock(ctx, d.stopped)
	}
	if d.asleep && d.promises == 0 {
		d.mu.Unlock()
		return nil
	}
	if d.idle == nil {
		d.idle = make(chan struct{})
	}
	return d.waitAndUnlock(ctx, d.idle)
}

// Close refuses new events from outside, finishes those accepted and all that
// they cause, jobs included, and stops. Meanwhile only machines that await a job
// have their time-outs fired, since one of those may be what cancels the job.
// If ctx ends first, the dispatcher goes on closing, and Close can be called again.
func (d *Dispatcher) Close(ctx context.Context) error {
	if err := d.checkMayWaitForAll(ctx); err != nil {
		return err
	}
	d.mu.Lock()
	if d.phase == open {
		d.phase, d.roomUntil = closing, 0
		d.admit()
		d.rouse()
	}
	return d.waitAndUnlock(ctx, d.stopped)
}
