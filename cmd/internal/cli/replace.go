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

// temporaryFormat names a file while it is being written. The go command ignores names that start with a dot.
const temporaryFormat = ".fsmgen-%016x"

var temporaryName = regexp.MustCompile(`^\.fsmgen-[0-9a-f]{12,16}$`)

// RemoveTempFiles removes the temporary files that a killed run has left in the folders of the paths. It may also
// remove those of a run that is still going, which then writes them again.
func RemoveTempFiles(paths []string) {
	cleaned := map[string]bool{}
	for _, path := range paths {
		dir := filepath.Dir(RealPath(path))
		if cleaned[dir] {
			continue
		}
		cleaned[dir] = true
		entries, _ := os.ReadDir(dir) // If the folder is unusable, writing to it reports that.
		for _, entry := range entries {
			if entry.Type().IsRegular() && temporaryName.MatchString(entry.Name()) {
				_ = os.Remove(filepath.Join(dir, entry.Name())) // A file that stays is harmless.
			}
		}
	}
}

// replace writes each file under a temporary name, and renames them only when all have been written. A signal that
// arrives before the first rename undoes the work. A later one takes effect after the last rename.
func replace(outputs []Output) error {
	if len(outputs) == 0 {
		return nil
	}
	signals := holdSignals()
	defer signals.release()
	var s staging
	err := s.replace(outputs, signals)
	if err != nil {
		s.undo()
	}
	return err
}

// staging remembers what one call of replace has created, so that it can be undone.
type staging struct {
	// created lists new folders and temporary files, oldest first.
	created []string
}

// stagedFile is an output that waits under a temporary name.
type stagedFile struct {
	Output
	temporary, target string
}

func (s *staging) replace(outputs []Output, signals heldSignals) error {
	files := make([]stagedFile, len(outputs))
	for i, o := range outputs {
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

// maxRewrites bounds the retries of publish. It is far above the number of runs that could start in a folder while
// one file is written.
const maxRewrites = 100

// publish gives a staged file its final name. It stages the file again if another run's RemoveTempFiles has
// removed it.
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
	// Try a link first, because it fails if the target exists. If two runs create the same file at once,
	// the second is then sure to call MayReplace.
	linkErr := os.Link(f.temporary, f.target)
	if linkErr == nil {
		_ = os.Remove(f.temporary) // If this fails, the next run removes the file.
		return nil
	}
	if err := f.MayReplace(); err != nil {
		return err
	}
	return os.Rename(f.temporary, f.target)
}

// stage writes a file under a new temporary name in the folder of its target.
func (s *staging) stage(file *stagedFile) error {
	dir := filepath.Dir(file.target)
	err := s.makeFolder(dir)
	if err == nil {
		file.temporary = filepath.Join(dir, fmt.Sprintf(temporaryFormat, rand.Uint64()))
		s.created = append(s.created, file.temporary)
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

// makeFolder is like os.MkdirAll, but records each folder that it creates.
func (s *staging) makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := s.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	s.created = append(s.created, dir)
	return os.MkdirAll(dir, 0o777)
}

// undo removes what was created, newest first.
func (s *staging) undo() {
	for _, path := range slices.Backward(s.created) {
		_ = os.Remove(path) // The caller reports the error that led here.
	}
}
