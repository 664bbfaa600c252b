package disk

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// Exists reports whether there is anything at the path, even a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsGone reports whether there is certainly nothing at the path. It is false if the path cannot be looked at.
func IsGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// HasSize reports whether there is a file of this size at the path.
func HasSize(path string, size int64) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Size() == size
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Digest returns a file's CRC-32C, with one more bit set so that it is never 0. It calls progress as it reads.
func Digest(ctx context.Context, path string, progress func()) (uint64, error) {
	const chunkSize = 4 << 20
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.New(castagnoli)
	for ctx.Err() == nil {
		_, err := io.CopyN(sum, file, chunkSize)
		if errors.Is(err, io.EOF) {
			return 1<<32 | uint64(sum.Sum32()), nil
		}
		if err != nil {
			return 0, err
		}
		progress()
	}
	return 0, ctx.Err()
}
