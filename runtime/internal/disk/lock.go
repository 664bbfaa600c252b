package disk

import (
	"errors"
	"os"
)

// ErrLocked says that someone else holds a lock, or held it a moment ago and has removed its file.
var ErrLocked = errors.New("the file is locked")

// Lock is an exclusive lock on a file. The system releases it when its process ends, however that happens.
type Lock struct{ file *os.File }

// TryLock locks a file without waiting. With create, it makes the file if need be.
// Where the file system has no locks, it fails with errors.ErrUnsupported.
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

// Unlock releases the lock, and leaves its file.
func (l *Lock) Unlock() {
	_ = l.file.Close() // Nothing was written.
}
