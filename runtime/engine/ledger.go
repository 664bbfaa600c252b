package engine

import "github.com/fsmgen/fsmgen/runtime/model"

// ledger holds how each task of a vertex, or each vertex of a DAG, has ended. One that ends twice is counted once.
type ledger struct {
	ends []model.End
	// counts is by End, and so starts with those that have not ended.
	counts [model.Errored + 1]int
}

// resize is for a ledger in which nothing has ended.
func (l *ledger) resize(n int) { l.ends, l.counts[0] = make([]model.End, n), n }

func (l *ledger) set(i int, end model.End) {
	l.counts[l.ends[i]]--
	l.ends[i] = end
	l.counts[end]++
}

func (l *ledger) unfinished() int { return l.counts[0] }

// byEnd picks a hook's outcome. An end that the hook has no outcome for gets 0, which its machine reports.
func byEnd[O ~uint8](end model.End, succeeded, failed, killed, errored O) O {
	return [...]O{0, succeeded, failed, killed, errored}[end]
}
