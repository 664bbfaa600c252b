package sqlstore

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/contract"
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

// holder returns the stored name of the state that declares the time-out.
func (d declaration) holder() string { return timeout{Name: d.name, Event: d.event}.holder() }

// unstartedTimeout is waiting for its duration hook to be called. The attempt says when.
type unstartedTimeout struct {
	declaration
	attempt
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

// addArc records that the row has taken an arc which may have left the time-out's state.
func (t *foreignTimeout) addArc(taken arc) {
	if slices.Contains(t.Arcs, taken) {
		return
	}
	t.Arcs = append(slices.Clip(t.Arcs), taken) // The decoder's cache shares the old slice.

	// The text has been decoded once, and an arc holds only strings, so none of this can fail.
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(t.text, &fields)
	if fields == nil {
		return // The text is null, which is no time-out.
	}
	fields["arcs"], _ = json.Marshal(t.Arcs)
	t.text, _ = json.Marshal(fields)
}

// renamer gives today's stored names for those that were given up with `was`. Other names stay as they are.
type renamer interface {
	renameState(stored string) string
	renameEvent(stored string) string
}

// schedule is the time-outs of one row.
type schedule struct {
	clock     clock
	names     renamer
	visits    *visitJudge
	running   []timeout
	foreign   []foreignTimeout
	unstarted []unstartedTimeout
	// changed says that the Timeouts column must be written.
	changed bool
	// dueBy is the time up to which time-outs count as due. One of no length moves it on, since that is due at once.
	dueBy instant
}

// read matches the time-outs that a row stores to those that its state declares.
// One that is not stored starts now, if its length is fixed.
func (s *schedule) read(stored record, doc document[timeout], state string, declared []declaration) error {
	s.changed = !stored.timeouts.Valid
	if doc.State != "" && doc.State != state && s.names.renameState(doc.State) != state {
		doc = document[timeout]{}
		s.changed = true
	}

	matches := matchTimeouts(declared, doc.Timeouts, s.names)
	for i, d := range declared {
		switch {
		case matches[i] != unmatched && s.visits.keptRunning(d, doc.Timeouts[matches[i]].Arcs):
			s.resume(d, doc.Timeouts[matches[i]])
		case d.asks:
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
	stored.Arcs = nil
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
		return s.names.renameEvent(t.Event) == d.event && t.After == after.Milliseconds() && s.visits.keptRunning(d, t.Arcs)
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
func (s *schedule) followArc(machine contract.VisitTracker, taken arc) {
	var kept []foreignTimeout
	for _, t := range s.foreign {
		stays, known := machine.StaysIn(taken.From, taken.Event, taken.Outcome, t.holder())
		if !known {
			t.addArc(taken)
		}
		if stays || !known {
			kept = append(kept, t)
		}
		if !stays {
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
	if next := s.nextToAsk(); next != nil {
		return &next.attempt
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
	retryStart := map[string]attempt{}
	for _, t := range s.unstarted {
		if t.Failures > 0 {
			retryStart[t.name] = t.attempt
		}
	}
	all := make([]any, 0, len(s.running)+len(s.foreign))
	for i := range s.running {
		all = append(all, &s.running[i])
	}
	for _, t := range s.foreign {
		all = append(all, t.text)
	}
	return encode(state, all, retryStart)
}
