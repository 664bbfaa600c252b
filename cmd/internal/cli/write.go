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
	// MayReplace is optional, and is called just before an existing file at Path is replaced. If it returns an
	// error, that file is kept.
	MayReplace func() error
}

// Status is how the file on disk compares with an Output.
type Status int

// The results of Output.Status.
const (
	Current Status = iota // The file has the same content.
	Missing               // There is no such file.
	Stale                 // The file is empty, or fsmgen wrote it with other content.
	Foreign               // fsmgen did not write the file.
)

// Status compares the output with the file on disk. It ignores CRLF line ends, which git may have introduced.
func (o Output) Status() (Status, error) {
	// This is enough to compare the file even if every line end has become CRLF, and to find its marker.
	existing, err := ReadUpTo(o.Path, 2*int64(len(o.Content))+marker.Head)
	if errors.Is(err, fs.ErrNotExist) {
		return Missing, nil
	}
	if err != nil {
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

// Write brings generated files up to date. It leaves current files untouched, and writes nothing if it would
// overwrite a file that fsmgen did not generate.
func Write(outputs []Output) error {
	var changed []Output
	var paths []string
	for _, o := range outputs {
		paths = append(paths, o.Path)
		status, err := o.Status()
		switch {
		case err != nil:
			return err
		case status == Foreign:
			return fmt.Errorf("will not overwrite %s: it lacks fsmgen's generated-code marker; move it away, or write elsewhere", o.Path)
		case status != Current:
			changed = append(changed, o)
		}
	}
	RemoveTempFiles(paths)
	return replace(changed)
}

// Rewrite replaces files that belong to the user, such as .fsm files. It writes nothing if any of them is
// read-only.
func Rewrite(outputs []Output) error {
	for _, o := range outputs {
		info, err := os.Stat(o.Path)
		if err != nil {
			return err
		}
		// A rename would succeed even on a read-only file or a pipe, so check for those here.
		if !info.Mode().IsRegular() || info.Mode()&0o200 == 0 {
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
