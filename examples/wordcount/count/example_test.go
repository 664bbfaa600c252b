package count_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/examples/wordcount/count"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

func ExampleJob_DAG() {
	dir, err := os.MkdirTemp("", "count")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	job := count.Job{Inputs: []string{filepath.Join(dir, "in")}, Out: filepath.Join(dir, "out")}
	if err := os.WriteFile(job.Inputs[0], []byte("to be or not to be"), 0o666); err != nil {
		fmt.Println(err)
		return
	}
	g := job.DAG(func(work engine.TaskFunc) engine.TaskFunc { return work })
	err = g.Run(context.Background())
	counts, _ := os.ReadFile(filepath.Join(job.Out, "part-00000"))
	fmt.Printf("%q %v\n", counts, err)
	// Output: "be\t2\nto\t2\nnot\t1\nor\t1\n" <nil>
}
