package count

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func listFiles(ctx context.Context, inputs []string, out string) ([]file, error) {
	l := lister{staging: fmt.Sprintf(".%.40s.staging-", filepath.Base(out))}
	for _, input := range inputs {
		path, err := filepath.Abs(input)
		if err == nil {
			err = l.add(ctx, path, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return l.files, nil
}

// add follows links. above is the folders that path is in, so that a link back up is passed over.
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
