package main

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer"
)

// goPackagesAround finds, for `import`, the rest of a Go file's package, and the packages of its module and of that
// module's vendor folder. It never downloads anything.
func goPackagesAround(path string) importer.Packages {
	dir := filepath.Dir(path)
	findModule := sync.OnceValues(func() (root, module string) { return moduleAround(cli.RealPath(dir)) })
	return func(importPath string) []importer.File {
		if importPath == "" {
			return goFilesIn(dir, filepath.Base(path))
		}
		root, module := findModule()
		if module == "" || !fs.ValidPath(importPath) {
			return nil
		}
		if inside, ok := strings.CutPrefix(importPath+"/", module+"/"); ok {
			return goFilesIn(filepath.Join(root, inside), "")
		}
		return goFilesIn(filepath.Join(root, "vendor", importPath), "")
	}
}

// goFilesIn reads the files of a folder that the go command would compile, apart from the one that is imported.
// It takes tests only if that one is a test. It leaves out what it cannot read, as the import can do without.
func goFilesIn(dir, imported string) (files []importer.File) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		isUnwantedTest := strings.HasSuffix(name, "_test.go") && !strings.HasSuffix(imported, "_test.go")
		if name == imported || filepath.Ext(name) != ".go" || isUnwantedTest {
			continue
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if isCompiled, _ := build.Default.MatchFile(dir, name); !isCompiled {
			continue
		}
		if content, err := cli.ReadUpTo(path, syntax.MaxFileSize+1); err == nil {
			files = append(files, importer.File{Path: path, Content: content})
		}
	}
	return files
}
