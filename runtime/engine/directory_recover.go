package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

// receipt is made just before the staging folder is renamed, and outlasts it only by that
// rename. So it proves that a folder at the target is this run's, with no mark in the output.
func (d *directory) receipt() string { return filepath.Join(d.Place(), "committing") }

func (d *directory) writeReceipt() error {
	if err := os.MkdirAll(d.receipt(), 0o777); err != nil {
		return err
	}
	return errors.Join(commit.Flush(filepath.Dir(d.Place())), commit.Flush(d.Place()))
}

func (d *directory) Adopt(_ context.Context, id string) (err error) {
	if d.staged, err = commit.ReopenDirectory(d.path, id, false); err != nil {
		return err
	}
	d.adopted = true
	if d.renamed = exists(d.receipt()) && isGone(d.staged.Staging()); d.renamed && exists(d.path) {
		d.staged, err = commit.ReopenDirectory(d.path, id, true)
	}
	return err
}

func (d *directory) Landed(ctx context.Context) (bool, error) {
	if !d.renamed {
		return false, nil
	} else if !exists(d.path) {
		return false, fmt.Errorf("%s was published, and is no longer there", d.absolute())
	}
	// All that is left of it is to flush the rename.
	return true, d.staged.Commit(ctx)
}

// Suspend leaves files where a commit has moved them, since RecoverTask looks there too.
func (d *directory) Suspend(ctx context.Context) error {
	defer d.forget()
	if d.staged == nil || !exists(d.receipt()) {
		return nil
	}
	if d.renamed && !exists(d.path) {
		return nil // Someone has taken the output away. The receipt keeps later runs from publishing it a second time.
	}
	if err := d.staged.Withdraw(ctx); err != nil {
		return err
	}
	return os.Remove(d.receipt())
}

// RecoverTask takes back what an unfinished Collect has moved, and checks each file's bytes.
func (d *directory) RecoverTask(ctx context.Context, w Winner) (bool, error) {
	for _, file := range w.Files {
		own, collected := d.fileOf(w, file), filepath.Join(d.staged.Staging(), file.Name)
		if isGone(own) && hasSize(collected, file.Size) && os.MkdirAll(filepath.Dir(own), 0o777) == nil {
			_ = os.Rename(collected, own) // If it fails, the task runs again.
		}
		if !isWhole(ctx, own, file) {
			return false, ctx.Err()
		}
	}
	return true, nil
}

// isWhole goes by the size alone if history has no digest.
func isWhole(ctx context.Context, path string, file File) bool {
	if !hasSize(path, file.Size) {
		return false
	}
	if file.Digest == 0 {
		return true
	}
	digest, err := digestFile(ctx, path, func() {})
	return err == nil && digest == file.Digest
}

// emptyStaging removes what an unfinished Collect has moved for tasks that have since run again.
func (d *directory) emptyStaging() error {
	entries, err := os.ReadDir(d.staged.Staging())
	for i := 0; err == nil && i < len(entries); i++ {
		err = os.RemoveAll(filepath.Join(d.staged.Staging(), entries[i].Name()))
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isGone is false for a path that cannot be looked at.
func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func hasSize(path string, size int64) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Size() == size
}
