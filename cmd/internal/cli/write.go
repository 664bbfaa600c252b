package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsmgen/fsmgen/gen/marker"
)

// Output is a file to write.
type Output struct {
	Path    string
	Content []byte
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
	for _, o := range outputs {
		switch status, err := o.Status(); {
		case err != nil:
			return err
		case status == Foreign:
			return fmt.Errorf("will not overwrite %s: it lacks fsmgen's generated-code marker; move it away, or write elsewhere", o.Path)
		case status != Current:
			due = append(due, o)
		}
	}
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

// replace writes each file under another name first, and renames them only when all are whole.
func replace(due []Output) (err error) {
	var s staging
	defer func() {
		if err != nil {
			s.undo()
		}
	}()
	for _, o := range due {
		if err := s.stage(o); err != nil {
			return fmt.Errorf("cannot write %s: %w", o.Path, err)
		}
	}
	for _, r := range s.renames {
		if err := os.Rename(r.from, r.to); err != nil {
			return err
		}
	}
	return nil
}

type staging struct {
	// made lists new folders and temporary files, oldest first.
	made    []string
	renames []struct{ from, to string }
}

func (s *staging) stage(o Output) error {
	target := RealPath(o.Path)
	if err := s.makeFolder(filepath.Dir(target)); err != nil {
		return err
	}
	// The go command passes over names that start with a dot.
	temp := filepath.Join(filepath.Dir(target), fmt.Sprintf(".fsmgen-%x", rand.Uint64()))
	s.made, s.renames = append(s.made, temp), append(s.renames, struct{ from, to string }{temp, target})
	if err := os.WriteFile(temp, o.Content, 0o666); err != nil {
		return err
	}
	if old, err := os.Stat(target); err == nil {
		return os.Chmod(temp, old.Mode())
	}
	return nil
}

func (s *staging) makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := s.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	s.made = append(s.made, dir)
	return os.MkdirAll(dir, 0o777)
}

func (s *staging) undo() {
	for _, path := range slices.Backward(s.made) {
		_ = os.Remove(path) // The first error is the one to report.
	}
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
