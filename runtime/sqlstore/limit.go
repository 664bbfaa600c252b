package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// unwindGrace is how long a hook has to return once its context has ended.
const unwindGrace = 250 * time.Millisecond

var (
	errAbandoned = errors.New("a hook has ignored the end of its context, and is still running")
	errGoexit    = errors.New("a hook has ended its goroutine")
)

// supervise runs hooks on a goroutine, and gives up on them soon after ctx has ended. Then abandoned is true.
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

// withLimit runs work under a context that ends at the limit. If that passes, the error is ErrStepLimit, whatever work returns.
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

// busyRows counts the work that is going on for each row's time-outs.
type busyRows struct {
	mu     sync.Mutex
	counts map[string]int
}

// add counts one more piece of work, until done is called.
func (b *busyRows) add(id string) (done func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.counts == nil {
		b.counts = map[string]int{}
	}
	b.counts[id]++
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.counts[id]--
		if b.counts[id] == 0 {
			delete(b.counts, id)
		}
	}
}

func (b *busyRows) contains(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.counts[id] > 0
}
