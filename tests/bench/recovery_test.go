package bench

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"testing"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/journal"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// runJournalled has many tasks write a record each, and then one read them all. It returns how many of the many ran.
func runJournalled(b *testing.B, dir string, tasks int, beforeReading func(*journal.Journal)) int64 {
	j, err := journal.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	var ran atomic.Int64
	g := engine.NewDAG("recovery")
	many := g.Vertex("many", tasks, func(_ context.Context, t *engine.Task) error {
		ran.Add(1)
		return t.To("one").Write(0, []byte("record"))
	})
	g.Connect(many, g.Vertex("one", 1, func(ctx context.Context, t *engine.Task) error {
		beforeReading(j)
		read := 0
		for _, err := range t.Read(ctx, "many") {
			read++
			if err != nil {
				return err
			}
		}
		if read != tasks {
			return engine.Fatal(errors.New("records are missing"))
		}
		return nil
	}, engine.ManagedBy(vm.InputReady{})), edge.Broadcast)
	must(b, errors.Join(g.Run(b.Context(), engine.WithHistory(j, "")), j.Close()))
	return ran.Load()
}

// recovery returns a restart of a run that crashed when the many had finished.
func recovery(b *testing.B, tasks int) func() {
	dir, crashed := b.TempDir(), b.TempDir()
	runJournalled(b, dir, tasks, func(j *journal.Journal) { must(b, errors.Join(j.Sync(b.Context()), os.CopyFS(crashed, os.DirFS(dir)))) })
	return func() {
		if ran := runJournalled(b, crashed, tasks, func(*journal.Journal) {}); ran > 0 {
			b.Fatalf("%d finished tasks ran again", ran)
		}
		// A restart writes only a file of its own.
		must(b, os.Remove(crashed+"/journal-000002.db"))
	}
}

func BenchmarkRecovery(b *testing.B) {
	many, few, ratio := inTurns(b, recovery(b, 100_000), recovery(b, 10_000))
	b.ReportMetric(many/1e6, "ms/100k")
	b.ReportMetric(few/1e6, "ms/10k")
	b.ReportMetric(ratio, "100k/10k")
}
