package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

// Directory returns the committer of a folder that appears whole or not at all, with the files
// that winning attempts made by Task.Create. If the path exists, the run fails with fs.ErrExist.
// It is a Suspender and a Verifier too.
func Directory(path string) Collector { return &directory{path: path} }

type directory struct {
	path string
	// staged is nil between runs, so that no run can take back what an earlier one published.
	staged *commit.Directory
	// renamed says that an earlier run of the same history has published it.
	adopted, renamed bool
}

func (d *directory) absolute() string {
	path, _ := filepath.Abs(d.path) // Setup reports an error.
	return path
}

func (d *directory) Setup(ctx context.Context) (err error) {
	if !d.adopted {
		if d.staged, err = commit.NewDirectory(d.path); err != nil {
			return err
		}
	}
	if err := d.staged.Setup(ctx); err != nil {
		return err
	}
	_, err = d.staged.MakeScratch()
	return err
}

func (d *directory) Place() string { return d.staged.Staging() + commit.ScratchSuffix }

func (d *directory) Collect(ctx context.Context, winners []Winner) error {
	if err := d.emptyStaging(); err != nil {
		return err
	}
	// Case may not tell names apart, so the disk is asked, and this only finds the culprit.
	makers := map[string]Winner{}
	for _, winner := range winners {
		for _, file := range winner.Files {
			to := filepath.Join(d.staged.Staging(), file.Name)
			if exists(to) {
				return fmt.Errorf("two tasks made the file %q: %s", file.Name, describeMakers(makers[to], winner))
			}
			if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
				return err
			}
			if err := os.Rename(d.fileOf(winner, file), to); err != nil {
				return err
			}
			makers[to] = winner
		}
	}
	return nil
}

func (d *directory) fileOf(w Winner, file File) string {
	return filepath.Join(d.Place(), attemptName(w.Attempt), file.Name)
}

func describeMakers(first, second Winner) string {
	describe := func(w Winner) string { return fmt.Sprintf("task %d of vertex %q", w.Attempt.Task.Index, w.Vertex) }
	if first.Vertex == "" {
		return describe(second) + " and another"
	}
	return describe(first) + " and " + describe(second)
}

func (d *directory) Commit(ctx context.Context) error {
	if d.adopted {
		if err := d.writeReceipt(); err != nil {
			return err
		}
	}
	return d.staged.Commit(ctx)
}

func (d *directory) Abort(ctx context.Context) error {
	defer d.forget()
	if d.staged == nil {
		return nil
	}
	if _, err := os.Lstat(d.Place()); errors.Is(err, syscall.ENOTDIR) {
		return nil // Setup can have made nothing there, and has told why.
	}
	// In this order, the receipt tells the truth wherever a crash falls.
	if err := d.staged.Withdraw(ctx); err != nil {
		return err
	}
	return d.removeHiddenFolders(ctx)
}

func (d *directory) Cleanup(ctx context.Context) error {
	defer d.forget()
	if d.staged == nil {
		return nil // It is wrapped in a committer that passes no Adopt on.
	}
	return d.removeHiddenFolders(ctx)
}

// removeHiddenFolders removes the folder of the attempts itself, since an earlier run may have made it.
func (d *directory) removeHiddenFolders(ctx context.Context) error {
	if err := os.RemoveAll(d.Place()); err != nil {
		return err
	}
	return d.staged.Abort(ctx)
}

func (d *directory) forget() { d.staged, d.adopted, d.renamed = nil, false, false }
