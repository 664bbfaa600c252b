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
	// Strict makes warnings errors, and forbids `otherwise`.
	Strict bool
	// JSON prints findings as JSON on standard output, instead of as text on standard error.
	JSON bool
	// HideWarnings prints the findings of a file only if it has an error.
	HideWarnings bool
}

// Read compiles the given files, and all .fsm files below the given folders. It prints the findings of every file,
// and returns ErrFindings if any is an error.
func (r Reader) Read(paths []string) (sources []*Source, err error) {
	err = EachFile(paths, func(path string, content []byte) error {
		source := &Source{Path: path, Content: content, Result: dsl.Compile(content, dsl.Options{Strict: r.Strict})}
		sources = append(sources, source)
		return r.Report(path, source.Syntax.Source, source.Findings)
	})
	return sources, err
}

// EachFile calls visit for the given files, and for all .fsm files below the given folders. It continues after an
// error. It returns ErrFindings only if there was no other kind of error.
func EachFile(paths []string, visit func(path string, content []byte) error) error {
	files, err := expand(paths)
	if err != nil {
		return err
	}
	var findings, failures error
	for _, file := range files {
		content, err := ReadUpTo(file, syntax.MaxFileSize+1)
		if err == nil {
			err = visit(file, content)
		}
		if errors.Is(err, ErrFindings) {
			findings = err
		} else {
			failures = errors.Join(failures, err)
		}
	}
	return cmp.Or(failures, findings)
}

// ReadOne is like Read, for a path that must lead to exactly one machine.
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
	var report []byte
	out := os.Stderr
	if r.JSON {
		report = found.JSON(file)
		out = os.Stdout
	} else {
		report = found.Text(file, text)
	}
	if len(report) > 0 {
		if _, err := out.Write(report); err != nil {
			return err
		}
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
			abs, _ := filepath.Abs(file)
			if !seen[abs] {
				seen[abs] = true
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// isIgnored reports whether the go command leaves a file or folder out of ./...
func isIgnored(entry fs.DirEntry) bool {
	name := entry.Name()
	return name[0] == '.' || name[0] == '_' || entry.IsDir() && (name == "testdata" || name == "vendor")
}

// machinesIn returns the .fsm files below root, or root itself if it is not a folder.
func machinesIn(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // Reading the file reports it, along with the other files' findings.
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		ignored := isIgnored(entry)
		switch {
		case entry.IsDir() && ignored:
			return fs.SkipDir
		case !entry.IsDir() && !ignored && strings.EqualFold(filepath.Ext(path), ".fsm"):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("no .fsm files in %s", root)
	}
	return files, err
}
