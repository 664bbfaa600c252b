package slots

// Holder is the attempt that a ticket belongs to.
type Holder interface {
	// Admitted is called when the attempt has its first slot.
	Admitted()
}

// Ticket is one attempt's claim on a slot.
type Ticket struct {
	queue  *Queue
	holder Holder
	state  ticketState
}

type ticketState uint8

const (
	// waiting has not had a slot yet.
	waiting ticketState = iota
	// holding has a slot.
	holding
	// lending is under way, and has lent its slot out.
	lending
	// void has no slot, and will never have one.
	void
)

// NewTicket returns a ticket that is not yet in line.
func (q *Queue) NewTicket(holder Holder) Ticket { return Ticket{queue: q, holder: holder} }

// Request puts the ticket in line. A retry goes before the vertex's first attempts.
func (t *Ticket) Request(isRetry bool) {
	q := t.queue
	if isRetry {
		q.retries = append(q.retries, t)
	} else {
		q.fresh = append(q.fresh, t)
	}
	q.pool.handOut(q)
}

// Cancel makes sure that a ticket which has not had a slot never gets one.
func (t *Ticket) Cancel() {
	if t.state == waiting {
		t.state = void
	}
}

// Release gives up the slot for good.
func (t *Ticket) Release() {
	if t.state == holding || t.state == lending {
		t.queue.underWay--
	}
	t.giveBack(void)
}

// HasSlot reports whether the ticket holds a slot at the moment.
func (t *Ticket) HasSlot() bool { return t.state == holding }

func (t *Ticket) isWaiting() bool { return t.state == waiting }

func (t *Ticket) admit() {
	t.take()
	t.queue.underWay++
	t.holder.Admitted()
}

// take gives the ticket a slot, whether or not one is free.
func (t *Ticket) take() {
	if t.state != holding {
		t.state = holding
		t.queue.pool.free--
	}
}

// giveBack frees the ticket's slot, if it has one, for the next in line.
func (t *Ticket) giveBack(next ticketState) {
	pool := t.queue.pool
	if t.state == holding {
		pool.free++
	}
	t.state = next
	pool.handOut(t.queue)
}

// Waiter is the request that an attempt waits in, while its slot is lent out.
type Waiter interface {
	// Repaid is called when the attempt has a slot again.
	Repaid()
}

// Unreserved is the distance for a loan that any attempt may take.
const Unreserved = -1

// Loan is a slot that an attempt lends out while it waits for something. An attempt with several goroutines may have several.
type Loan struct {
	ticket *Ticket
	waiter Waiter
	// sourceDistance is that of the shared source that the attempt waits for, or Unreserved.
	sourceDistance int32
	recalled       bool
}

// Lend lets others use the ticket's slot. If the attempt waits for records that other tasks
// read too, sourceDistance is the distance of their vertex from a root, and otherwise Unreserved.
func (t *Ticket) Lend(waiter Waiter, sourceDistance int32) *Loan {
	loan := &Loan{ticket: t, waiter: waiter, sourceDistance: sourceDistance}
	t.queue.pool.reserved.add(loan)
	t.giveBack(lending)
	return loan
}

// Recall asks for a slot back. The waiter hears when there is one, which may be at once.
func (l *Loan) Recall() {
	if l.ticket.HasSlot() {
		l.repay() // The attempt works on another goroutine too.
		return
	}
	q := l.ticket.queue
	l.recalled = true
	q.recalled = append(q.recalled, l)
	q.pool.reserved.noteRecalled(l)
	q.pool.handOut(q)
}

// Seize ends the loan at once, whether or not a slot is free. The waiter does not hear of it.
func (l *Loan) Seize() {
	l.recalled = false
	l.ticket.queue.pool.reserved.remove(l)
	l.ticket.take()
}

func (l *Loan) isRecalled() bool { return l.recalled }

func (l *Loan) repay() {
	l.Seize()
	l.waiter.Repaid()
}
