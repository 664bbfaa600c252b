package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/gen/marker"
)

// Output is a file to write.
type Output struct {
	Path    string
	Content []byte
	// MayReplace, if set, is called just before a file at Path is replaced. Its error keeps that file.
	MayReplace func() error
}

// Status is how the file on disk compares with an Output.
type Status int

// Foreign is a file that fsmgen did not write.
const (
	Current Status = iota
	Missing
	Stale
	Foreign
)

// Status compares the output with the disk. Line ends do not count, since git may change them.
func (o Output) Status() (Status, error) {
	existing, err := ReadUpTo(o.Path, 2*int64(len(o.Content))+marker.Head)
	if errors.Is(err, fs.ErrNotExist) {
		return Missing, nil
	} else if err != nil {
		return Foreign, err
	}
	if bytes.Equal(existing, o.Content) || bytes.Equal(bytes.ReplaceAll(existing, []byte("\r\n"), []byte("\n")), o.Content) {
		return Current, nil
	}
	if _, marked := marker.Source(existing); marked || len(existing) == 0 {
		return Stale, nil
	}
	return Foreign, nil
}

// Write brings generated files up to date, all or none.
func Write(outputs []Output) error {
	var due []Output
	var paths []string
	for _, o := range outputs {
		paths = append(paths, o.Path)
		switch status, err := o.Status(); {
		case err != nil:
			return err
		case status == Foreign:
			return fmt.Errorf("will not overwrite %s: it lacks fsmgen's generated-code marker; move it away, or write elsewhere", o.Path)
		case status != Current:
			due = append(due, o)
		}
	}
	RemoveLeftovers(paths)
	return replace(due)
}

// Rewrite replaces the user's own files, all or none.
func Rewrite(outputs []Output) error {
	for _, o := range outputs {
		// A rename would replace a file that is read-only, or a pipe.
		if info, err := os.Stat(o.Path); err != nil {
			return err
		} else if !info.Mode().IsRegular() || info.Mode()&0o200 == 0 {
			return fmt.Errorf("will not rewrite %s: it is read-only, or not a plain file", o.Path)
		}
	}
	return replace(outputs)
}

// RealPath makes a path absolute and follows the links in as much of it as exists.
func RealPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(RealPath(dir), filepath.Base(path))
	}
	return path
}
