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
	// id is the end of the staging folder's name, and the name of the lock file.
	id string
	// published is set once the staging folder has been renamed to the target.
	published bool
	// reopenable is set if a later process may take over the hidden folders. They then have no lock.
	reopenable bool
	// lock shows other processes that the hidden folders are in use. It is nil while none is held.
	lock       *disk.Lock
	hasScratch bool
	// syncErr is a failed fsync of staged data. The system reports that only once,
	// so a second try would seem to succeed.
	syncErr error
	// flush is replaced in tests.
	flush func(path string, isDir bool) error
}

// NewDirectory returns a Directory for the target path, and touches no file. If its process
// dies, a later Setup for the same target removes its hidden folders.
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
		if err := d.publish(ctx); err != nil {
			return err
		}
	}
	// Any folder above the target may be new, made by this Setup or by another.
	for dir := d.target; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if err := d.flush(dir, true); err != nil {
			return err
		}
	}
	return nil
}

// publish flushes the staging folder and renames it to the target.
func (d *Directory) publish(ctx context.Context) error {
	flushErr := d.flushStaging(ctx)
	// If something appears after this check, the rename fails, unless that is an empty folder.
	targetErr := d.checkTargetIsFree()
	if err := errors.Join(flushErr, targetErr); err != nil {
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
	return nil
}

// flushStaging flushes every regular file and folder under the staging folder.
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
	var syncErr *disk.SyncError
	if errors.As(err, &syncErr) {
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

// A Directory from NewDirectory holds a lock on a file for as long as it has hidden folders. A lock file
// that nobody holds therefore marks the folders of a process that has died. Folders with no lock file
// are never removed, so those of ReopenDirectory stay for the process that takes them over.

// hiddenPath returns the path beside the target whose name is the staging prefix and then name.
func (d *Directory) hiddenPath(name string) string {
	return filepath.Join(filepath.Dir(d.target), StagingPrefix(d.target)+name)
}

// lockFolder returns the folder of the target's lock files. With a folder of their own, they can be
// found without listing everything beside the target. Its name is longer than any id, so it cannot
// clash with a staging folder.
func (d *Directory) lockFolder() string { return d.hiddenPath("owner-locks") }

// takeLock marks this Directory's folders as in use. If it cannot, they have no lock file,
// and so no other process removes them.
func (d *Directory) takeLock() {
	if d.reopenable || d.lock != nil {
		return
	}
	d.lock = disk.CreateLocked(filepath.Join(d.lockFolder(), d.id), 0o777)
	if d.lock == nil {
		d.removeLockFile(d.id)
	}
}

func (d *Directory) releaseLock() {
	if d.lock == nil {
		return
	}
	d.lock.Unlock()
	d.lock = nil
	d.removeLockFile(d.id)
}

// removeLockFile removes a lock file, and the lock folder if that leaves it empty.
// The next Setup removes anything that this fails to.
func (d *Directory) removeLockFile(id string) {
	_ = os.Remove(filepath.Join(d.lockFolder(), id))
	_ = os.Remove(d.lockFolder())
}

// removeLeftovers removes the hidden folders of dead processes. Anything that it cannot remove
// is left for the next Setup, and is not an error.
func (d *Directory) removeLeftovers() {
	entries, _ := os.ReadDir(d.lockFolder()) // Usually there is no such folder.
	for _, entry := range entries {
		id := entry.Name()
		if id == d.id {
			continue
		}
		lock, err := disk.TryLock(filepath.Join(d.lockFolder(), id), false)
		if err != nil {
			continue
		}
		err = removeHiddenFolders(d.hiddenPath(id))
		if err == nil {
			d.removeLockFile(id)
		}
		lock.Unlock()
	}
	// The lock folder can be left empty by a process that died. Also, on NFS and Windows,
	// a removed file stays in it until the file is closed.
	_ = os.Remove(d.lockFolder())
}

// removeHiddenFolders removes a staging folder and its scratch folder. It renames the staging folder
// first: where locks do not reach other hosts, the owner may be alive, and must not publish a part of it.
func removeHiddenFolders(staging string) error {
	trash := staging + ".removed"
	if err := os.RemoveAll(trash); err != nil {
		return err
	}
	err := os.Rename(staging, trash)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(trash), os.RemoveAll(staging+ScratchSuffix))
}
