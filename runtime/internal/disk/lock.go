package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ErrLocked says that someone else holds a lock, or held it a moment ago and has removed its file.
var ErrLocked = errors.New("the file is locked")

// Lock is an exclusive lock on a file. The system releases it when its process ends, however that happens.
type Lock struct{ file *os.File }

// TryLock locks a file without waiting, and fails with ErrLocked if it is taken. If create is true, it creates a
// missing file. On a file system without locks, it fails with errors.ErrUnsupported.
func TryLock(path string, create bool) (*Lock, error) {
	file, err := openLocked(path, create)
	if err != nil {
		return nil, err
	}
	lock := &Lock{file}
	if !lock.Intact() {
		return nil, errors.Join(ErrLocked, file.Close())
	}
	return lock, nil
}

// Intact reports whether the locked file is still the one at its path.
func (l *Lock) Intact() bool {
	held, heldErr := l.file.Stat()
	named, namedErr := os.Stat(l.file.Name())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// Unlock releases the lock. It does not remove the file.
func (l *Lock) Unlock() {
	_ = l.file.Close() // Nothing was written.
}

// maxLockTries bounds the retries of CreateLocked. It is generous, because other processes hold a new lock file
// only for a moment.
const maxLockTries = 1000

// CreateLocked creates and locks a file whose name no other process uses. It creates missing folders with
// folderMode. If it fails, it returns nil and removes the file, because other processes would take an unlocked
// file as a sign that its owner has died.
func CreateLocked(path string, folderMode fs.FileMode) *Lock {
	for range maxLockTries {
		err := os.MkdirAll(filepath.Dir(path), folderMode)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil
		}
		lock, err := TryLock(path, true)
		if err == nil {
			return lock
		}
		// Another process may have removed the empty folder, or found the file before it was locked.
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrLocked) {
			break
		}
		time.Sleep(time.Millisecond)
	}
	_ = os.Remove(path) // Usually there is no such file.
	return nil
}
