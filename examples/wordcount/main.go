// Command wordcount counts words with a DAG, as Tez's OrderedWordCount does.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/examples/wordcount/command"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

type local struct {
	command.Flags
	Workers int `default:"${cores}" placeholder:"N" help:"How many tasks work at once (default: ${cores})."`
	command.Trouble
}

func (l *local) Validate() error {
	if l.Workers < 1 {
		return fmt.Errorf("--workers must be at least 1, not %d", l.Workers)
	}
	return errors.Join(l.Flags.Validate(), l.Trouble.Validate())
}

func (l *local) Run(ctx context.Context) error {
	options := []engine.Option{engine.WithSlots(l.Workers), engine.WithDefaults(engine.Speculate(engine.Speculation{}))}
	if l.Straggle != nil {
		options = append(options, command.EagerTwins)
	}
	return l.Count(ctx, l.Trouble, options...)
}

func main() { command.Main(&local{}) }
