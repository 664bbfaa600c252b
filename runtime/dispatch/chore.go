package dispatch

import (
	"context"
	"time"
)

// chore is the dispatcher's own work, which takes its turn in the queue as an event does.
type chore struct {
	// owner and name stand for machine and event in a failure.
	owner joiner
	name  string
	do    func(context.Context) error
	// timer takes the place of do for a time-out that has fallen due, and start says which of its starts that was.
	// For attaching, start is the time of that.
	timer *timer
	start uint64
}

// The chores that every machine has need no do, which would take an allocation.
const (
	attaching = "Attach"
	detaching = "Detach"
)

func (c chore) String() string { return c.name }
func (chore) Payload() []any   { return nil }

// choreMachine lets chores be queued and called like any machine's events. It is never attached.
type choreMachine struct {
	Machine[chore]
	d *Dispatcher
}

func (m choreMachine) Fire(ctx context.Context, c chore) error {
	switch {
	case c.timer != nil:
		m.d.expire(ctx, c.timer, c.start)
		m.d.exitReported = false // Under GODEBUG=panicnil=1, panic(nil) looks like a Goexit but returns.
		return nil
	case c.do != nil:
		return c.do(ctx)
	case c.name == attaching:
		return c.owner.join(ctx, time.Duration(c.start))
	}
	return c.owner.leave(ctx)
}

func (choreMachine) PanicTookEffect() bool { return false }

// names says what an item is, for a failure or a log.
func (it *item[E]) names() (machine, event string) {
	if c, isChore := any(it.ev).(chore); isChore {
		return c.owner.Name(), c.name
	}
	return it.ref.Name(), it.ev.String()
}
