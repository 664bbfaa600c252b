package sqlstore

import (
	"slices"
	"time"
)

const (
	// foreignGrace is how long an overdue foreign time-out still counts towards the
	// Deadline column. That gives a replica which declares it the time to find it.
	foreignGrace = time.Minute
	// maxForeignArcs is how many arcs are stored with a foreign time-out. Past that it is dropped, and a
	// replica that declares it starts it again. With regions, there is no other bound on their number.
	maxForeignArcs = 256
	// deadlineSlack is how far the Deadline column may be off in either direction, since a timestamptz(0) rounds to whole seconds.
	deadlineSlack = time.Second
)

// declaration is a time-out as the machine declares it.
type declaration struct {
	name, event string
	// hasHook is true if a duration hook gives the length. Otherwise the length is after.
	hasHook bool
	after   time.Duration
}

// holder returns the stored name of the state that declares the time-out.
func (d declaration) holder() string { return timeout{Name: d.name, Event: d.event}.holder() }

// unstartedTimeout is waiting for its duration hook to be called. The attempt says when.
type unstartedTimeout struct {
	declaration
	attempt
}

// schedule holds the time-outs of one row, between reading the row and saving it.
type schedule struct {
	clock clock
	names renamer
	// visits is nil unless a stored time-out has arcs to be judged.
	visits *visitJudge

	// running holds the declared time-outs that have started, including those that have fired.
	running   []timeout
	unstarted []unstartedTimeout
	foreign   []foreignTimeout
	// leftovers says when to take the row's leftover steps. It is nil unless the row is known to have some.
	leftovers *attempt
	// changed is set if the Timeouts column must be written.
	changed bool
	// dueBy is the time up to which time-outs count as due.
	// Starting a time-out of zero length advances it, because that one is due at once.
	dueBy instant
}

// read matches the time-outs that a row stores with those that its state declares.
// A declared time-out that is not stored starts now, unless it needs its duration hook.
func (s *schedule) read(stored record, doc document[timeout], state string, declared []declaration) error {
	s.changed = !stored.timeouts.Valid
	if doc.State != "" && doc.State != state && s.names.state(doc.State) != state {
		// Something other than a store has changed the state.
		doc = document[timeout]{}
		s.changed = true
	}

	if doc.RetryLeftovers.Failures > 0 {
		s.leftovers = new(doc.RetryLeftovers)
	}

	matches := matchTimeouts(declared, doc.Timeouts, s.names)
	for i, d := range declared {
		switch {
		case matches[i] != unmatched && s.visits.keptRunning(d, doc.Timeouts[matches[i]].Arcs):
			s.resume(d, doc.Timeouts[matches[i]])
		case d.hasHook:
			next, ok := doc.RetryStart[d.name]
			if !ok {
				next = attempt{Due: s.dueBy}
			}
			s.unstarted = append(s.unstarted, unstartedTimeout{d, next})
		default:
			s.start(d, d.after)
		}
	}

	foreign, err := readForeign(stored.timeouts.String, doc.Timeouts, matches)
	if err != nil {
		return err
	}
	for _, t := range foreign {
		if s.visits.left(t.holder(), t.Arcs) {
			s.changed = true
			continue
		}
		s.foreign = append(s.foreign, t)
	}
	return nil
}

// resume continues a stored time-out under its current name.
func (s *schedule) resume(d declaration, stored timeout) {
	stored.Name = d.name
	stored.Event = d.event
	stored.Arcs = nil
	if !d.hasHook {
		stored.After = d.after.Milliseconds()
	}
	s.running = append(s.running, stored)
}

// start starts or restarts a time-out.
func (s *schedule) start(d declaration, after time.Duration) {
	s.stop(d.name)
	due := s.clock.after(after)
	if due == fired {
		due-- // A test's clock may stand at the epoch.
	}
	s.running = append(s.running, timeout{Name: d.name, Event: d.event, After: after.Milliseconds(), attempt: attempt{Due: due}})
	if after <= 0 {
		s.dueBy = max(s.dueBy, due)
	}
}

// startAsked starts a time-out whose duration hook has just answered. If a foreign time-out has the
// same event and length, it is taken to be the same one under an earlier name, and keeps its deadline.
func (s *schedule) startAsked(d declaration, after time.Duration) {
	same := slices.IndexFunc(s.foreign, func(t foreignTimeout) bool {
		return s.names.event(t.Event) == d.event && t.After == after.Milliseconds() && s.visits.keptRunning(d, t.Arcs)
	})
	if same < 0 {
		s.start(d, after)
		return
	}
	s.stop(d.name)
	s.resume(d, s.foreign[same].timeout)
	s.foreign = slices.Delete(s.foreign, same, same+1)
}

