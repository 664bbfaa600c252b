package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/examples/wordcount/count"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

// Faults holds the flags that inject failures and delays, to show retries and speculation at work.
type Faults struct {
	Fail     map[string]int           `placeholder:"VERTEX=N" help:"Fail the first N attempts of task 0 of tokenize, sum or order, after their work. The fourth failure fails the run."`
	Straggle map[string]time.Duration `placeholder:"VERTEX=TIME" help:"Hold up the first attempt of task 0 of a vertex, such as sum=30s, until a speculative attempt beats it."`
}

// Validate checks that the flags name real vertices.
func (f Faults) Validate() error {
	names := slices.Collect(maps.Keys(f.Fail))
	names = slices.AppendSeq(names, maps.Keys(f.Straggle))
	for _, name := range names {
		if !slices.Contains([]string{count.Tokenize, count.Sum, count.Order}, name) {
			return fmt.Errorf("there is no vertex %q, only %s, %s and %s", name, count.Tokenize, count.Sum, count.Order)
		}
	}
	return nil
}

// Wrap returns a task function that runs work with the faults injected. A failure comes after the work, so that
// the engine has output to discard.
func (f Faults) Wrap(work engine.TaskFunc) engine.TaskFunc {
	return func(ctx context.Context, t *engine.Task) error {
		if delay := f.Straggle[t.Vertex()]; delay > 0 && t.Index() == 0 && t.Attempt() == 0 {
			select {
			case <-time.After(delay):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		err := work(ctx, t)
		if err == nil && t.Index() == 0 && t.Attempt() < f.Fail[t.Vertex()] {
			return errors.New("failed as --fail asked")
		}
		return err
	}
}
