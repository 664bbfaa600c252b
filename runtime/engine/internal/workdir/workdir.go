// Package workdir looks after a run's temporary folder, and the files of intermediate data in it.
//
// No later run takes over the folder of a run without a history. Such a run holds a lock on a file
// beside its folder, so a lock file that nobody holds marks the folder of a process that has died.
package workdir

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/internal/disk"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
)

const (
	prefix     = "fsmgen-"
	lockSuffix = ".lock"
)

var runID = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

// NewRunID returns a random id, after which a run names its files and folders.
func NewRunID() string { return rand.Text() }

// IsRunID reports whether NewRunID could have returned this text, which is then safe in a path.
func IsRunID(text string) bool { return runID.MatchString(text) }

// Dir is a run's folder for intermediate data. The first task that needs it makes it.
type Dir struct {
	path string
	lock *disk.Lock
}

// New returns the folder of a run inside tempDir. It does not touch the disk.
func New(tempDir, runID string) *Dir { return &Dir{path: filepath.Join(tempDir, prefix+runID)} }

// Path returns where the folder is.
func (d *Dir) Path() string { return d.path }

// MarkAsOwned removes what dead processes have left beside the folder, and lets a later run do the same for this one.
// If it cannot take the lock, no other run removes the folder.
func (d *Dir) MarkAsOwned() {
	removeDead(filepath.Dir(d.path))
	d.lock = disk.CreateLocked(d.path+lockSuffix, 0o700)
}

// Remove removes the folder. If that fails it leaves the lock file, so that a later run tries again.
func (d *Dir) Remove() error {
	if err := os.RemoveAll(d.path); err != nil {
		return err
	}
	if d.lock == nil {
		return nil
	}
	return os.Remove(d.path + lockSuffix)
}

// Unlock undoes MarkAsOwned.
func (d *Dir) Unlock() {
	if d.lock != nil {
		d.lock.Unlock()
	}
}

// removeDead passes over what it cannot lock or remove, such as another user's folders.
func removeDead(tempDir string) {
	entries, _ := os.ReadDir(tempDir)
	for _, entry := range entries {
		name, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
		id, isOurs := strings.CutPrefix(name, prefix)
		if !isLock || !isOurs || !IsRunID(id) {
			continue
		}
		dead := New(tempDir, id)
		lock, err := disk.TryLock(dead.path+lockSuffix, false)
		if err != nil {
			continue
		}
		dead.lock = lock
		_ = dead.Remove()
		dead.Unlock()
	}
}

// File is a file of intermediate data.
type File struct {
	path string
	size int64
}

// File returns the file in which an attempt has written so many bytes for a target vertex.
func (d *Dir) File(from model.AttemptID, to model.VertexID, size int64) File {
	return File{path: protocol.DataPath(d.path, from, to), size: size}
}

// IsMissing reports whether the file is gone, or has been left short by a power cut.
func (f File) IsMissing() bool { return !disk.HasSize(f.path, f.size) }

// IsDamaged reads the whole file, and reports whether it is missing or fails a checksum.
func (f File) IsDamaged() bool {
	return f.IsMissing() || errors.Is(records.CheckFile(f.path, f.size), records.ErrDamaged)
}

// RemoveFiles removes those of the files that still exist.
func RemoveFiles(files []File) error {
	for _, file := range files {
		err := os.Remove(file.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
