package journal

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/internal/disk"
)

// segment is the file that this process writes. bbolt's lock on it keeps other processes out of the journal.
type segment struct {
	db *bbolt.DB
	// tempPath is the name under which the file was created. Windows cannot remove it until the file is closed.
	path, tempPath string
	// first is the number of entries in earlier segments. count also includes those in this one.
	first, count int
}

// tempPrefix starts the name of a segment that is still being created.
const tempPrefix = ".journal-draft-"

// createSegment creates the segment with the given number, which follows count earlier entries. The file gets its
// final name only when it is valid and locked. If two processes race, one finds the name taken and gets ErrInUse.
func createSegment(dir string, number, count int) (*segment, error) {
	tempPath := filepath.Join(dir, tempPrefix+rand.Text())
	defer func() { _ = os.Remove(tempPath) }() // If this fails, the next Open removes the file.
	db, err := bbolt.Open(tempPath, 0o600, &bbolt.Options{NoFreelistSync: true, NoStatistics: true})
	if err != nil {
		return nil, err
	}
	s := &segment{db: db, path: segmentPath(dir, number), tempPath: tempPath, first: count, count: count}
	err = s.write(nil) // This stores the format and the count.
	if err == nil {
		err = os.Link(tempPath, s.path)
	}
	// A process that won the race has taken the name, and may also have removed the temporary file.
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		err = ErrInUse
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	removeTempFiles(dir)
	if err := errors.Join(disk.FlushFolder(dir), flushParent(dir, number)); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// flushParent flushes the folder above a new journal, so that the journal's own folder survives a power failure.
func flushParent(dir string, number int) error {
	if number > 1 {
		return nil
	}
	return disk.FlushFolder(filepath.Join(dir, ".."))
}

// removeTempFiles removes the unfinished segments that killed processes have left.
func removeTempFiles(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), tempPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // A file that stays is harmless.
		}
	}
}

// write adds entries in one transaction.
func (s *segment) write(entries []engine.Entry) error {
	count := s.count + len(entries)
	version := format
	err := s.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(bucketName)
		if err != nil {
			return err
		}
		bucket.FillPercent = 1 // Keys are added in order, so pages need no space for later insertions.
		for i := range entries {
			if err := put(bucket, entryKey(s.count+i), &entries[i]); err != nil {
				return err
			}
		}
		return errors.Join(put(bucket, formatKey, &version), put(bucket, countKey, &count))
	})
	if err == nil {
		s.count = count
	}
	return err
}

func put[T storedValue](bucket *bbolt.Bucket, key []byte, value *T) error {
	encoded, err := encode(key, value)
	if err != nil {
		return err
	}
	return bucket.Put(key, encoded)
}

// close unlocks the segment. It removes one without entries, so that a run which is refused, or has nothing to do,
// leaves no file behind.
func (s *segment) close() error {
	if s.count == s.first {
		_ = os.Remove(s.path) // An empty segment that stays is harmless.
	}
	defer func() { _ = os.Remove(s.tempPath) }()
	return s.db.Close()
}
