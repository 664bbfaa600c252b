package engine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/internal/disk"
)

// No later run takes over the temporary folder of a run without a History. Such a run holds a lock
// on a file beside its folder, so a lock file that nobody holds marks the folder of a process that has died.
const (
	workDirPrefix = "fsmgen-"
	lockSuffix    = ".lock"
)

// workDir is a run's folder for intermediate data. The first task that needs it makes it.
type workDir struct {
	path string
	lock *disk.Lock
}

func (r *Run) workDirIn(tempDir string) string { return filepath.Join(tempDir, workDirPrefix+r.id) }

// removeIntermediateData also removes that of earlier runs, which may have had another WithTempDir.
func (r *Run) removeIntermediateData() error {
	err := r.workDir.remove()
	for _, tempDir := range r.past.tempDirs {
		err = errors.Join(err, os.RemoveAll(r.workDirIn(tempDir)))
	}
	return err
}

// markAsOwned removes what dead processes have left beside the folder, and lets a later run do the same for this one.
// If it cannot take the lock, no other run removes the folder.
func (w *workDir) markAsOwned() {
	removeDeadWorkDirs(filepath.Dir(w.path))
	w.lock = disk.CreateLocked(w.path+lockSuffix, 0o700)
}

// remove leaves the lock file if the folder stays, so that a later run tries again.
func (w *workDir) remove() error {
	if err := os.RemoveAll(w.path); err != nil || w.lock == nil {
		return err
	}
	return os.Remove(w.path + lockSuffix)
}

func (w *workDir) unlock() {
	if w.lock != nil {
		w.lock.Unlock()
	}
}

// removeDeadWorkDirs passes over what it cannot lock or remove, such as another user's folders.
func removeDeadWorkDirs(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		name, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
		id, isOurs := strings.CutPrefix(name, workDirPrefix)
		if !isLock || !isOurs || !isRunID(id) {
			continue
		}
		dead := workDir{path: filepath.Join(parent, name)}
		lock, err := disk.TryLock(dead.path+lockSuffix, false)
		if err != nil {
			continue
		}
		dead.lock = lock
		_ = dead.remove()
		dead.unlock()
	}
}
