package dispatch

import (
	"container/list"
	"sync/atomic"
)

// capacity enforces the queue's limit on Post and Call. Senders that do not fit wait in
// line, and are admitted in the order in which they came. It is part of the queue, whose
// lock guards it. Several methods take the queue's count of accepted steps.
type capacity struct {
	// freeUntil is a count of accepted steps below which a sender certainly fits. It spares
	// most senders from reading the runner's progress, which another core keeps changing.
	// It is 0 while any sender waits, and once the dispatcher is closing.
	freeUntil uint64
	limit     uint64
	progress  *progress
	closed    bool
	// waiters holds a *waitingSender for each blocked sender, oldest first.
	waiters list.List
	// admitted counts the senders that have been woken and have yet to queue their event.
	admitted uint64

	_ cacheLinePad
	// contended is set while waiters is not empty. The runner reads it at every step, without the lock.
	contended atomic.Bool
	_         cacheLinePad
}

// waitingSender is a sender's place in line.
type waitingSender struct {
	// admitted is closed when the sender may go on.
	admitted chan struct{}
	// element is nil once the sender has been admitted.
	element *list.Element
}

// mustWait reports whether a sender that has just arrived has to wait.
func (c *capacity) mustWait(accepted uint64) bool {
	if accepted < c.freeUntil {
		return false
	}
	if c.waiters.Len() > 0 {
		return true
	}
	free := c.free(accepted)
	if c.admitted == 0 && !c.closed {
		c.freeUntil = accepted + free
	}
	return free == 0
}

// free returns how many more senders fit in the queue.
func (c *capacity) free(accepted uint64) uint64 {
	used := accepted - c.progress.started() + c.admitted
	return c.limit - min(used, c.limit)
}

// join puts a sender at the end of the line. It must call leave when it has finished waiting.
func (c *capacity) join(accepted uint64) *waitingSender {
	s := &waitingSender{admitted: make(chan struct{})}
	s.element = c.waiters.PushBack(s)
	c.contended.Store(true)
	c.freeUntil = 0
	// The runner may have freed a place just before contended was set.
	c.admit(accepted)
	return s
}

// leave ends a sender's wait, and reports whether it was admitted.
func (c *capacity) leave(s *waitingSender) (admitted bool) {
	if s.element != nil {
		c.remove(s)
		return false
	}
	c.admitted--
	return true
}

// admit wakes as many senders as fit. Once the dispatcher is closing it wakes
// them all, so that they can be refused.
func (c *capacity) admit(accepted uint64) {
	for c.waiters.Len() > 0 && (c.closed || c.free(accepted) > 0) {
		s, _ := c.waiters.Front().Value.(*waitingSender)
		c.remove(s)
		c.admitted++
		close(s.admitted)
	}
}

func (c *capacity) remove(s *waitingSender) {
	c.waiters.Remove(s.element)
	s.element = nil
	c.contended.Store(c.waiters.Len() > 0)
}

// close wakes every waiting sender, and keeps later ones off Post's fast path.
func (c *capacity) close(accepted uint64) {
	c.closed = true
	c.freeUntil = 0
	c.admit(accepted)
}
