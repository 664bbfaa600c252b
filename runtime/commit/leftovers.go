package commit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/internal/disk"
)

// A Directory from NewDirectory holds a lock on a file for as long as it has hidden folders. A lock file
// that nobody holds therefore marks the folders of a process that has died. Folders with no lock file
// are never removed, so those of ReopenDirectory stay for the process that takes them over.

// hiddenPath returns the path beside the target whose name is the staging prefix and then name.
func (d *Directory) hiddenPath(name string) string {
	return filepath.Join(filepath.Dir(d.target), StagingPrefix(d.target)+name)
}

// lockFolder holds the target's lock files, so that finding them does not take a listing of all that is beside the target.
// Its name is longer than any id.
func (d *Directory) lockFolder() string { return d.hiddenPath("owner-locks") }

// takeLock marks this Directory's folders as in use. If it cannot, they go without a lock file, and nobody else removes them.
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

// removeLockFile also removes the folder, with its last file. What it fails to remove, the next Setup does.
func (d *Directory) removeLockFile(id string) {
	_ = os.Remove(filepath.Join(d.lockFolder(), id))
	_ = os.Remove(d.lockFolder())
}

// removeLeftovers removes the hidden folders of dead processes. What it cannot remove stays for the next Setup, and fails nothing.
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
		if err := removeHiddenFolders(d.hiddenPath(id)); err == nil {
			d.removeLockFile(id)
		}
		lock.Unlock()
	}
	// A process may have died with the folder empty. And on NFS and Windows, a removed file stays in it until it is closed.
	_ = os.Remove(d.lockFolder())
}

// removeHiddenFolders renames a staging folder before it empties it. Where locks do not reach
// other hosts, its owner may be alive after all, and must not publish a part of it.
func removeHiddenFolders(staging string) error {
	trash := staging + ".removed"
	if err := os.RemoveAll(trash); err != nil {
		return err
	}
	if err := os.Rename(staging, trash); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(trash), os.RemoveAll(staging+ScratchSuffix))
}
