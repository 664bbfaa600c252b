package dispatch

import (
	"context"
	"time"
)

// This file has the kinds of work that the queue holds, apart from those in timers.go,
// jobs.go and ask.go.

// envelope is an event and the machine that it is for.
type envelope[E Event] struct {
	ref *Ref[E]
	ev  E
}

// announce tells the monitors that the event is about to be fired.
func (e *envelope[E]) announce() {
	if reporter := &e.ref.d.reporter; reporter.monitored() {
		reporter.handling(e.ref, e.ev, false)
	}
}

// eventBuffer holds the queued events of one type, and is the work that fires them.
type eventBuffer[E Event] struct {
	doubleBuffer[envelope[E]]
	runner *runner
	// prefetched stores a sum of what prefetch reads, so that the compiler keeps those reads.
	prefetched int

	_ cacheLinePad
	// probe is for attaching machines with this type of event. The queue's lock guards it.
	probe timeoutProbe[E]
}

// bufferFor returns the dispatcher's buffer for a type of event. The queue's lock must be held.
func bufferFor[E Event](d *Dispatcher) *eventBuffer[E] {
	// A program has few types of machine, so a search is faster than a map.
	for _, b := range d.queue.buffers {
		if found, ok := b.(*eventBuffer[E]); ok {
			return found
		}
	}
	b := &eventBuffer[E]{runner: &d.runner}
	d.queue.buffers = append(d.queue.buffers, b)
	return b
}

// push queues an event for the machine. c is nil if no caller waits for the result.
// The queue's lock must be held.
func (r *Ref[E]) push(ev E, c *call) {
	q := &r.d.queue
	b := r.buffer
	index := b.grow(q)
	b.pending[index].ref = r
	b.pending[index].ev = ev
	if c == nil && q.tail == &b.id {
		q.extendTail()
		return
	}
	e := q.push(b)
	e.arg = index
	e.call = c
	e.isEvent = true
	if c == nil {
		q.tail = &b.id
	}
}

// run fires the event at index, and then the rest of its entry. It stops at the first that fails.
func (b *eventBuffer[E]) run(ctx context.Context, index uint64) error {
	r := b.runner
	for {
		e := &b.taken[index]
		if r.reporter.monitored() {
			r.reporter.handling(e.ref, e.ev, false)
		}
		if err := e.ref.machine.Fire(ctx, e.ev); err != nil {
			return err
		}
		if index%prefetchCount == 0 && r.members.len() > prefetchThreshold {
			b.prefetch(b.taken[index+1:])
		}
		if !r.mayContinue() {
			return nil
		}
		r.continueEntry()
		index++
	}
}

const (
	// prefetchThreshold is the number of machines above which they no longer fit in the processor's cache.
	prefetchThreshold = 1 << 13
	// prefetchCount is how many machines are prefetched at once.
	prefetchCount = 32
)

// prefetch brings the machines and timers of the next events into the cache. Without it, each
// step would wait for its own machine to come from memory. These loops do nothing but read, so the
// processor overlaps the waits. Go has no prefetch instruction, and the cheapest way to read a
// machine is Status, which in generated code only looks at the state and cannot panic.
//
// None of these machines is nil, because a machine is released only after its last queued event.
// prefetch runs after a step and not before, so that no event is lost if a wrapper's Status panics.
func (b *eventBuffer[E]) prefetch(next []envelope[E]) {
	next = next[:min(prefetchCount, len(next))]
	sum := 0
	for i := range next {
		if t := next[i].ref.timers; t != nil {
			// These fields are on different cache lines.
			sum += len(t.name) + int(t.backOff) + int(t.ref.number)
		}
	}
	for i := range next {
		_, state, _ := next[i].ref.machine.Status()
		sum += len(state)
	}
	b.prefetched = sum
}

func (b *eventBuffer[E]) names(index uint64) (machine, event string) {
	e := &b.taken[index]
	return e.ref.Name(), e.ev.String()
}

func (b *eventBuffer[E]) panicTookEffect(index uint64) bool {
	return b.taken[index].ref.machine.PanicTookEffect()
}

// A control event is the dispatcher's own work, which waits its turn in the queue as a
// machine's event does. These names stand for the event in failures and logs.
const (
	attachName = "Attach"
	detachName = "Detach"
)

// attachEvent is the control event that completes an Attach. Its argument is the uptime at
// which Attach was called, or unknownTime. It is a view of the Ref, so queueing it allocates nothing.
type attachEvent[E Event] Ref[E]

func (e *attachEvent[E]) run(ctx context.Context, attachedAt uint64) error {
	return (*Ref[E])(e).completeAttach(ctx, time.Duration(attachedAt))
}

func (e *attachEvent[E]) names(uint64) (machine, event string) { return e.Name(), attachName }

func (*attachEvent[E]) panicTookEffect(uint64) bool { return false }

// detachEvent is the control event that completes a Detach. It too is a view of the Ref.
type detachEvent[E Event] Ref[E]

func (e *detachEvent[E]) run(ctx context.Context, _ uint64) error {
	return (*Ref[E])(e).completeDetach(ctx)
}

func (e *detachEvent[E]) names(uint64) (machine, event string) { return e.Name(), detachName }

func (*detachEvent[E]) panicTookEffect(uint64) bool { return false }

// funcEvent is a control event that calls a function.
type funcEvent struct {
	machine, name string
	f             func(context.Context) error `sim:"-"`
	// member is nil for Do.
	member *member `sim:"-"`
}

// failingEvent returns a control event whose only effect is to send err to the error handler.
func failingEvent(m *member, name string, err error) *funcEvent {
	return &funcEvent{machine: m.Name(), name: name, f: func(context.Context) error { return err }, member: m}
}

func (e *funcEvent) run(ctx context.Context, _ uint64) error { return e.f(ctx) }

func (e *funcEvent) names(uint64) (machine, event string) { return e.machine, e.name }

func (*funcEvent) panicTookEffect(uint64) bool { return false }
