package engine

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// slowCommit returns its error after a time, unless it is cancelled first.
type slowCommit struct {
	takes time.Duration
	err   error
}

func (slowCommit) Setup(context.Context) error { return nil }
func (slowCommit) Abort(context.Context) error { return nil }

func (c slowCommit) Commit(ctx context.Context) error {
	select {
	case <-time.After(c.takes):
		return c.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestFailedCommitCancelsThoseThatAreLeftWhicheverHaveLanded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken, began, g := errors.New("broken"), time.Now(), NewDAG("d")
		g.Vertex("v", 1, func(context.Context, *Task) error { return nil }).
			Output("a", slowCommit{time.Second, nil}).Output("b", slowCommit{time.Minute, broken}).Output("c", slowCommit{time.Hour, nil})
		assert.ErrorIs(t, g.Run(t.Context()), broken)
		assert.Equal(t, time.Minute, time.Since(began))
	})
}
