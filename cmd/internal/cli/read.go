package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Source is a compiled .fsm file.
type Source struct {
	Path    string
	Content []byte
	*dsl.Result
}

// Reader compiles files and prints what it finds.
type Reader struct {
	Strict bool
	JSON   bool
	// HideWarnings prints the findings of a file only if it has an error.
	HideWarnings bool
}

// Read compiles the files, and all .fsm files below the folders. It prints the
// findings of all before it returns ErrFindings.
func (r Reader) Read(paths []string) (sources []*Source, err error) {
	err = EachFile(paths, func(path string, content []byte) error {
		source := &Source{path, content, dsl.Compile(content, dsl.Options{Strict: r.Strict})}
		sources = append(sources, source)
		return r.Report(path, source.Syntax.Source, source.Findings)
	})
	return sources, err
}

// EachFile reads the files, and all .fsm files below the folders. It goes on after
// an error, and returns ErrFindings only if there is no other.
func EachFile(paths []string, visit func(path string, content []byte) error) error {
	files, err := expand(paths)
	if err != nil {
		return err
	}
	var findings, trouble error
	for _, file := range files {
		content, err := ReadUpTo(file, syntax.MaxFileSize+1)
		if err == nil {
			err = visit(file, content)
		}
		if errors.Is(err, ErrFindings) {
			findings = err
		} else {
			trouble = errors.Join(trouble, err)
		}
	}
	return cmp.Or(trouble, findings)
}

// ReadOne is Read for a file, or a folder with one machine.
func (r Reader) ReadOne(path string) (*Source, error) {
	files, err := expand([]string{path})
	if err != nil {
		return nil, err
	}
	if len(files) > 1 {
		return nil, fmt.Errorf("%s holds %d machines; name one of %s", path, len(files), diag.Join(files, "or"))
	}
	sources, err := r.Read(files)
	if err != nil {
		return nil, err
	}
	return sources[0], nil
}

// Report prints the findings about one file, and returns ErrFindings if any is an error.
func (r Reader) Report(file, text string, found diag.List) error {
	if r.HideWarnings && !found.HasErrors() {
		return nil
	}
	out, report := os.Stderr, []byte(nil)
	if r.JSON {
		out, report = os.Stdout, found.JSON(file)
	} else {
		report = found.Text(file, text)
	}
	if _, err := out.Write(report); err != nil && len(report) > 0 {
		return err
	}
	if found.HasErrors() {
		return ErrFindings
	}
	return nil
}

// ReadUpTo reads at most limit bytes of a file.
func ReadUpTo(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, limit))
	return content, errors.Join(err, file.Close())
}

// expand replaces each folder by its .fsm files, and drops repeats.
func expand(paths []string) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		// Go users type ./... for a folder and all below it.
		found, err := machinesIn(filepath.Clean(strings.TrimSuffix(path, "...")))
		if err != nil {
			return nil, err
		}
		for _, file := range found {
			if abs, _ := filepath.Abs(file); !seen[abs] {
				seen[abs], files = true, append(files, file)
			}
		}
	}
	return files, nil
}

// isPassedOver reports whether the go command leaves a file or folder out of ./...
func isPassedOver(entry fs.DirEntry) bool {
	name := entry.Name()
	return name[0] == '.' || name[0] == '_' || entry.IsDir() && (name == "testdata" || name == "vendor")
}

func machinesIn(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // Reading the file reports it, along with the other files' findings.
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		switch passedOver := isPassedOver(entry); {
		case entry.IsDir() && passedOver:
			return fs.SkipDir
		case !entry.IsDir() && !passedOver && strings.EqualFold(filepath.Ext(path), ".fsm"):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("no .fsm files in %s", root)
	}
	return files, err
}
