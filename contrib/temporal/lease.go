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

// check is for a worker.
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
		time.Sleep(2 * pulse)
	}
	return nil
}
