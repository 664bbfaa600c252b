package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// lockTimeout is how long Open waits for a lock. A process that has just been killed may hold its lock a little
// longer.
const lockTimeout = 300 * time.Millisecond

// readAll returns the entries of all the segments in a folder, and the number of segments.
func readAll(dir string) (entries []engine.Entry, segments int, err error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, 0, err
	}
	listed := map[string]bool{}
	for _, file := range files {
		if matches, _ := filepath.Match(segmentPattern, file.Name()); matches {
			listed[file.Name()] = true
		}
	}
	for number := 1; number <= len(listed); number++ {
		path := segmentPath(dir, number)
		name := filepath.Base(path)
		entries, err = readSegment(path, entries)
		if errors.Is(err, fs.ErrNotExist) {
			_, statErr := os.Lstat(path)
			if statErr != nil && listed[name] {
				// The segment's writer has just closed it and removed it because it was empty. Start again.
				return readAll(dir)
			}
			err = damaged("it is missing")
		}
		if errors.Is(err, ErrInUse) {
			return nil, 0, err
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%s: %w", name, err)
		}
	}
	return entries, len(listed), nil
}

// damaged returns an error that wraps ErrDamaged.
func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// readSegment appends the entries of one segment to those of the earlier ones.
func readSegment(path string, entries []engine.Entry) (_ []engine.Entry, err error) {
	// bbolt trusts its pages, so damage can make it panic or read past the end of its memory map.
	// Both become ErrDamaged.
	previous := debug.SetPanicOnFault(true)
	defer debug.SetPanicOnFault(previous)
	defer func() {
		value := recover()
		if value != nil {
			err = damaged("bbolt cannot follow its pages: %v", value)
		}
	}()
	before, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if before.Size() == 0 {
		return nil, damaged("it is empty")
	}
	db, err := openReadOnly(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.Close() }()

	// While this process waited for the lock, its holder may have removed the file, and a third process
	// may have created another of the same name.
	after, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !os.SameFile(before, after) {
		return nil, ErrInUse
	}
	err = db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(bucketName)
		if bucket == nil {
			return damaged("it does not hold a journal")
		}
		if err := checkPages(path, db.Info().PageSize, uint64(bucket.Root())); err != nil {
			return err
		}
		entries, err = readBucket(bucket, entries)
		return err
	})
	return entries, err
}

// openReadOnly opens a segment, and translates bbolt's errors into those of this package.
func openReadOnly(path string) (*bbolt.DB, error) {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockTimeout, NoStatistics: true})
	_, isSystemError := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, bbolterrors.ErrTimeout):
		return nil, ErrInUse
	case isSystemError:
		return nil, err
	case err != nil:
		return nil, damaged("%v", err)
	}
	return db, nil
}

// readBucket checks a segment's format and count, and appends its entries to those of the earlier segments.
func readBucket(bucket *bbolt.Bucket, entries []engine.Entry) ([]engine.Entry, error) {
	version, ok := decode[int](formatKey, bucket.Get(formatKey))
	if !ok {
		return nil, damaged("it does not say its format")
	}
	if version > format {
		return nil, fmt.Errorf("%w: %d, and this program reads up to %d", ErrNewer, version, format)
	}
	count, ok := decode[int](countKey, bucket.Get(countKey))
	if !ok {
		return nil, damaged("its count of entries fails its checksum")
	}
	if count < len(entries) {
		return nil, damaged("it does not follow the file before")
	}
	cursor := bucket.Cursor()
	key, value := cursor.First()
	for len(entries) < count {
		entry, ok := decode[engine.Entry](key, value)
		if !ok || !bytes.Equal(key, entryKey(len(entries))) {
			return nil, damaged("entry %d is missing or fails its checksum", len(entries)+1)
		}
		entries = append(entries, entry)
		key, value = cursor.Next()
	}
	// The keys of entries sort before the others, so the count must come next.
	if !bytes.Equal(key, countKey) {
		return nil, damaged("it has more entries than it counts")
	}
	return entries, nil
}

// The layout of bbolt's pages, in its file format 2.
const (
	pageHeaderSize    = 16
	flagsOffset       = 8  // The kind of page, in its header.
	countOffset       = 10 // The number of elements, in the header.
	branchFlag        = 1  // The kind of page whose elements point to other pages.
	branchElementSize = 16
	childOffset       = 8  // The ID of the child page, in a branch element.
	metaFieldsSize    = 56 // The part of a meta page that its checksum covers.
)

// checkPages finds the two kinds of damage that bbolt does not report. If one of its two meta pages is
// damaged, bbolt silently goes back by a transaction. If a tree has a cycle, bbolt uses up all the memory.
func checkPages(path string, pageSize int, root uint64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := checkMetaPages(file, pageSize); err != nil {
		return err
	}
	if root == 0 {
		return nil // A small bucket is stored inside its parent, and has no pages of its own.
	}
	return checkTree(file, pageSize, root)
}

// checkMetaPages verifies the checksums of the file's first two pages.
func checkMetaPages(file *os.File, pageSize int) error {
	page := make([]byte, pageSize)
	for id := range 2 {
		_, err := file.ReadAt(page, int64(id*pageSize))
		meta := page[pageHeaderSize:]
		hash := fnv.New64a()
		_, _ = hash.Write(meta[:metaFieldsSize]) // A hash never fails.
		if err != nil || hash.Sum64() != binary.NativeEndian.Uint64(meta[metaFieldsSize:]) {
			return damaged("header %d fails its checksum", id+1)
		}
	}
	return nil
}

// checkTree verifies that each page below root exists and is reached only once.
func checkTree(file *os.File, pageSize int, root uint64) error {
	page := make([]byte, pageSize)
	seen := map[uint64]bool{}
	for queue := []uint64{root}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		_, err := file.ReadAt(page, int64(id)*int64(pageSize))
		if err != nil || seen[id] {
			return damaged("page %d is missing, or is used twice", id)
		}
		seen[id] = true
		if binary.NativeEndian.Uint16(page[flagsOffset:]) != branchFlag {
			continue
		}
		for i := range int(binary.NativeEndian.Uint16(page[countOffset:])) {
			element := page[pageHeaderSize+i*branchElementSize:]
			queue = append(queue, binary.NativeEndian.Uint64(element[childOffset:]))
		}
	}
	return nil
}
