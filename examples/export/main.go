// Command export writes a table of squares into a new folder, which appears only
// when it is whole. After Ctrl-C, it does not appear.
package main

//go:generate go tool fsmgen gen --strict export.fsm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: export NEW-FOLDER")
	}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(interrupted, os.Args[1])
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(interrupted context.Context, target string) error {
	dir, err := commit.NewDirectory(target)
	if err != nil {
		return err
	}
	d := dispatch.New()
	e := newExporter(d, commit.NewPool(2), dir, func(context.Context) error {
		var table []byte
		for n := range 1000 {
			table = fmt.Appendf(table, "%d\t%d\n", n, n*n)
		}
		return os.WriteFile(filepath.Join(dir.Staging(), "squares.tsv"), table, 0o666)
	})
	// Close waits for the jobs and for all that follows from them. Only Send gets in meanwhile.
	defer context.AfterFunc(interrupted, func() { _ = e.ref.Send(ExportEventCancel()) })()
	ctx := context.WithoutCancel(interrupted)
	if err := errors.Join(e.ref.Post(ctx, ExportEventStart()), d.Close(ctx)); err != nil {
		return err
	}
	if e.machine.State() != ExportStatePublished {
		return cmp.Or(e.err, errCancelled)
	}
	return nil
}
