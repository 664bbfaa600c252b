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
	// draft is its first name, which Windows does not let go of while it is open.
	path, draft string
	// first is the number of entries in earlier files, and count that with this one's.
	first, count int
}

const draftPrefix = ".journal-draft-"

// createSegment gives the file its name only when it is whole and locked. Of two processes that race, one finds the name taken.
func createSegment(dir string, number, count int) (*segment, error) {
	draft := filepath.Join(dir, draftPrefix+rand.Text())
	defer func() { _ = os.Remove(draft) }() // The next to get this far removes it otherwise.
	db, err := bbolt.Open(draft, 0o600, &bbolt.Options{NoFreelistSync: true, NoStatistics: true})
	if err != nil {
		return nil, err
	}
	s := &segment{db, segmentPath(dir, number), draft, count, count}
	if err = s.write(nil); err == nil {
		err = os.Link(draft, s.path)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		err = ErrInUse
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	removeDrafts(dir)
	if err := errors.Join(disk.FlushFolder(dir), flushParent(dir, number)); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// flushParent makes a new journal's folder last.
func flushParent(dir string, number int) error {
	if number > 1 {
		return nil
	}
	return disk.FlushFolder(filepath.Join(dir, ".."))
}

func removeDrafts(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // It does no harm.
		}
	}
}

// write adds entries in one transaction.
func (s *segment) write(entries []engine.Entry) error {
	count, version := s.count+len(entries), format
	err := s.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(bucketName)
		if err != nil {
			return err
		}
		bucket.FillPercent = 1 // Keys only grow.
		for i := 0; err == nil && i < len(entries); i++ {
			err = put(bucket, entryKey(s.count+i), &entries[i])
		}
		return errors.Join(err, put(bucket, formatKey, &version), put(bucket, countKey, &count))
	})
	if err == nil {
		s.count = count
	}
	return err
}

func put[T stored](bucket *bbolt.Bucket, key []byte, value *T) error {
	encoded, err := encode(key, value)
	if err != nil {
		return err
	}
	return bucket.Put(key, encoded)
}

// close removes a file without entries, so that a run which is refused, or has nothing to do, leaves no trace.
func (s *segment) close() error {
	if s.count == s.first {
		_ = os.Remove(s.path) // It does no harm.
	}
	defer func() { _ = os.Remove(s.draft) }()
	return s.db.Close()
}
