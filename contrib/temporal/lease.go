package temporal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// lease is a file in a run's folder that names the engine in charge. A restarted engine keeps the folder and
// replaces the file, so a worker can tell that its attempt belongs to an engine that has crashed.
type lease struct{ folder, holder string }

func (r *attemptRequest) lease() lease {
	return lease{r.Spec.WorkDir, fmt.Sprintf("%s %d", r.Engine, r.Spec.Attempt.Restart)}
}

func (l lease) path() string { return filepath.Join(l.folder, "engine") }

var errReplaced = errors.New("the engine that launched it has been replaced")

// check returns nil if l.holder is still the engine in charge.
func (l lease) check() error {
	holder, err := os.ReadFile(l.path())
	if err != nil {
		return notShared(l.folder, err)
	}
	if string(holder) != l.holder {
		return errReplaced
	}
	return nil
}

// isLost reports whether the lease has been replaced or removed. Other errors of the file system may be temporary,
// and do not count.
func (l lease) isLost() bool {
	err := l.check()
	return errors.Is(err, errReplaced) || errors.Is(err, fs.ErrNotExist)
}

// take makes l.holder the engine in charge, and creates the folder if it is missing. If another engine held the
// lease, take waits long enough for that engine's attempts to notice.
func (l lease) take() error {
	checkErr := l.check()
	if checkErr == nil {
		return nil
	}
	if err := os.MkdirAll(l.folder, 0o700); err != nil {
		return err
	}
	// Replace the file by renaming, so that a worker never reads half of it.
	tempPath := l.path() + "-next"
	if err := os.WriteFile(tempPath, []byte(l.holder), 0o600); err != nil {
		return err
	}
	if err := os.Rename(tempPath, l.path()); err != nil {
		return err
	}
	if errors.Is(checkErr, errReplaced) {
		time.Sleep(stopGracePeriod)
	}
	return nil
}

// claim is the path of a file that exists while a worker runs an attempt. The engine removes the file to stop the
// attempt without Temporal's help, or creates it first so that the attempt can never start.
type claim string

func (r *attemptRequest) claim() claim {
	return claim(filepath.Join(r.Spec.WorkDir, filepath.Base(r.ID)))
}

// create creates the file, and fails if it exists.
func (c claim) create() error {
	file, err := os.OpenFile(string(c), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// revoke removes the file, and reports whether it existed.
func (c claim) revoke() bool { return os.Remove(string(c)) == nil }

func (c claim) isRevoked() bool {
	_, err := os.ReadFile(string(c)) // A network file system may answer a stat from its cache.
	return errors.Is(err, fs.ErrNotExist)
}
