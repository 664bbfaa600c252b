package committer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/internal/disk"
)

// directory commits a folder. Each attempt writes to a folder of its own, inside a hidden scratch folder.
// Collect moves the winners' files to the staging folder, and Commit renames that to the target.
//
// With a history, it makes a receipt in the scratch folder just before that rename. A receipt
// without a staging folder proves that the folder at the target is this run's, with no mark in the output.
type directory struct {
	path string
	// staged is nil between runs, so that no run can take back what an earlier one published.
	staged  *commit.Directory
	adopted adoption
}

// adoption is what Adopt has found.
type adoption uint8

const (
	// notAdopted is the state in a run without a history.
	notAdopted adoption = iota
	// adoptedUnpublished means that no earlier run has left the folder published.
	adoptedUnpublished
	// adoptedPublished means that an earlier run has renamed the staging folder to the target.
	adoptedPublished
)

// Directory returns the committer of a folder. It is also a Suspender and a Verifier.
func Directory(path string) Collector { return &directory{path: path} }

// FolderOf returns the absolute path of a Directory. For any other committer it reports false.
func FolderOf(c commit.Committer) (path string, isDirectory bool) {
	d, isDirectory := c.(*directory)
	if !isDirectory {
		return "", false
	}
	return d.absolute(), true
}

func (d *directory) absolute() string {
	path, _ := filepath.Abs(d.path) // Setup reports an error.
	return path
}

func (d *directory) Place() string { return d.staged.Staging() + commit.ScratchSuffix }

func (d *directory) receipt() string { return filepath.Join(d.Place(), "committing") }

// attemptPath is where a winner has written one of its files.
func (d *directory) attemptPath(w Winner, file File) string {
	return filepath.Join(d.Place(), protocol.AttemptName(w.Attempt), file.Name)
}

// stagedPath is where Collect moves a file.
func (d *directory) stagedPath(file File) string { return filepath.Join(d.staged.Staging(), file.Name) }

func (d *directory) Adopt(_ context.Context, id string) error {
	var err error
	d.staged, err = commit.ReopenDirectory(d.path, id, false)
	if err != nil {
		return err
	}
	d.adopted = adoptedUnpublished
	if !disk.Exists(d.receipt()) || !disk.IsGone(d.staged.Staging()) {
		return nil
	}
	d.adopted = adoptedPublished
	if disk.Exists(d.path) {
		d.staged, err = commit.ReopenDirectory(d.path, id, true)
	}
	return err
}

func (d *directory) Landed(ctx context.Context) (bool, error) {
	if d.adopted != adoptedPublished {
		return false, nil
	}
	if !disk.Exists(d.path) {
		return false, fmt.Errorf("%s was published, and is no longer there", d.absolute())
	}
	// All that is left of the commit is to flush the rename.
	return true, d.staged.Commit(ctx)
}

func (d *directory) Setup(ctx context.Context) error {
	var err error
	if d.adopted == notAdopted {
		d.staged, err = commit.NewDirectory(d.path)
	}
	if err != nil {
		return err
	}
	if err := d.staged.Setup(ctx); err != nil {
		return err
	}
	_, err = d.staged.MakeScratch()
	return err
}

// RecoverTask takes back what an unfinished Collect has moved, and checks each file's bytes.
func (d *directory) RecoverTask(ctx context.Context, w Winner) (bool, error) {
	for _, file := range w.Files {
		own := d.attemptPath(w, file)
		if disk.IsGone(own) && disk.HasSize(d.stagedPath(file), file.Size) {
			_ = move(d.stagedPath(file), own) // If this fails, the task runs again.
		}
		if !isWhole(ctx, own, file) {
			return false, ctx.Err()
		}
	}
	return true, nil
}

// isWhole goes by the size alone if history has no digest.
func isWhole(ctx context.Context, path string, file File) bool {
	if !disk.HasSize(path, file.Size) {
		return false
	}
	if file.Digest == 0 {
		return true
	}
	digest, err := disk.Digest(ctx, path, func() {})
	return err == nil && digest == file.Digest
}

func (d *directory) Collect(ctx context.Context, winners []Winner) error {
	if err := d.emptyStaging(); err != nil {
		return err
	}
	// A file system may ignore case, so the disk says whether a name is taken. This map only says by whom.
	makers := map[string]Winner{}
	for _, winner := range winners {
		for _, file := range winner.Files {
			to := d.stagedPath(file)
			if disk.Exists(to) {
				return fmt.Errorf("two tasks made the file %q: %s", file.Name, describeMakers(makers[to], winner))
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := move(d.attemptPath(winner, file), to); err != nil {
				return err
			}
			makers[to] = winner
		}
	}
	return nil
}

// emptyStaging removes what an unfinished Collect has moved for tasks that have since run again.
func (d *directory) emptyStaging() error {
	entries, err := os.ReadDir(d.staged.Staging())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := os.RemoveAll(filepath.Join(d.staged.Staging(), entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// move renames a file, and makes the folders that its new name needs.
func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func describeMakers(first, second Winner) string {
	describe := func(w Winner) string { return fmt.Sprintf("task %d of vertex %q", w.Attempt.Task.Index, w.Vertex) }
	if first.Vertex == "" {
		return describe(second) + " and another"
	}
	return describe(first) + " and " + describe(second)
}

func (d *directory) Commit(ctx context.Context) error {
	if d.adopted != notAdopted {
		if err := d.writeReceipt(); err != nil {
			return err
		}
	}
	return d.staged.Commit(ctx)
}

func (d *directory) writeReceipt() error {
	if err := os.MkdirAll(d.receipt(), 0o777); err != nil {
		return err
	}
	return errors.Join(commit.Flush(filepath.Dir(d.Place())), commit.Flush(d.Place()))
}

// Suspend leaves files where a commit has moved them, since RecoverTask looks there too.
func (d *directory) Suspend(ctx context.Context) error {
	defer d.endRun()
	if d.staged == nil || !disk.Exists(d.receipt()) {
		return nil
	}
	if d.adopted == adoptedPublished && !disk.Exists(d.path) {
		return nil // Someone has taken the output away. The receipt keeps later runs from publishing it a second time.
	}
	if err := d.staged.Withdraw(ctx); err != nil {
		return err
	}
	return os.Remove(d.receipt())
}

func (d *directory) Abort(ctx context.Context) error {
	defer d.endRun()
	if d.staged == nil {
		return nil
	}
	if _, err := os.Lstat(d.Place()); errors.Is(err, syscall.ENOTDIR) {
		return nil // A part of the path is a file. Setup has reported that, and can have made nothing.
	}
	// In this order, the receipt tells the truth wherever a crash falls.
	if err := d.staged.Withdraw(ctx); err != nil {
		return err
	}
	return d.removeHiddenFolders(ctx)
}

func (d *directory) Cleanup(ctx context.Context) error {
	defer d.endRun()
	if d.staged == nil {
		return nil // It is wrapped in a committer that passes no Adopt on.
	}
	return d.removeHiddenFolders(ctx)
}

// removeHiddenFolders removes the scratch folder itself, since an earlier run may have made it.
func (d *directory) removeHiddenFolders(ctx context.Context) error {
	if err := os.RemoveAll(d.Place()); err != nil {
		return err
	}
	return d.staged.Abort(ctx)
}

// endRun makes the committer ready for another run. It leaves path alone, since the next run's plan may be reading that.
func (d *directory) endRun() {
	d.staged = nil
	d.adopted = notAdopted
}
