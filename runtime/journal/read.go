package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// lockPatience is for a process that has been killed, and is not quite gone.
const lockPatience = 300 * time.Millisecond

func readAll(dir string) (entries []engine.Entry, segments int, err error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if matches, _ := filepath.Match(segmentPattern, file.Name()); matches {
			segments++
		}
	}
	for number := 1; err == nil && number <= segments; number++ {
		path := segmentPath(dir, number)
		entries, err = readSegment(path, entries)
		if wasListed := func(f fs.DirEntry) bool { return f.Name() == filepath.Base(path) }; errors.Is(err, fs.ErrNotExist) {
			if _, statErr := os.Lstat(path); statErr != nil && slices.ContainsFunc(files, wasListed) {
				return readAll(dir) // Its writer has just closed it empty.
			}
			err = damaged("it is missing")
		}
		if err != nil && !errors.Is(err, ErrInUse) {
			err = fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
	}
	return entries, segments, err
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// readSegment appends a file's entries. bbolt trusts its pages, so damage can make it panic or read past the file.
func readSegment(path string, entries []engine.Entry) (_ []engine.Entry, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if value := recover(); value != nil {
			err = damaged("bbolt cannot follow its pages: %v", value)
		}
	}()
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if info.Size() == 0 {
		return nil, damaged("it is empty")
	}
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockPatience, NoStatistics: true})
	switch _, isSystem := errors.AsType[syscall.Errno](err); {
	case errors.Is(err, bbolterrors.ErrTimeout):
		return nil, ErrInUse
	case isSystem:
		return nil, err
	case err != nil:
		return nil, damaged("%v", err)
	}
	defer func() { _ = db.Close() }()
	// The process that this one has waited for may have removed the file, and another may have taken its name.
	if now, err := os.Stat(path); err != nil {
		return nil, err
	} else if !os.SameFile(info, now) {
		return nil, ErrInUse
	}
	err = db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(bucketName)
		if bucket == nil {
			return damaged("it does not hold a journal")
		}
		if err = checkPages(path, db.Info().PageSize, uint64(bucket.Root())); err == nil {
			entries, err = readBucket(bucket, entries)
		}
		return err
	})
	return entries, err
}

func readBucket(bucket *bbolt.Bucket, entries []engine.Entry) ([]engine.Entry, error) {
	var version, count int
	switch {
	case !decode(formatKey, bucket.Get(formatKey), &version):
		return nil, damaged("it does not say its format")
	case version > format:
		return nil, fmt.Errorf("%w: %d, and this program reads up to %d", ErrNewer, version, format)
	case !decode(countKey, bucket.Get(countKey), &count):
		return nil, damaged("its count of entries fails its checksum")
	case count < len(entries):
		return nil, damaged("it does not follow the file before")
	}
	cursor := bucket.Cursor()
	key, value := cursor.First()
	for ; len(entries) < count; key, value = cursor.Next() {
		var e engine.Entry
		if !bytes.Equal(key, entryKey(len(entries))) || !decode(key, value, &e) {
			return nil, damaged("entry %d is missing or fails its checksum", len(entries)+1)
		}
		entries = append(entries, e)
	}
	if !bytes.Equal(key, countKey) {
		return nil, damaged("it has more entries than it counts")
	}
	return entries, nil
}
