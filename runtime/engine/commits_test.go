package engine_test

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestSettingUpManyOutputsAllocatesInProportion(t *testing.T) {
	allocated := func(outputs int) uint64 {
		g := engine.NewDAG("d")
		v := g.Vertex("v", 1, nothing)
		for i := range outputs {
			v.Output(fmt.Sprint("o", i), slowCommit{})
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.NoError(t, g.Run(t.Context()))
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, allocated(3000), 20*allocated(300))
}

// The race detector is the judge of this test.
func TestDAGCanBeStartedWhileItsLastRunCleansUp(t *testing.T) {
	g := engine.NewDAG("d")
	g.Vertex("v", 1, func(context.Context, *engine.Task) error { return engine.Fatal(errBoom) }).
		Output("o", engine.Directory(filepath.Join(t.TempDir(), "out")))
	var runs []*engine.Run
	for len(runs) < 10 {
		r, err := g.Start(t.Context())
		if err == nil {
			runs = append(runs, r)
		} else {
			require.ErrorContains(t, err, "is already running")
		}
	}
	for _, r := range runs {
		assert.ErrorIs(t, r.Wait(), errBoom)
	}
}
