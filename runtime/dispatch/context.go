package dispatch

import (
	"context"
	"time"
)

// roleKey finds out whether a context is a hook's or a job's.
type roleKey struct{}

type role uint8

const (
	inHook role = iota + 1
	inJob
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
		return inHook
	}
	return c.values.Value(key)
}

// JobContext returns ctx, which may be a hook's, for work that a Promise waits
// for. With it, Post and Call may wait, but Drain and Close refuse to.
func JobContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, roleKey{}, inJob)
}

func checkMayWaitForAll(ctx context.Context) error {
	switch ctx.Value(roleKey{}) {
	case inHook:
		return errInHook
	case inJob:
		return errInJob
	}
	return nil
}

func checkMaySend(ctx context.Context) error {
	if r, _ := ctx.Value(roleKey{}).(role); r == inHook {
		return errInHook
	}
	return ctx.Err()
}
