package dispatch

import (
	"context"
	"time"
)

// roleKey finds out whether a context is a hook's, with the value inHook{}, or a
// job's, with the *Dispatcher that waits for the job.
type (
	roleKey struct{}
	inHook  struct{}
)

// hookContext has a caller's values but never ends, so that a sender who has gone
// cannot cancel an accepted event.
type hookContext struct{ values context.Context }

// plainHookContext is for events that have no caller.
var plainHookContext context.Context = &hookContext{context.Background()}

func (*hookContext) Deadline() (deadline time.Time, ok bool) { return deadline, false }
func (*hookContext) Done() <-chan struct{}                   { return nil }
func (*hookContext) Err() error                              { return nil }

func (c *hookContext) Value(key any) any {
	if key == (roleKey{}) {
		return inHook{}
	}
	return c.values.Value(key)
}

// Context returns ctx, which may be a hook's, for the work that keeps the promise.
// With it, Post and Call may wait, but this dispatcher's Drain and Close refuse to. Call it once.
func (p *Promise[E]) Context(ctx context.Context) context.Context {
	p.work = workContext{ctx, p.ref.d}
	return &p.work
}

// workContext is part of its Promise, to save an allocation.
type workContext struct {
	context.Context
	d *Dispatcher
}

func (c *workContext) Value(key any) any {
	if key == (roleKey{}) {
		return c.d
	}
	return c.Context.Value(key)
}

func (d *Dispatcher) checkMayWaitForAll(ctx context.Context) error {
	switch role := ctx.Value(roleKey{}); {
	case role == inHook{}:
		return errInHook
	case role == d:
		return errInJob
	case d.manual:
		return errManual
	}
	return nil
}

func checkMaySend(ctx context.Context) error {
	if _, fromHook := ctx.Value(roleKey{}).(inHook); fromHook {
		return errInHook
	}
	return ctx.Err()
}
