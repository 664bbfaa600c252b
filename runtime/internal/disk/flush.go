// Package disk holds the file operations whose details differ between systems: flushing files and folders
// to the disk, and locking files. Each lock_*.go file implements openLocked for one family of systems.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// SyncError is a failure of fsync itself, after which written data may be lost. The system reports such a loss
// only once, so a second flush that succeeds proves nothing.
type SyncError struct{ Err error }

func (e *SyncError) Error() string { return e.Err.Error() }

func (e *SyncError) Unwrap() error { return e.Err }

// FlushFile writes a file's data through to the disk.
func FlushFile(path string) error {
	mode := os.O_RDONLY
	if runtime.GOOS == "windows" {
		mode = os.O_WRONLY // Windows flushes only files that are open for writing.
	}
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return err
	}
	return syncAndClose(file)
}

// FlushFolder writes a folder's list of names through to the disk, where the system can.
// Like PostgreSQL, it ignores the errors which say that a folder cannot be opened
// (EACCES, EISDIR) or that the file system does not flush folders (EBADF, EINVAL).
func FlushFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows flushes only files.
	}
	folder, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EISDIR) {
		return nil
	}
	if err != nil {
		return err
	}
	err = syncAndClose(folder)
	if errors.Is(err, syscall.EBADF) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

// syncAndClose flushes and closes a file. A failure to close is also a SyncError, because network file systems
// report lost writes there.
func syncAndClose(file *os.File) error {
	syncErr := file.Sync()
	closeErr := file.Close()
	if err := errors.Join(syncErr, closeErr); err != nil {
		return &SyncError{err}
	}
	return nil
}
