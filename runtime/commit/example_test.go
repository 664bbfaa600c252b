package commit_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

func ExampleDirectory() {
	ctx := context.Background()
	parent, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(parent) }()

	out, _ := commit.NewDirectory(filepath.Join(parent, "report"))
	fmt.Println(out.Setup(ctx), os.WriteFile(filepath.Join(out.Staging(), "total"), []byte("42"), 0o666))
	_, err := os.Stat(filepath.Join(parent, "report"))
	fmt.Println("hidden:", os.IsNotExist(err))

	fmt.Println(out.Commit(ctx))
	total, _ := os.ReadFile(filepath.Join(parent, "report", "total"))
	fmt.Println(string(total))
	// Output:
	// <nil> <nil>
	// hidden: true
	// <nil>
	// 42
}
