// Command wordcount is examples/wordcount with its tasks on Temporal workers.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/fsmgen/fsmgen/contrib/temporal"
	"github.com/fsmgen/fsmgen/examples/wordcount/command"
	"github.com/fsmgen/fsmgen/examples/wordcount/count"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

func main() {
	command.Main(&struct {
		Count  countCommand  `cmd:"" help:"Run the engine. Every worker must see the inputs, --state and the folder above --out at the same paths."`
		Worker workerCommand `cmd:"" help:"Run tasks until Ctrl-C."`
	}{})
}

// countCommand runs the engine, which sends each attempt to a worker.
type countCommand struct {
	command.Flags
	Slots     int           `default:"8" help:"How many tasks work at once, on all workers together."`
	Patience  time.Duration `default:"30s" help:"How long a worker or the server may be silent before an attempt fails."`
	Speculate bool          `help:"Start a speculative attempt beside a slow one after about a second."`
	Server    serverFlags   `embed:""`
}

func (c *countCommand) Validate() error {
	if c.State == "" {
		return errors.New("--state must name a folder that all hosts share")
	}
	if c.Slots < 1 || c.Patience < temporal.MinPatience {
		return fmt.Errorf("--slots must be at least 1, and --patience at least %v", temporal.MinPatience)
	}
	return c.Flags.Validate()
}

func (c *countCommand) Run(ctx context.Context) error {
	if c.Abandon {
		return c.Count(ctx, command.Faults{}) // No task runs, so it needs no server.
	}
	connection, err := c.Server.dial(ctx)
	if err != nil {
		return err
	}
	defer connection.Close()
	launcher, err := temporal.NewLauncher(ctx, connection, c.Server.Queue, c.Patience)
	if errors.Is(err, temporal.ErrNoWorker) {
		return fmt.Errorf("%w; start one with `wordcount worker`", err)
	}
	if err != nil {
		return err
	}
	defer launcher.Close()
	options := []engine.Option{engine.WithLauncher(launcher), engine.WithSlots(c.Slots)}
	if c.Speculate {
		options = append(options, command.EagerSpeculation)
	}
	return c.Count(ctx, command.Faults{}, options...)
}

// workerCommand runs the attempts that an engine sends.
type workerCommand struct {
	command.Faults
	Server serverFlags `embed:""`
}

func (w *workerCommand) Run(ctx context.Context) error {
	connection, err := w.Server.dial(ctx)
	if err != nil {
		return err
	}
	defer connection.Close()
	// A worker needs only the DAG's functions. The paths arrive with each attempt, so the job can be empty.
	g := count.Job{}.DAG(func(work engine.TaskFunc) engine.TaskFunc { return logged(w.Wrap(work)) })
	tasks := temporal.NewWorker(connection, w.Server.Queue, g)
	stop := make(chan any)
	context.AfterFunc(ctx, func() { close(stop) })
	return tasks.Run(stop)
}

// logged wraps a task function so that it prints when each attempt starts and ends.
func logged(work engine.TaskFunc) engine.TaskFunc {
	return func(ctx context.Context, t *engine.Task) error {
		name := fmt.Sprintf("%s task %d attempt %d:", t.Vertex(), t.Index(), t.Attempt())
		fmt.Fprintln(os.Stderr, name, "started")
		err := work(ctx, t)
		if err == nil {
			fmt.Fprintln(os.Stderr, name, "done")
		} else {
			fmt.Fprintln(os.Stderr, name, err)
		}
		return err
	}
}
