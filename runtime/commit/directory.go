package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/internal/disk"
)

// Directory is a Committer for a folder that appears whole or not at all. Write
// into Staging, and Commit renames that to the target. It never replaces anything:
// if the target exists, Setup and Commit fail with fs.ErrExist.
type Directory struct {
	target, staging string
	// id ends the name of the staging folder.
	id        string
	published bool
	// reopenable says that a later process may take the hidden folders over. Otherwise lock marks them as this one's.
	reopenable bool
	lock       *disk.Lock
	hasScratch bool
	// syncErr is a failed fsync of staged data. The system reports that only once, so a second try would seem to work.
	syncErr error
	flush   func(path string, isDir bool) error
}

// NewDirectory touches no file. If its process dies, a later Setup for the same target removes its hidden folders.
func NewDirectory(target string) (*Directory, error) {
	d, err := ReopenDirectory(target, rand.Text(), false)
	if err != nil {
		return nil, err
	}
	d.reopenable = false
	return d, nil
}

// ReopenDirectory is NewDirectory with a staging folder that is named after the first ten letters
// of id, so that a later process can find it. published says that an earlier one has committed it.
// No other Directory removes its hidden folders.
func ReopenDirectory(target, id string, published bool) (*Directory, error) {
	if target == "" {
		return nil, errors.New("commit: the output folder has no name")
	}
	target, err := filepath.Abs(target)
	if err != nil {
		return nil, err
	}
	d := &Directory{target: target, id: fmt.Sprintf("%.10s", id), published: published, reopenable: true, flush: flush}
	// A rename is atomic only within one file system, so staging is beside the target.
	d.staging = d.hiddenPath(d.id)
	return d, nil
}

// StagingPrefix returns how the names of a target's hidden folders begin.
func StagingPrefix(target string) string {
	return fmt.Sprintf(".%.40s.staging-", filepath.Base(target))
}

// Staging returns the hidden folder to write into, between Setup and Commit.
func (d *Directory) Staging() string { return d.staging }

// Setup makes the staging folder, and any folders above it. It first removes
// the hidden folders that dead processes have left for the same target.
func (d *Directory) Setup(context.Context) error {
	d.removeLeftovers()
	if err := d.checkTargetIsFree(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(d.target), 0o777); err != nil {
		return err
	}
	d.takeLock()
	return os.MkdirAll(d.staging, 0o777)
}

// ScratchSuffix follows the name of the staging folder in that of the scratch folder.
const ScratchSuffix = ".attempts"

// MakeScratch makes a second hidden folder after Setup, for files that may never be published, and returns its path.
// They can be moved from there into Staging. It stays until Abort, so call that after a Commit too.
func (d *Directory) MakeScratch() (string, error) {
	d.hasScratch = true
	path := d.staging + ScratchSuffix
	return path, os.MkdirAll(path, 0o777)
}

// Commit flushes everything staged to the disk, renames the folder, and flushes the
// rename. If only that last part fails, the output is visible, and Commit can be tried again.
func (d *Directory) Commit(ctx context.Context) error {
	if !d.published {
		// Should something appear after the check, a rename onto it fails unless it is an empty folder.
		if err := errors.Join(d.flushStaging(ctx), d.checkTargetIsFree()); err != nil {
			return err
		}
		if d.lock != nil && !d.lock.Intact() {
			return fmt.Errorf("will not publish %s: its lock file is gone, so another process may have removed staged files", d.target)
		}
		if err := os.Rename(d.staging, d.target); err != nil {
			return err
		}
		d.published = true
		if !d.hasScratch {
			d.releaseLock()
		}
	}
	// Any folder above may be new, from this Setup or another's.
	for dir := d.target; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if err := d.flush(dir, true); err != nil {
			return err
		}
	}
	return nil
}

func (d *Directory) flushStaging(ctx context.Context) error {
	if d.syncErr != nil {
		return d.syncErr
	}
	err := filepath.WalkDir(d.staging, func(path string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if !entry.IsDir() && !entry.Type().IsRegular() {
			return nil
		}
		return d.flush(path, entry.IsDir())
	})
	if errors.As(err, new(*disk.SyncError)) {
		d.syncErr = err
	}
	return err
}

// Abort removes the hidden folders. It leaves an output that is already published, and the folders above.
func (d *Directory) Abort(context.Context) error {
	if d.hasScratch {
		if err := os.RemoveAll(d.staging + ScratchSuffix); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(d.staging); err != nil {
		return err
	}
	d.releaseLock()
	return nil
}

// Withdraw undoes this Directory's own Commit, for an output that must not stand without others.
// The folder vanishes whole and is staged again, for Abort to remove.
func (d *Directory) Withdraw(context.Context) error {
	if !d.published {
		return nil
	}
	d.takeLock()
	if err := os.Rename(d.target, d.staging); err != nil {
		if !d.hasScratch {
			d.releaseLock()
		}
		return err
	}
	d.published = false
	return d.flush(filepath.Dir(d.target), true)
}

func (d *Directory) checkTargetIsFree() error {
	if exists(d.target) {
		return fmt.Errorf("will not replace %s: %w", d.target, fs.ErrExist)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Flush writes a file, or a folder's list of names, through to the disk.
// It is no error if the file system cannot flush folders.
func Flush(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return flush(path, info.IsDir())
}

func flush(path string, isDir bool) error {
	if isDir {
		return disk.FlushFolder(path)
	}
	return disk.FlushFile(path)
}
