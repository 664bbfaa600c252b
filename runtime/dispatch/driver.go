package dispatch

import (
	"slices"
	"time"
)

// This file lets a simulator keep a dispatcher's queue and timers in its place. Package sim is the only one that does.

// Driver keeps the timers of a dispatcher from [NewDriven].
type Driver interface {
	// StartTimer starts or restarts a machine's timer. If sinceAttach is set, it counts from the call of Attach.
	StartTimer(m Member, name string, after time.Duration, sinceAttach bool)
	// StopTimer stops a timer, even one that has fallen due.
	StopTimer(m Member, name string)
	// Backlog returns the figures for [Stats] that the driver keeps.
	Backlog() (queued, timers int)
	// Uptime returns the simulated time.
	Uptime() time.Duration
}

// Controls is how a Driver moves its dispatcher. After each call that can run a hook, the driver calls TakeQueued.
type Controls struct{ d *Dispatcher }

// NewDriven returns a [Manual] dispatcher whose steps are taken in the order that a driver chooses.
func NewDriven(driver Driver, options ...Option) (*Dispatcher, Controls) {
	d := New(append(options, Manual(), WithClock(new(ManualClock)))...)
	d.schedule.driver = driver
	return d, Controls{d}
}

// Queued is a step that has been taken out of the queue. It has an Event, or else is work of the dispatcher's own.
type Queued struct {
	Owner Member
	Event Event
	work  work
	arg   uint64
}

// StartsTimeouts reports whether the step attaches a machine whose first time-outs count from the call of Attach.
func (q Queued) StartsTimeouts() bool {
	_, attaches := q.work.(interface{ attaches() })
	return attaches && time.Duration(q.arg) != unknownTime
}

func (*attachEvent[E]) attaches() {}

// TakeQueued empties the queue, and appends its steps.
func (c Controls) TakeQueued(steps []Queued) []Queued {
	r := &c.d.runner
	r.takeBatch()
	taken := 0
	for ; r.hasSteps(); taken++ {
		w := r.advance().work
		step := Queued{Owner: ownerOf(w, r.arg).ref()}
		if events, ok := w.(interface{ event(uint64) Event }); ok {
			step.Event = events.event(r.arg)
		} else {
			step.work = w
			step.arg = r.arg
		}
		steps = append(steps, step)
	}
	if taken > 0 {
		c.locked(func(q *queue) { q.accepted -= uint64(taken) })
	}
	return steps
}

func (b *eventBuffer[E]) event(index uint64) Event { return b.taken[index].ev }

func ownerOf(w work, arg uint64) *member {
	if control, ok := w.(interface{ subject() *member }); ok {
		return control.subject()
	}
	return w.(machineWork).owner(arg)
}

func (e *funcEvent) subject() *member { return e.member }

func (e *detachEvent[E]) subject() *member { return &e.member }

func (c Controls) locked(f func(*queue)) {
	q := &c.d.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	f(q)
}

// Step takes a step. Its Event need not have come from TakeQueued.
func (c Controls) Step(step Queued) {
	ref := step.Owner.(drivenRef)
	c.locked(func(q *queue) {
		if step.Event != nil {
			ref.pushEvent(step.Event)
			return
		}
		e := q.push(step.work)
		e.arg = step.arg
		_, e.isEvent = step.work.(Job)
	})
	c.step(ref)
}

// StepTimeout takes the step of a timer that has fallen due.
func (c Controls) StepTimeout(m Member, name string) {
	ref := m.(drivenRef)
	s := &c.d.schedule
	s.mu.Lock()
	t := ref.timerNamed(name)
	s.setState(t, timerQueued)
	s.due.push(t)
	s.mu.Unlock()
	c.step(ref)
}

func (c Controls) step(ref drivenRef) {
	c.d.runner.stepOnce()
	ref.dropUnusedTimers()
}

// Refusal returns the error with which Send would refuse an event for a machine, or nil.
func (c Controls) Refusal(m Member) (err error) {
	c.locked(func(*queue) { err = m.(drivenRef).asMember().refusal(closed) })
	return err
}

// Promises returns how many results a machine is waiting for.
func (c Controls) Promises(m Member) (count int) {
	c.locked(func(*queue) { count = int(m.(drivenRef).asMember().promises) })
	return count
}

// Replace gives an attached Ref another machine, and starts that, as after a crash. The old machine is not told.
// Its timers are stopped, and the driver must never deliver the results of its jobs.
func (c Controls) Replace(m Member, machine Inspector) { m.(drivenRef).replace(machine) }

// drivenRef is a Ref of any event type.
type drivenRef interface {
	asMember() *member
	pushEvent(Event)
	timerNamed(name string) *timer
	dropUnusedTimers()
	replace(Inspector)
}

func (m *member) asMember() *member { return m }

// ref returns the member's Ref, which is what monitors and drivers are given.
func (m *member) ref() Member { return m.detachEvent.(interface{ asRef() Member }).asRef() }

func (e *detachEvent[E]) asRef() Member { return (*Ref[E])(e) }

func (r *Ref[E]) pushEvent(ev Event) { r.push(ev.(E), nil) }

func (r *Ref[E]) timerNamed(name string) *timer {
	t := r.timers
	for !t.inUse || t.action.timerName() != name {
		t = t.next
	}
	return &t.timer
}

// dropUnusedTimers leaves the running timers in the order of their names, so that a search sees no difference where there is none.
func (r *Ref[E]) dropUnusedTimers() {
	running := make([]*machineTimer[E], 0, 8)
	for t := r.timers; t != nil; t = t.next {
		if t.inUse {
			i := slices.IndexFunc(running, func(other *machineTimer[E]) bool { return other.name < t.name })
			if i < 0 {
				i = len(running)
			}
			running = slices.Insert(running, i, t)
		}
	}
	r.timers = nil
	for _, t := range running {
		t.next = r.timers
		r.timers = t
	}
}

func (r *Ref[E]) replace(machine Inspector) {
	for t := r.timers; t != nil; t = t.next {
		r.d.schedule.stopTimer(&t.timer)
	}
	r.timers = nil
	r.d.runner.members.remove(&r.member)
	r.machine = machine.(Machine[E])
	r.machine.MarkAttached()

	c := Controls{r.d}
	c.locked(func(q *queue) {
		q.promises -= int(r.promises)
		q.liveJobs -= int(r.liveJobs)
		r.promises = 0
		r.liveJobs = 0
	})
	attachedAt := unknownTime
	c.Step(Queued{Owner: r, work: (*attachEvent[E])(r), arg: uint64(attachedAt)})
}
