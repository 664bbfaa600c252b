package count

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

type file struct {
	path string
	fs.FileInfo
}

// lister collects the files below the inputs.
type lister struct {
	// staging starts the names of the hidden folders in which the output is built. They may be inside an input.
	staging string
	files   []file
}

// listFiles returns every input file. It leaves out the job's own state and output.
func (j Job) listFiles(ctx context.Context) ([]file, error) {
	l := lister{staging: commit.StagingPrefix(j.Out)}
	var own []fs.FileInfo
	for _, dir := range []string{j.State, j.Out} {
		if info, err := os.Stat(dir); err == nil {
			own = append(own, info)
		}
	}
	for _, input := range j.Inputs {
		path, err := filepath.Abs(input)
		if err != nil {
			return nil, err
		}
		if err := l.add(ctx, path, own); err != nil {
			return nil, err
		}
	}
	return l.files, nil
}

// InputVersion returns a text that changes whenever an input file's name, size or modification time does.
func (j Job) InputVersion(ctx context.Context) (string, error) {
	files, err := j.listFiles(ctx)
	var version []byte
	for _, f := range files {
		version = fmt.Appendf(version, "%q %d %d\n", f.path, f.Size(), f.ModTime().UnixNano())
	}
	return string(version), err
}

// add lists a file, or all the files below a folder, and follows links. It ignores the folders in skip: the job's
// own, and those that contain path, to which a link could lead in a cycle.
func (l *lister) add(ctx context.Context, path string, skip []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		l.files = append(l.files, file{path, info})
		return ctx.Err()
	case !info.IsDir():
		return fmt.Errorf("%s is not a file or a folder; save a stream to a file first", path)
	case slices.ContainsFunc(skip, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }):
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), l.staging) {
			continue
		}
		if err := l.add(ctx, filepath.Join(path, entry.Name()), append(skip, info)); err != nil {
			return err
		}
	}
	return nil
}

// The input is divided into about wantedSplits splits, if their size can stay within these limits.
const (
	wantedSplits = 16
	minSplitSize = 64 << 10
	maxSplitSize = 32 << 20
	// openCost is the cost of opening a file, in bytes. It keeps a split from getting too many small files.
	openCost = 1 << 10
)

// span is a range of bytes in a file. A word belongs to the span in which it begins. A split is a list of spans.
type span struct {
	// Path is not a string, because JSON would change a name that is not UTF-8.
	Path       []byte
	Start, End int64
	// Last says to read to the end of the file, even if that lies beyond End.
	Last bool
}

// splits is the input's initializer. It returns each split as JSON, which the engine hands to a tokenize task.
func (j Job) splits(ctx context.Context) (splits [][]byte, err error) {
	files, err := j.listFiles(ctx)
	if err != nil {
		return nil, err
	}
	for _, spans := range divide(files) {
		split, err := json.Marshal(spans)
		if err != nil {
			return nil, err
		}
		splits = append(splits, split)
	}
	return splits, nil
}

// divide cuts the files into splits of about equal size. A split may hold many small files, or part of a large one.
func divide(files []file) (splits [][]span) {
	var total int64
	for _, f := range files {
		total += f.Size() + openCost
	}
	splitSize := (total + wantedSplits - 1) / wantedSplits
	splitSize = min(max(splitSize, minSplitSize), maxSplitSize)

	var remaining int64 // How much more the last split can hold.
	for _, f := range files {
		s := span{Path: []byte(f.path)}
		for !s.Last {
			if remaining <= 0 {
				splits = append(splits, nil)
				remaining = splitSize
			}
			s.Start = s.End
			s.End = min(s.Start+remaining, f.Size())
			s.Last = s.End == f.Size()
			remaining -= s.End - s.Start + openCost
			splits[len(splits)-1] = append(splits[len(splits)-1], s)
		}
	}
	return splits
}
