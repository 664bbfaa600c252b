//go:build darwin || dragonfly || freebsd || illumos || linux || netbsd || openbsd

package disk

import (
	"errors"
	"os"
	"syscall"
)

// openLocked opens a file and takes an exclusive flock on it.
func openLocked(path string, create bool) (*os.File, error) {
	mode := os.O_RDWR // NFS gives an exclusive lock only to a writer.
	if create {
		mode |= os.O_CREATE
	}
	file, err := os.OpenFile(path, mode, 0o666)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	switch {
	case err == nil:
		return file, nil
	case errors.Is(err, syscall.EWOULDBLOCK):
		return nil, errors.Join(ErrLocked, file.Close())
	}
	return nil, errors.Join(errors.ErrUnsupported, err, file.Close())
}
