package memory

import "unsafe"

// Ledger finds out whether several owners share an object that changes, even if they never point to it at the same time.
type Ledger struct{ accounts map[unsafe.Pointer]account }

type account struct {
	owner                int
	isShared, hasChanged bool
}

// Note records that an owner points to the objects of a snapshot, and which of those are no
// longer as they were saved. It reports whether any of them is shared and has ever changed.
func (l *Ledger) Note(owner int, s Snapshot) (conflicts bool) {
	if l.accounts == nil {
		l.accounts = map[unsafe.Pointer]account{}
	}
	for _, o := range s {
		a, isKnown := l.accounts[o.address]
		if !isKnown {
			a.owner = owner
		}
		a.isShared = a.isShared || a.owner != owner
		a.hasChanged = a.hasChanged || !o.isCurrent()
		l.accounts[o.address] = a
		conflicts = conflicts || a.isShared && a.hasChanged
	}
	return conflicts
}
