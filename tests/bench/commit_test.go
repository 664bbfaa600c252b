package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/tests/bench/ppp"
)

// BenchmarkJobs sets empty jobs against goroutines that each have a context to cancel, and send their result over a channel.
func BenchmarkJobs(b *testing.B) {
	const n, workers = 1 << 16, 8
	hooks, ctx, d := &pppHooks{}, b.Context(), dispatch.New()
	ref, direct, pool := dispatch.Attach(d, openedPPP(hooks)()), openedPPP(hooks)(), commit.NewPool(workers)
	work, result := func(context.Context) (uint8, error) { return 1, nil }, func(id uint8, _ error) ppp.Event { return ppp.EventRxr(id, nil) }
	compare(b, n, "job", "goroutine", func() {
		for range n {
			_, err := commit.Submit(ctx, pool, ref, work, result)
			must(b, err)
		}
		must(b, d.Drain(ctx))
	}, func() {
		results, slots := make(chan ppp.Event, 1<<14), make(chan struct{}, workers)
		for range n {
			ctx, cancel := context.WithCancel(ctx)
			go func() {
				defer cancel()
				select {
				case slots <- struct{}{}:
					ev := result(work(ctx))
					<-slots
					results <- ev
				case <-ctx.Done():
				}
			}()
		}
		for range n {
			must(b, direct.Fire(ctx, <-results))
		}
	})
	must(b, d.Close(ctx))
}

// BenchmarkDirectory publishes a folder of small files. By hand, each is flushed as it is written.
func BenchmarkDirectory(b *testing.B) {
	for _, files := range []int{100, 1000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			fill := func(dir string, each func(path string) error) {
				for i := range files {
					path := filepath.Join(dir, fmt.Sprint(i))
					must(b, os.WriteFile(path, make([]byte, 4096), 0o666))
					must(b, each(path))
				}
			}
			compare(b, files, "commit", "by-hand", func() {
				out, err := commit.NewDirectory(filepath.Join(b.TempDir(), "out"))
				must(b, err)
				must(b, out.Setup(b.Context()))
				fill(out.Staging(), func(string) error { return nil })
				must(b, out.Commit(b.Context()))
			}, func() {
				staging := b.TempDir()
				fill(staging, commit.Flush)
				must(b, commit.Flush(staging))
				must(b, os.Rename(staging, staging+"-out"))
				must(b, commit.Flush(filepath.Dir(staging)))
			})
		})
	}
}
