package temporal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// lease is a file in a run's folder that names the engine in charge. A restart keeps the folder and
// replaces the file, so workers can tell that an attempt is of an engine which has crashed.
type lease struct{ folder, holder string }

func (o *order) lease() lease {
	return lease{o.Spec.WorkDir, fmt.Sprintf("%s %d", o.Engine, o.Spec.Attempt.Restart)}
}

func (l lease) path() string { return filepath.Join(l.folder, "engine") }

var errReplaced = errors.New("the engine that launched it has been replaced")

func (l lease) check() error {
	holder, err := os.ReadFile(l.path())
	if err != nil {
		return notShared(l.folder, err)
	} else if string(holder) != l.holder {
		return errReplaced
	}
	return nil
}

// isLost is false after a passing failure of the file system.
func (l lease) isLost() bool {
	err := l.check()
	return errors.Is(err, errReplaced) || errors.Is(err, fs.ErrNotExist)
}

// take returns when attempts of an earlier engine have had time to notice. It also mends a folder that has been removed.
func (l lease) take() error {
	err := l.check()
	if err == nil {
		return nil
	}
	draft := l.path() + "-next"
	if err := errors.Join(os.MkdirAll(l.folder, 0o700), os.WriteFile(draft, []byte(l.holder), 0o600), os.Rename(draft, l.path())); err != nil {
		return err
	}
	if errors.Is(err, errReplaced) {
		time.Sleep(notice)
	}
	return nil
}

// claim is a file that a worker holds while it runs an attempt. The engine removes it to stop the
// attempt without Temporal's help, or makes it first, so that the attempt can never start.
type claim string

func (o *order) claim() claim { return claim(filepath.Join(o.Spec.WorkDir, filepath.Base(o.ID))) }

func (c claim) make() error {
	file, err := os.OpenFile(string(c), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// revoke reports whether it was held.
func (c claim) revoke() bool { return os.Remove(string(c)) == nil }

func (c claim) isRevoked() bool {
	_, err := os.ReadFile(string(c)) // A network file system may answer a stat from its cache.
	return errors.Is(err, fs.ErrNotExist)
}
