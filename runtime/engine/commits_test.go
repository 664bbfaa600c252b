package engine_test

import (
	"cmp"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
)

// slowCommit returns its error after a time, unless it is cancelled first.
type slowCommit struct {
	takes time.Duration
	err   error
}

func (slowCommit) Setup(context.Context) error { return nil }
func (slowCommit) Abort(context.Context) error { return nil }

func (c slowCommit) Commit(ctx context.Context) error {
	return cmp.Or(enginetest.Sleep(ctx, c.takes), c.err)
}

func TestFailedCommitCancelsThoseThatAreLeftWhicheverHaveLanded(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		began := time.Now()
		g.Vertex("v", 1, nothing).
			Output("a", slowCommit{time.Second, nil}).Output("b", slowCommit{time.Minute, errBoom}).Output("c", slowCommit{time.Hour, nil})
		assert.ErrorIs(t, g.Run(t.Context()), errBoom)
		assert.Equal(t, time.Minute, time.Since(began))
	})
}
