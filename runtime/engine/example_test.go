package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

func listLines(context.Context) ([][]byte, error) {
	return [][]byte{[]byte("to be or"), []byte("not to be")}, nil
}

func split(_ context.Context, t *engine.Task) error {
	for word := range strings.FieldsSeq(string(t.Splits("lines")[0])) {
		if err := t.To("unique").WriteByKey([]byte(word), []byte(word)); err != nil {
			return err
		}
	}
	return nil
}

func unique(ctx context.Context, t *engine.Task) error {
	file, err := t.Create("words", fmt.Sprint("part-", t.Index()))
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for record, err := range t.Read(ctx, "split") {
		word := string(record.Data)
		if err == nil && !seen[word] {
			seen[word] = true
			_, err = fmt.Fprintln(file, word)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, out := context.Background(), filepath.Join(dir, "out")

	g := engine.NewDAG("words")
	splitting := g.Vertex("split", engine.Deferred, split).Input("lines", listLines)
	sifting := g.Vertex("unique", 2, unique).Output("words", engine.Directory(out))
	g.Connect(splitting, sifting, edge.ScatterGather)
	err := g.Run(ctx, engine.WithSlots(4))

	first, _ := os.ReadFile(filepath.Join(out, "part-0"))
	second, _ := os.ReadFile(filepath.Join(out, "part-1"))
	fmt.Println(err, strings.Fields(string(first)), strings.Fields(string(second)))
	// Output: <nil> [to be] [or not]
}