func (s *schedule) stop(name string) {
	s.running = slices.DeleteFunc(s.running, func(t timeout) bool { return t.Name == name })
	s.unstarted = slices.DeleteFunc(s.unstarted, func(t unstartedTimeout) bool { return t.name == name })
	s.changed = true
}

// followArc does for foreign time-outs what the machine does for its own: it stops those whose
// states the arc leaves. If the machine cannot tell, the time-out is kept and the arc is stored with it.
func (s *schedule) followArc(staysIn func(state string) (stays, known bool), taken arc) {
	var kept []foreignTimeout
	for _, t := range s.foreign {
		stays, known := staysIn(t.holder())
		switch {
		case stays:
			kept = append(kept, t)
		case known || len(t.Arcs) >= maxForeignArcs:
			s.changed = true
		default:
			t.addArc(taken)
			kept = append(kept, t)
			s.changed = true
		}
	}
	s.foreign = kept
}

// nextToAsk returns the first time-out whose duration hook is due to be called, or nil.
func (s *schedule) nextToAsk() *unstartedTimeout {
	for i := range s.unstarted {
		if s.unstarted[i].Due <= s.dueBy {
			return &s.unstarted[i]
		}
	}
	return nil
}

// first returns the running time-out that is due first, or nil if all have fired.
func (s *schedule) first() *timeout {
	var first *timeout
	for i := range s.running {
		t := &s.running[i]
		if t.Due != fired && (first == nil || t.Due < first.Due) {
			first = t
		}
	}
	return first
}

// pending returns the attempt that is due now, or nil. Leftover steps go first, then duration hooks, and then time-outs.
func (s *schedule) pending() *attempt {
	if s.leftoversAreDue() {
		return s.leftovers
	}
	unstarted := s.nextToAsk()
	if unstarted != nil {
		return &unstarted.attempt
	}
	first := s.first()
	if first != nil && first.Due <= s.dueBy {
		return &first.attempt
	}
	return nil
}

// takeFirst marks the first time-out as fired, and returns its name.
func (s *schedule) takeFirst() string {
	first := s.first()
	first.attempt = attempt{Due: fired}
	s.changed = true
	return first.Name
}

// backOff reschedules the pending attempt, which has failed. The row's other time-outs keep their times.
func (s *schedule) backOff() {
	failed := s.pending()
	if failed == nil {
		return
	}
	failed.Due = s.clock.after(retryDelay(failed.Failures))
	failed.Failures++
	s.changed = true
}

// nextAfter returns the earliest due time of a running time-out that is later than now.
func (s *schedule) nextAfter(now instant) instant {
	next := never
	for _, t := range s.running {
		if t.Due != fired && t.Due > now {
			next = min(next, t.Due)
		}
	}
	return next
}

// deadline returns the value for the Deadline column.
func (s *schedule) deadline() instant {
	next := never
	first := s.first()
	if first != nil {
		next = first.Due
	}
	if s.leftovers != nil {
		next = min(next, s.leftovers.Due)
	}
	for _, t := range s.unstarted {
		next = min(next, t.Due)
	}
	for _, t := range s.foreign {
		if t.Due != fired && t.Due > s.dueBy.add(-foreignGrace) {
			next = min(next, t.Due)
		}
	}
	return next
}

// isWrongDeadline reports whether a value in the Deadline column would make sweeps miss a time-out, or list the row needlessly.
func (s *schedule) isWrongDeadline(column instant) bool {
	want := s.deadline()
	tooLate := want < column.add(-deadlineSlack)
	tooEarly := column <= s.dueBy && want > s.dueBy && want > column.add(deadlineSlack)
	return tooLate || tooEarly || column == notATime
}

// outOfDate reports whether the row must be written, given the value in its Deadline column.
func (s *schedule) outOfDate(column instant) bool { return s.changed || s.isWrongDeadline(column) }

// encode returns the value for the Timeouts column.
func (s *schedule) encode(state string) string {
	var retryStart map[string]attempt
	for _, t := range s.unstarted {
		if t.Failures == 0 {
			continue
		}
		if retryStart == nil {
			retryStart = map[string]attempt{}
		}
		retryStart[t.name] = t.attempt
	}
	// The list mixes structs with the raw text of foreign time-outs.
	all := make([]any, 0, len(s.running)+len(s.foreign))
	for i := range s.running {
		all = append(all, &s.running[i])
	}
	for _, t := range s.foreign {
		all = append(all, t.text)
	}
	doc := document[any]{State: state, Timeouts: all, RetryStart: retryStart}
	if s.leftovers != nil && s.leftovers.Failures > 0 {
		doc.RetryLeftovers = *s.leftovers
	}
	return encode(doc)
}
