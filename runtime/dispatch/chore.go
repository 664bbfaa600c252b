package dispatch

import "context"

// chore is the dispatcher's own work, which takes its turn in the queue as an event does.
type chore struct {
	// owner and name stand for machine and event in a failure.
	owner Member
	name  string
	do    func(context.Context) error
	// timer takes the place of do for a time-out that has fallen due, and start says which of its starts that was.
	timer *timer
	start uint64
}

func (c chore) String() string { return c.name }
func (chore) Payload() []any   { return nil }

// choreMachine lets chores be queued and called like any machine's events. It is never attached.
type choreMachine struct {
	Machine[chore]
	d *Dispatcher
}

func (m choreMachine) Fire(ctx context.Context, c chore) error {
	if c.timer != nil {
		m.d.expire(ctx, c.timer, c.start)
		return nil
	}
	return c.do(ctx)
}

// names says what an item is, for a failure or a log.
func (it *item[E]) names() (machine, event string) {
	if c, isChore := any(it.ev).(chore); isChore {
		return c.owner.Name(), c.name
	}
	return it.ref.Name(), it.ev.String()
}
