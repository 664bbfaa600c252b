package commit

import (
	"context"
	"sync/atomic"
	"time"
)

// jobKey is the context key through which Wait finds its *Job.
type jobKey struct{}

// jobContext is a job's context. It behaves as context.WithCancel(parent) does, but makes that
// call only when something needs it, such as a call of Done. A short job often never does,
// and so saves two allocations and being registered with its parent.
type jobContext struct {
	parent context.Context
	job    *Job
	// inner is set once, when it is first needed or else when the job is cancelled.
	inner atomic.Pointer[cancelContext]
}

// cancelContext is the result of context.WithCancel.
type cancelContext struct {
	context.Context
	cancel context.CancelFunc `sim:"-"`
}

func newCancelContext(parent context.Context) *cancelContext {
	ctx, cancel := context.WithCancel(parent)
	return &cancelContext{ctx, cancel}
}

// alreadyCancelled is the inner context of every job that was cancelled before it needed its own.
var alreadyCancelled = func() *cancelContext {
	c := newCancelContext(context.Background())
	c.cancel()
	return c
}()

// ensureInner returns the inner context, and makes it if there is none.
func (c *jobContext) ensureInner() *cancelContext {
	if inner := c.inner.Load(); inner != nil {
		return inner
	}
	inner := newCancelContext(c.parent)
	won := c.inner.CompareAndSwap(nil, inner)
	if !won {
		inner.cancel()
	}
	return c.inner.Load()
}

// cancel ends the context. If there is no inner context yet, it avoids making one.
func (c *jobContext) cancel() {
	// If the parent has ended first, its error is the one that counts.
	if c.inner.Load() == nil && c.parent.Err() == nil {
		c.inner.CompareAndSwap(nil, alreadyCancelled)
	}
	inner := c.ensureInner()
	if inner != alreadyCancelled {
		inner.cancel()
	}
}

func (c *jobContext) Deadline() (deadline time.Time, ok bool) { return c.parent.Deadline() }

func (c *jobContext) Done() <-chan struct{} { return c.ensureInner().Done() }

func (c *jobContext) Err() error {
	if c.inner.Load() == nil && c.parent.Err() == nil {
		return nil
	}
	return c.ensureInner().Err()
}

func (c *jobContext) Value(key any) any {
	if _, ok := key.(jobKey); ok {
		return c.job
	}
	// Package context looks up a private key to find the nearest context that can be cancelled,
	// for Cause and for derived contexts. That must be the inner one, which exists by then because
	// it has first called Err or Done. alreadyCancelled has no other values, so those come from the parent.
	if inner := c.inner.Load(); inner != nil {
		value := inner.Value(key)
		if value != nil || inner != alreadyCancelled {
			return value
		}
	}
	return c.parent.Value(key)
}

// String keeps package fmt from reading the fields, which would race with cancel.
func (*jobContext) String() string { return "commit.Job.Context" }
