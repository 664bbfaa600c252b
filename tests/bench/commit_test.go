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

func emptyWork(context.Context) (uint8, error) { return 1, nil }

func emptyResult(id uint8, _ error) ppp.Event { return ppp.EventRxr(id, nil) }

// BenchmarkJobs sets empty jobs against goroutines that each have a context to cancel, and send their result over a channel.
func BenchmarkJobs(b *testing.B) {
	const n, workers = 1 << 16, 8
	hooks := &pppHooks{}
	ctx := b.Context()
	d := dispatch.New()
	ref := dispatch.Attach(d, openedPPP(hooks)())
	direct := openedPPP(hooks)()
	pool := commit.NewPool(workers)
	compare(b, n, "job", "goroutine", func() {
		for range n {
			_, err := commit.Submit(ctx, pool, ref, emptyWork, emptyResult)
			must(b, err)
		}
		must(b, d.Drain(ctx))
	}, func() {
		results := make(chan ppp.Event, 1<<14)
		slots := make(chan struct{}, workers)
		for range n {
			ctx, cancel := context.WithCancel(ctx)
			go func() {
				defer cancel()
				select {
				case slots <- struct{}{}:
					ev := emptyResult(emptyWork(ctx))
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

// inlineExecutor finishes each job at once, on the goroutine that submits it.
type inlineExecutor struct{}

func (inlineExecutor) Execute(job *commit.Job)             { job.Finish() }
func (inlineExecutor) Pause(*commit.Job, func() bool) bool { return true }

// BenchmarkSubmit times an empty job from Submit to the handling of its result, without any switch of goroutine.
func BenchmarkSubmit(b *testing.B) {
	d := dispatch.New(dispatch.Manual())
	ref := dispatch.Attach(d, openedPPP(&pppHooks{})())
	b.ReportAllocs()
	for b.Loop() {
		_, err := commit.Submit(b.Context(), inlineExecutor{}, ref, emptyWork, emptyResult)
		must(b, err)
		stepUntilIdle(d)
	}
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
