package temporal

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/fsmgen/fsmgen/contrib/temporal/internal/devserver"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

// BenchmarkTask sets empty standalone activities against as many tasks, of which half write a record and half read one.
func BenchmarkTask(b *testing.B) {
	const tasks = 200
	// By default the server hands work out twenty times a second, which would hide any cost of the launcher.
	server := devserver.Start(b, "--dynamic-config-value", "history.transferProcessorMaxPollRPS=100000")
	for _, slots := range []int{1, 16} {
		b.Run(fmt.Sprint(slots, "-at-once"), func(b *testing.B) {
			c := cluster{b, server.Client(), engine.NewDAG("cost")}
			c.g.Connect(
				c.g.Vertex("from", tasks/2, func(_ context.Context, t *engine.Task) error { return t.To("to").Write(0, []byte("word")) }),
				c.g.Vertex("to", tasks/2, func(ctx context.Context, t *engine.Task) error {
					for _, err := range t.Read(ctx, "from") {
						return err
					}
					return engine.Fatal(fmt.Errorf("task %d has no record", t.Index()))
				}), edge.OneToOne)
			w := NewWorker(c.client, c.Name(), c.g)
			w.RegisterActivityWithOptions(func(context.Context) error { return nil }, activity.RegisterOptions{Name: "bare"})
			require.NoError(b, w.Start())
			defer w.Stop()
			launcher := c.launcher()
			var ours, bare, ratios []float64
			for b.Loop() {
				ours = append(ours, timeEach(b, tasks, func() error { return c.g.Run(b.Context(), launcher, engine.WithSlots(slots)) }))
				bare = append(bare, timeEach(b, tasks, func() error { return runBare(c, tasks, slots) }))
				ratios = append(ratios, ours[len(ours)-1]/bare[len(bare)-1])
			}
			b.ReportMetric(0, "ns/op")
			for unit, values := range map[string][]float64{"ms/task": ours, "ms/activity": bare, "task/activity": ratios} {
				b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
			}
		})
	}
}

func timeEach(b *testing.B, n int, work func() error) (milliseconds float64) {
	start := time.Now()
	require.NoError(b, work())
	return time.Since(start).Seconds() * 1000 / float64(n)
}

func runBare(c cluster, n, atOnce int) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for range n {
		group.Go(func() error {
			handle, err := c.client.ExecuteActivity(c.Context(), client.StartActivityOptions{ID: rand.Text(), TaskQueue: c.Name(), StartToCloseTimeout: time.Minute}, "bare")
			if err != nil {
				return err
			}
			return handle.Get(c.Context(), nil)
		})
	}
	return group.Wait()
}
