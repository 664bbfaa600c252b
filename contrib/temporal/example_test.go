package temporal_test

import (
	"context"
	"log"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/fsmgen/fsmgen/contrib/temporal"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

func connect() (client.Client, *engine.DAG) {
	c, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	g := engine.NewDAG("words")
	g.Vertex("greet", 100, func(context.Context, *engine.Task) error { return nil })
	return c, g
}

func ExampleNewWorker() {
	c, g := connect()
	// On each host. c is a client.Client of Temporal's SDK, and g the same DAG as the engine's.
	err := temporal.NewWorker(c, "words", g).Run(worker.InterruptCh())
	log.Print(err)
}

func ExampleNewLauncher() {
	c, g := connect()
	run := func(ctx context.Context) error {
		// Where the engine runs. 0 is the default patience, 30 seconds.
		launcher, err := temporal.NewLauncher(ctx, c, "words", 0)
		if err != nil {
			return err
		}
		defer launcher.Close()
		err = g.Run(ctx, engine.WithLauncher(launcher), engine.WithSlots(64), engine.WithTempDir("/shared/tmp"))
		return err
	}
	log.Print(run(context.Background()))
}
