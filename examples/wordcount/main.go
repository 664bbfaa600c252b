// Command wordcount counts words with a DAG, as Tez's OrderedWordCount does. See docs/wordcount.md.
//
// Start reading at count/dag.go, which builds the DAG. Package command has the flags, the journal and the
// progress bars, which this program shares with the one in contrib/temporal/wordcount.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/examples/wordcount/command"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

// localCommand runs the DAG's tasks in this process.
type localCommand struct {
	command.Flags
	Workers int `default:"${cores}" placeholder:"N" help:"How many tasks work at once (default: ${cores})."`
	command.Faults
}

// Validate checks the flags. kong calls it after parsing.
func (l *localCommand) Validate() error {
	if l.Workers < 1 {
		return fmt.Errorf("--workers must be at least 1, not %d", l.Workers)
	}
	return errors.Join(l.Flags.Validate(), l.Faults.Validate())
}

func (l *localCommand) Run(ctx context.Context) error {
	options := []engine.Option{engine.WithSlots(l.Workers), engine.WithDefaults(engine.Speculate(engine.Speculation{}))}
	if l.Straggle != nil {
		options = append(options, command.EagerSpeculation)
	}
	return l.Count(ctx, l.Faults, options...)
}

func main() { command.Main(&localCommand{}) }
