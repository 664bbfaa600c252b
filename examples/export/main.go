// Command export writes a table of squares into a new folder, which appears only
// when it is complete. After Ctrl-C, it does not appear.
//
// It shows how a machine runs slow work. export.fsm has the states, exporter.go has the hooks,
// which start each step as a job, and export_test.go tries many orders of events in the simulator.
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
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run exports into the target folder, and cancels the export if interrupted ends first.
func run(interrupted context.Context, target string) error {
	dir, err := commit.NewDirectory(target)
	if err != nil {
		return err
	}
	write := func(context.Context) error { return writeSquares(dir.Staging()) }
	d := dispatch.New()
	e := newExporter(d, commit.NewPool(2), dir, write)

	// Ctrl-C becomes an event. This uses Send, because a dispatcher that is closing refuses Post.
	stop := context.AfterFunc(interrupted, func() { _ = e.ref.Send(ExportEventCancel()) })
	defer stop()

	// The machine must be able to clean up after Ctrl-C, so its context is never cancelled.
	ctx := context.WithoutCancel(interrupted)
	postErr := e.ref.Post(ctx, ExportEventStart())
	// Close waits for the jobs, and for all the events that follow from them.
	closeErr := d.Close(ctx)
	if err := errors.Join(postErr, closeErr); err != nil {
		return err
	}
	if e.machine.State() != ExportStatePublished {
		return cmp.Or(e.err, errCancelled)
	}
	return nil
}

func writeSquares(dir string) error {
	var table []byte
	for n := range 1000 {
		table = fmt.Appendf(table, "%d\t%d\n", n, n*n)
	}
	return os.WriteFile(filepath.Join(dir, "squares.tsv"), table, 0o666)
}
