package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// The go command passes over names that start with a dot.
const temporaryFormat = ".fsmgen-%016x"

var temporaryName = regexp.MustCompile(`^\.fsmgen-[0-9a-f]{12,16}$`)

// RemoveLeftovers removes the temporary files that a killed run has left beside any of the paths.
// It cannot tell them from those of a run that is still going on, so such a run writes its own again.
func RemoveLeftovers(paths []string) {
	cleared := map[string]bool{}
	for _, path := range paths {
		dir := filepath.Dir(RealPath(path))
		if cleared[dir] {
			continue
		}
		cleared[dir] = true
		entries, _ := os.ReadDir(dir) // Writing reports any trouble with the folder.
		for _, entry := range entries {
			if entry.Type().IsRegular() && temporaryName.MatchString(entry.Name()) {
				_ = os.Remove(filepath.Join(dir, entry.Name())) // A leftover is no reason to fail.
			}
		}
	}
}

// replace writes each file under another name first, and renames them only when all are whole.
// A signal before the first rename undoes the work. After that, it waits for the last.
func replace(due []Output) error {
	if len(due) == 0 {
		return nil
	}
	signals := holdSignals()
	defer signals.release()
	var s staging
	err := s.replace(due, signals)
	if err != nil {
		s.undo()
	}
	return err
}

type staging struct {
	// made lists new folders and temporary files, oldest first.
	made []string
}

// stagedFile is an output that waits under a temporary name.
type stagedFile struct {
	Output
	temporary, target string
}

func (s *staging) replace(due []Output, signals heldSignals) error {
	files := make([]stagedFile, len(due))
	for i, o := range due {
		files[i] = stagedFile{Output: o, target: RealPath(o.Path)}
		if err := s.stage(&files[i]); err != nil {
			return err
		}
		if signals.arrived() {
			return errors.New("interrupted")
		}
	}
	for i := range files {
		if err := s.publish(&files[i]); err != nil {
			return err
		}
	}
	return nil
}

// maxRewrites is far above the number of runs that start in a folder while one file is written.
const maxRewrites = 100

// publish gives a file its name. It writes it again if another run has taken it for a leftover.
func (s *staging) publish(file *stagedFile) error {
	for rewrites := 0; ; rewrites++ {
		err := file.rename()
		if !errors.Is(err, fs.ErrNotExist) || rewrites == maxRewrites {
			return err
		}
		if err := s.stage(file); err != nil {
			return err
		}
	}
}

func (f *stagedFile) rename() error {
	if f.MayReplace == nil {
		return os.Rename(f.temporary, f.target)
	}
	// A link never replaces a file. So of two runs that create the same one, the second has to ask.
	linkErr := os.Link(f.temporary, f.target)
	if linkErr == nil {
		_ = os.Remove(f.temporary) // The next run removes a leftover.
		return nil
	}
	if err := f.MayReplace(); err != nil {
		return err
	}
	return os.Rename(f.temporary, f.target)
}

func (s *staging) stage(file *stagedFile) error {
	dir := filepath.Dir(file.target)
	err := s.makeFolder(dir)
	if err == nil {
		file.temporary = filepath.Join(dir, fmt.Sprintf(temporaryFormat, rand.Uint64()))
		s.made = append(s.made, file.temporary)
		err = file.write()
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", file.Path, err)
	}
	return nil
}

// write makes the temporary file, with the permissions of the file that it replaces.
func (f *stagedFile) write() error {
	file, err := os.OpenFile(f.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	old, statErr := os.Stat(f.target)
	if statErr == nil {
		err = file.Chmod(old.Mode())
	}
	if err == nil {
		_, err = file.Write(f.Content)
	}
	return errors.Join(err, file.Close())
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
