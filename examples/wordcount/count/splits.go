package count

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// Splits aim at a number, within these sizes.
const (
	wantedSplits = 16
	minSplitSize = 64 << 10
	maxSplitSize = 32 << 20
	// openCost makes many small files count for the work that they are.
	openCost = 1 << 10
)

// span is the words that begin in a part of a file. A split is a list of them.
type span struct {
	// Path is bytes, since JSON would change a name that is not UTF-8.
	Path       []byte
	Start, End int64
	// Last runs to the end of the file, whatever size that was said to have.
	Last bool
}

type file struct {
	path string
	fs.FileInfo
}

func splitter(inputs []string) engine.Initializer {
	return func(ctx context.Context) ([][]byte, error) {
		files, err := listFiles(ctx, inputs)
		if err != nil {
			return nil, err
		}
		var splits [][]byte
		for _, spans := range cut(files) {
			split, err := json.Marshal(spans)
			if err != nil {
				return nil, err
			}
			splits = append(splits, split)
		}
		return splits, nil
	}
}

func cut(files []file) (splits [][]span) {
	var total, room int64
	for _, f := range files {
		total += f.Size() + openCost
	}
	size := min(max((total+wantedSplits-1)/wantedSplits, minSplitSize), maxSplitSize)
	for _, f := range files {
		for s := (span{Path: []byte(f.path)}); !s.Last; s.Start = s.End {
			if room <= 0 {
				splits, room = append(splits, nil), size
			}
			s.End = min(s.Start+room, f.Size())
			s.Last, room = s.End == f.Size(), room-(s.End-s.Start)-openCost
			splits[len(splits)-1] = append(splits[len(splits)-1], s)
		}
	}
	return splits
}

func listFiles(ctx context.Context, inputs []string) (files []file, err error) {
	for _, input := range inputs {
		path, err := filepath.Abs(input)
		if err != nil {
			return nil, err
		}
		if files, err = appendFiles(ctx, files, path, nil); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// appendFiles follows links. above is the folders that path is in, so that a link back up is passed over.
func appendFiles(ctx context.Context, files []file, path string, above []fs.FileInfo) ([]file, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return append(files, file{path, info}), ctx.Err()
	case !info.IsDir():
		return nil, fmt.Errorf("%s is not a file or a folder; save a stream to a file first", path)
	case slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }):
		return files, nil
	}
	entries, err := os.ReadDir(path)
	for i := 0; err == nil && i < len(entries); i++ {
		// The output may be staged inside an input folder.
		if staging, _ := filepath.Match(".*.staging-*", entries[i].Name()); !staging || !entries[i].IsDir() {
			files, err = appendFiles(ctx, files, filepath.Join(path, entries[i].Name()), append(above, info))
		}
	}
	return files, err
}
