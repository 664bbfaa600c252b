package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Directory is a Committer for a folder that appears whole or not at all. Write
// into Staging, and Commit renames that to the target. It never replaces anything:
// if the target exists, Setup and Commit fail with fs.ErrExist.
type Directory struct {
	target, staging string
	// anchor is the nearest folder above the target that was there before Setup.
	anchor    string
	published bool
}

// NewDirectory touches no file.
func NewDirectory(target string) (*Directory, error) {
	if target == "" {
		return nil, errors.New("commit: the output folder has no name")
	}
	target, err := filepath.Abs(target)
	if err != nil {
		return nil, err
	}
	// A rename is atomic only within one file system, so staging is beside the target.
	staging := fmt.Sprintf(".%.40s.staging-%.10s", filepath.Base(target), rand.Text())
	return &Directory{target: target, staging: filepath.Join(filepath.Dir(target), staging)}, nil
}

// Staging returns the hidden folder to write into, between Setup and Commit.
func (d *Directory) Staging() string { return d.staging }

// Setup makes the staging folder, and any folders above it.
func (d *Directory) Setup(context.Context) error {
	if err := d.checkTargetIsFree(); err != nil {
		return err
	}
	if d.anchor == "" {
		d.anchor = filepath.Dir(d.target)
		for d.anchor != filepath.Dir(d.anchor) && !exists(d.anchor) {
			d.anchor = filepath.Dir(d.anchor)
		}
	}
	return os.MkdirAll(d.staging, 0o777)
}

// Commit flushes everything staged to the disk, renames the folder, and flushes the
// rename. If only that last part fails, the output is visible, and Commit can be tried again.
func (d *Directory) Commit(ctx context.Context) error {
	if !d.published {
		err := filepath.WalkDir(d.staging, func(path string, entry fs.DirEntry, err error) error {
			if err = errors.Join(err, ctx.Err()); err != nil || !entry.IsDir() && !entry.Type().IsRegular() {
				return err
			}
			return flush(path, entry.IsDir())
		})
		// Should something appear after this check, a rename onto it fails unless it is an empty folder.
		if err = errors.Join(err, d.checkTargetIsFree()); err != nil {
			return err
		}
		if err := os.Rename(d.staging, d.target); err != nil {
			return err
		}
		d.published = true
	}
	for dir := filepath.Dir(d.target); ; dir = filepath.Dir(dir) {
		if err := flush(dir, true); err != nil || dir == d.anchor || dir == filepath.Dir(dir) {
			return err
		}
	}
}

// Abort removes the staging folder. It leaves an output that is already published.
func (d *Directory) Abort(context.Context) error { return os.RemoveAll(d.staging) }

func (d *Directory) checkTargetIsFree() error {
	if exists(d.target) {
		return fmt.Errorf("commit: will not replace %s: %w", d.target, fs.ErrExist)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func flush(path string, isDir bool) error {
	mode := os.O_RDONLY
	// Windows flushes only files, and only those open for writing.
	if runtime.GOOS == "windows" {
		if mode = os.O_WRONLY; isDir {
			return nil
		}
	}
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
