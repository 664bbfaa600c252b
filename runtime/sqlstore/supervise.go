package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// unwindGrace is how long a hook has to return after its context has ended.
const unwindGrace = 250 * time.Millisecond

var (
	errAbandoned = errors.New("a hook has ignored the end of its context, and is still running")
	errGoexit    = errors.New("a hook has ended its goroutine")
)

// supervise runs hooks on a new goroutine and waits for them.
// If they are still running shortly after ctx has ended, it abandons them.
func supervise(ctx context.Context, hooks func() error) (abandoned bool, err error) {
	done := make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() { done <- err }()
		err = catchPanic(hooks)
	}()
	select {
	case err := <-done:
		return false, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return false, err
	case <-time.After(unwindGrace):
		return true, errAbandoned
	}
}

// withLimit runs work under a context that ends at the limit.
// If the limit passes, the error wraps ErrStepLimit, whatever work returns.
func withLimit(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := work(limited)
	if limited.Err() == nil || ctx.Err() != nil {
		return err
	}
	if err == nil {
		err = limited.Err()
	}
	return fmt.Errorf("%w (%v): %w", ErrStepLimit, limit, withContextError(limited, err))
}

// runLimited runs work under both withLimit and supervise.
func runLimited(ctx context.Context, limit time.Duration, work func(context.Context)) error {
	return withLimit(ctx, limit, func(ctx context.Context) error {
		_, err := supervise(ctx, func() error {
			work(ctx)
			return nil
		})
		return err
	})
}
