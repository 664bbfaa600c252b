package sqlstore

import (
	"encoding/json"
	"slices"
	"time"
)

const (
	// foreignGrace is how long an overdue foreign time-out stays in the Deadline column, for a replica that knows it.
	foreignGrace = time.Minute
	// deadlineSlack is how far the Deadline column may be off, either way. A timestamptz(0) rounds to whole seconds.
	deadlineSlack = time.Second
)

// declaration is a time-out as the machine declares it.
type declaration struct {
	name, event string
	// asks says that a duration hook gives its length. Otherwise that is after.
	asks  bool
	after time.Duration
}

// start returns the time-out as it is stored if it starts now.
func (d declaration) start(clock clock, after time.Duration) timeout {
	due := clock.after(after)
	if due == fired {
		due-- // A test's clock may stand at the epoch.
	}
	return timeout{Name: d.name, Event: d.event, After: after.Milliseconds(), attempt: attempt{Due: due}}
}

// foreignTimeout is stored, but not declared by this machine. Another version of the machine may declare it.
type foreignTimeout struct {
	timeout
	// text is written back as it was read, with any fields that this program does not know.
	text json.RawMessage
}

// renamer gives today's stored names for those that were given up with `was`. Other names stay as they are.
type renamer interface {
	renameState(stored string) string
	renameEvent(stored string) string
}

// schedule is the time-outs of one row.
type schedule struct {
	clock   clock
	names   renamer
	running []timeout
	foreign []foreignTimeout
	// unstarted are waiting for their duration hooks to be asked, and retry says when.
	unstarted []declaration
	retry     attempt
	// changed says that the Timeouts column must be written.
	changed bool
	// dueBy is the time up to which time-outs count as due. One of no length moves it on, since that is due at once.
	dueBy instant
}

// readSchedule matches the time-outs that a row stores to those that its state declares.
// One that is not stored starts now, if its length is fixed.
func readSchedule(stored record, doc document[timeout], state string, declared []declaration, names renamer, clock clock, dueBy instant) (*schedule, error) {
	s := &schedule{clock: clock, names: names, changed: !stored.timeouts.Valid, dueBy: dueBy, retry: attempt{Due: dueBy}}
	if doc.State != "" && doc.State != state && names.renameState(doc.State) != state {
		doc = document[timeout]{}
		s.changed = true
	}

	matches := matchTimeouts(declared, doc.Timeouts, names)
	for i, d := range declared {
		switch {
		case matches[i] != unmatched:
			s.resume(d, doc.Timeouts[matches[i]])
		case d.asks:
			s.unstarted = append(s.unstarted, d)
		default:
			s.start(d, d.after)
		}
	}
	if doc.Retry != nil {
		s.retry = *doc.Retry
	}

	foreign, err := readForeign(stored.timeouts.String, doc.Timeouts, matches)
	s.foreign = foreign
	return s, err
}

// readForeign returns the stored time-outs that nothing has matched, each with its text.
func readForeign(column string, stored []timeout, matches []int) ([]foreignTimeout, error) {
	var foreign []foreignTimeout
	var texts document[json.RawMessage]
	for i, t := range stored {
		if slices.Contains(matches, i) {
			continue
		}
		if foreign == nil {
			var err error
			texts, err = decode[json.RawMessage](column)
			if err != nil {
				return nil, err
			}
		}
		foreign = append(foreign, foreignTimeout{t, texts.Timeouts[i]})
	}
	return foreign, nil
}

// resume carries on a stored time-out under the name that it has today.
func (s *schedule) resume(d declaration, stored timeout) {
	stored.Name = d.name
	stored.Event = d.event
	if !d.asks {
		stored.After = d.after.Milliseconds()
	}
	s.running = append(s.running, stored)
}

func (s *schedule) start(d declaration, after time.Duration) {
	s.stop(d.name)
	started := d.start(s.clock, after)
	s.running = append(s.running, started)
	if after <= 0 {
		s.dueBy = max(s.dueBy, started.Due)
	}
}

// startAsked starts an unstarted time-out, unless a stored one of the same event and length turns out to be it.
func (s *schedule) startAsked(d declaration, after time.Duration) {
	same := slices.IndexFunc(s.foreign, func(t foreignTimeout) bool {
		return s.names.renameEvent(t.Event) == d.event && t.After == after.Milliseconds()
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
	s.unstarted = slices.DeleteFunc(s.unstarted, func(d declaration) bool { return d.name == name })
	s.changed = true
}

// keepForeign drops the foreign time-outs of the states whose visits have ended.
func (s *schedule) keepForeign(staysIn func(state string) bool) {
	before := len(s.foreign)
	s.foreign = slices.DeleteFunc(s.foreign, func(t foreignTimeout) bool { return !staysIn(t.holder()) })
	if len(s.foreign) < before {
		s.changed = true
	}
}

// mustAsk reports whether duration hooks are to be asked now.
func (s *schedule) mustAsk() bool { return len(s.unstarted) > 0 && s.retry.Due <= s.dueBy }

// first returns the running time-out that is due first, or nil.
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

// pending returns the attempt that is due now, or nil. Asking duration hooks goes before firing.
func (s *schedule) pending() *attempt {
	if s.mustAsk() {
		return &s.retry
	}
	if first := s.first(); first != nil && first.Due <= s.dueBy {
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

// backOff postpones the pending attempt, which has failed. The others keep their turns.
func (s *schedule) backOff() {
	if failed := s.pending(); failed != nil {
		failed.Due = s.clock.after(retryDelay(failed.Failures))
		failed.Failures++
		s.changed = true
	}
}

// nextAfter returns when the first running time-out that is not yet due will be.
func (s *schedule) nextAfter(now instant) instant {
	next := never
	for _, t := range s.running {
		if t.Due != fired && t.Due > now {
			next = min(next, t.Due)
		}
	}
	return next
}

// deadline returns what belongs in the Deadline column.
func (s *schedule) deadline() instant {
	next := never
	if first := s.first(); first != nil {
		next = first.Due
	}
	if len(s.unstarted) > 0 {
		next = min(next, s.retry.Due)
	}
	for _, t := range s.foreign {
		if t.Due != fired && t.Due > s.dueBy.add(-foreignGrace) {
			next = min(next, t.Due)
		}
	}
	return next
}

// misplaces reports whether a value of the Deadline column would have sweeps miss a time-out, or list the row in vain.
func (s *schedule) misplaces(column instant) bool {
	want := s.deadline()
	tooLate := want < column.add(-deadlineSlack)
	tooEarly := column <= s.dueBy && want > s.dueBy && want > column.add(deadlineSlack)
	return tooLate || tooEarly || column == notATime
}

// outOfDate reports whether a row with this Deadline column must be written.
func (s *schedule) outOfDate(column instant) bool { return s.changed || s.misplaces(column) }

// encode returns what belongs in the Timeouts column.
func (s *schedule) encode(state string) string {
	var retry *attempt
	if len(s.unstarted) > 0 {
		retry = &s.retry
	}
	all := make([]any, 0, len(s.running)+len(s.foreign))
	for i := range s.running {
		all = append(all, &s.running[i])
	}
	for _, t := range s.foreign {
		all = append(all, t.text)
	}
	return encode(state, all, retry)
}
