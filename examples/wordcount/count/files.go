package count

import (
	"context"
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

type lister struct {
	// staging is how the names of the output's hidden folders begin. Those may be inside an input.
	staging string
	files   []file
}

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
		if err == nil {
			err = l.add(ctx, path, own)
		}
		if err != nil {
			return nil, err
		}
	}
	return l.files, nil
}

// InputVersion changes when any input file's name, size or time of change does.
func (j Job) InputVersion(ctx context.Context) (string, error) {
	files, err := j.listFiles(ctx)
	var version []byte
	for _, f := range files {
		version = fmt.Appendf(version, "%q %d %d\n", f.path, f.Size(), f.ModTime().UnixNano())
	}
	return string(version), err
}

// add follows links. It passes over the folders in above: the job's own, and those that path is in, to which a link may lead.
func (l *lister) add(ctx context.Context, path string, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		l.files = append(l.files, file{path, info})
		return ctx.Err()
	case !info.IsDir():
		return fmt.Errorf("%s is not a file or a folder; save a stream to a file first", path)
	case slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }):
		return nil
	}
	entries, err := os.ReadDir(path)
	for i := 0; err == nil && i < len(entries); i++ {
		if !entries[i].IsDir() || !strings.HasPrefix(entries[i].Name(), l.staging) {
			err = l.add(ctx, filepath.Join(path, entries[i].Name()), append(above, info))
		}
	}
	return err
}
