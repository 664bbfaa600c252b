package dispatch

// With more machines than crowd, each step would wait for its own to come from memory.
// Asking for warmAhead of them together takes about as long as asking for one.
const (
	crowd     = 1 << 13
	warmAhead = 32
)

// warm reads a little of all that the lane's next events will need. Go has no other way to prefetch.
func (l *laneOf[E]) warm() {
	defer func() { _ = recover() }() // A broken machine fails in its own turn.
	next, sum := l.taken[l.next:min(l.next+warmAhead, len(l.taken))], 0
	for i := range next {
		if t := next[i].ref.timers; t != nil {
			sum += len(t.name) + int(t.backOff) + int(t.ref.number)
		}
	}
	for i := range next {
		_, state, _ := next[i].ref.machine.Status()
		sum += len(state)
	}
	l.warmed = sum
}
