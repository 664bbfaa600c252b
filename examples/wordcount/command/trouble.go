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

// Trouble is the flags that show retries and speculation at work.
type Trouble struct {
	Fail     map[string]int           `placeholder:"VERTEX=N" help:"Fail the first N attempts of task 0 of tokenize, sum or order, after their work. The fourth failure fails the run."`
	Straggle map[string]time.Duration `placeholder:"VERTEX=TIME" help:"Hold up the first attempt of task 0 of a vertex, such as sum=30s, until a twin beats it."`
}

// Validate is for kong.
func (tr Trouble) Validate() error {
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(tr.Fail)), maps.Keys(tr.Straggle)) {
		if !slices.Contains([]string{count.Tokenize, count.Sum, count.Order}, name) {
			return fmt.Errorf("there is no vertex %q, only %s, %s and %s", name, count.Tokenize, count.Sum, count.Order)
		}
	}
	return nil
}

// Wrap fails an attempt after its work, so that there is output to discard.
func (tr Trouble) Wrap(work engine.TaskFunc) engine.TaskFunc {
	return func(ctx context.Context, t *engine.Task) error {
		if delay := tr.Straggle[t.Vertex()]; delay > 0 && t.Index() == 0 && t.Attempt() == 0 {
			select {
			case <-time.After(delay):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		err := work(ctx, t)
		if err == nil && t.Index() == 0 && t.Attempt() < tr.Fail[t.Vertex()] {
			return errors.New("failed as --fail asked")
		}
		return err
	}
}
