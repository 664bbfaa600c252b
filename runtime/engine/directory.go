package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Collector is a committer for an output that attempts write apart from each other, and that keeps only the winners' work.
type Collector interface {
	commit.Committer
	// Place says where attempts write, such as a folder or a table. It is asked after Setup, and tasks get it from Task.Place.
	Place() string
	// Collect comes just before Commit. Attempts that lost may still be running.
	Collect(ctx context.Context, winners []Winner) error
	// Cleanup removes what losers have left, when all attempts have returned. An output gets either this or Abort.
	Cleanup(ctx context.Context) error
}

// Winner is the attempt whose work counts for a task.
type Winner struct {
	Vertex  string
	Attempt model.AttemptID
	// Files lists what it made for this output with Task.Create.
	Files []string
}

// Directory returns the committer of a folder that appears whole or not at all, with the files
// that winning attempts made by Task.Create. If the path exists, the run fails with fs.ErrExist.
func Directory(path string) Collector { return &directory{path: path} }

// attemptsSuffix names the folder, beside the staging folder, in which attempts write.
const attemptsSuffix = ".attempts"

type directory struct {
	path string
	// staged is nil between runs, so that no run can take back what an earlier one published.
	staged *commit.Directory
}

func (d *directory) Setup(ctx context.Context) (err error) {
	if d.staged, err = commit.NewDirectory(d.path); err != nil {
		return err
	}
	return d.staged.Setup(ctx)
}

func (d *directory) Place() string { return d.staged.Staging() + attemptsSuffix }

func (d *directory) Collect(ctx context.Context, winners []Winner) error {
	// Case may not tell names apart, so the disk is asked, and this only finds the culprit.
	makers := map[string]Winner{}
	for _, winner := range winners {
		for _, name := range winner.Files {
			to := filepath.Join(d.staged.Staging(), name)
			if _, err := os.Lstat(to); err == nil {
				return fmt.Errorf("two tasks made the file %q: %s", name, describeMakers(makers[to], winner))
			}
			if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
				return err
			}
			if err := os.Rename(filepath.Join(d.Place(), attemptName(winner.Attempt), name), to); err != nil {
				return err
			}
			makers[to] = winner
		}
	}
	return nil
}

func describeMakers(first, second Winner) string {
	describe := func(w Winner) string { return fmt.Sprintf("task %d of vertex %q", w.Attempt.Task.Index, w.Vertex) }
	if first.Vertex == "" {
		return describe(second) + " and another"
	}
	return describe(first) + " and " + describe(second)
}

func (d *directory) Commit(ctx context.Context) error { return d.staged.Commit(ctx) }

func (d *directory) Abort(ctx context.Context) error {
	if d.staged == nil {
		return nil
	}
	if _, err := os.Lstat(d.Place()); errors.Is(err, syscall.ENOTDIR) {
		d.staged = nil // Setup can have made nothing there, and has told why.
		return nil
	}
	return errors.Join(d.staged.Withdraw(ctx), d.staged.Abort(ctx), d.Cleanup(ctx))
}

func (d *directory) Cleanup(context.Context) error {
	place := d.Place()
	d.staged = nil
	return os.RemoveAll(place)
}
