package journal_test

import (
	"context"
	"fmt"
	"os"

	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/journal"
)

// A second run with the same journal has nothing left to do.
func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()
	g := engine.NewDAG("once")
	g.Vertex("greet", 1, func(context.Context, *engine.Task) error {
		fmt.Println("hello")
		return nil
	})
	for range 2 {
		j, err := journal.Open(dir)
		if err != nil {
			panic(err)
		}
		fmt.Println(g.Run(context.Background(), engine.WithHistory(j, "v1")), j.Close())
	}
	// Output:
	// hello
	// <nil> <nil>
	// <nil> <nil>
}
