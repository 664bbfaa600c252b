package command

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

func TestProgressRedrawsABarForEachVertex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := engine.NewDAG("bars")
		g.Vertex("slow", 1, func(_ context.Context, t *engine.Task) error {
			t.Progress(0.5)
			time.Sleep(150 * time.Millisecond)
			return nil
		})
		run, err := g.Start(t.Context())
		require.NoError(t, err)
		var terminal strings.Builder
		showProgress(&terminal, run)
		assert.Equal(t, "\x1b[?7l\rslow     [============            ]  50%     0/1 RUNNING\x1b[K\n\x1b[?7h"+
			"\x1b[1A\x1b[?7l\rslow     [========================] 100%     1/1 SUCCEEDED\x1b[K\n\x1b[?7h", terminal.String())
	})
}

func TestLogLinesGoAboveTheBars(t *testing.T) {
	var terminal strings.Builder
	s := &screen{terminal: &terminal}
	s.drawBars([]string{"a", "b"})
	terminal.Reset()
	_, err := s.Write([]byte("warning\n"))
	require.NoError(t, err)
	s.drawBars([]string{"a"})
	assert.Equal(t, "\x1b[2A\x1b[Jwarning\n\x1b[?7l\ra\x1b[K\n\x1b[?7h", terminal.String())
}
