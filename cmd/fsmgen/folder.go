package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/mod/modfile"

	"github.com/fsmgen/fsmgen/cmd/internal/cli"
	"github.com/fsmgen/fsmgen/dsl/goname"
)

// folder is an output folder, and the Go package that is in it.
type folder struct {
	goname.Package
	dir string
}

// folderCache reads each output folder once, so that two paths to the same folder give the same *folder.
type folderCache struct {
	// replaced is the result of replacedFiles.
	replaced map[string]string
	byPath   map[string]*folder
}

// open reads a folder, which need not exist, and chooses its package name. wanted is the value of --package, if
// any.
func (cache folderCache) open(dir, wanted string) (*folder, error) {
	resolved := cli.RealPath(dir)
	if f := cache.byPath[resolved]; f != nil {
		return f, nil
	}
	f := &folder{Package: goname.Package{ImportPath: importPath(resolved), Declared: map[string]string{}}, dir: dir}
	current, replacedPackage := f.readGoFiles(cache.replaced)
	f.Name = cmp.Or(wanted, current, replacedPackage, packageFor(resolved))
	switch {
	case wanted != "" && !isPackageName(wanted):
		return nil, fmt.Errorf("--package %q is not a Go package name", wanted)
	case !isPackageName(f.Name):
		return nil, fmt.Errorf("the folder name %q is no Go package name; give one with --package", filepath.Base(resolved))
	case current != "" && current != f.Name:
		return nil, fmt.Errorf("--package %s does not match package %s, which is in %s", wanted, current, dir)
	}
	cache.byPath[resolved] = f
	return f, nil
}

// readGoFiles fills f.Declared from the Go files that this run does not replace. It returns the package name of
// those files, and that of the files that it does replace.
func (f *folder) readGoFiles(replaced map[string]string) (current, replacedPackage string) {
	entries, _ := os.ReadDir(f.dir) // A missing folder has no package. Writing reports any other error.
	external := ""                  // The package that an external test package belongs to.
	for _, entry := range entries {
		name := entry.Name()
		file := filepath.Join(f.dir, entry.Name())
		if filepath.Ext(name) != ".go" || name[0] == '.' || name[0] == '_' {
			continue
		}
		stays := replaced[cli.RealPath(file)] == ""
		mode := parser.PackageClauseOnly
		if stays {
			mode = parser.ParseComments | parser.SkipObjectResolution
		}
		// The user's code may be unfinished, so ignore errors and use whatever parses.
		tree, _ := parser.ParseFile(token.NewFileSet(), file, nil, mode)
		switch {
		case tree == nil || tree.Name.Name == "" || hasIgnoreTag(tree):
		case !stays:
			replacedPackage = tree.Name.Name
		case strings.HasSuffix(name, "_test.go") && strings.HasSuffix(tree.Name.Name, "_test"):
			external = strings.TrimSuffix(tree.Name.Name, "_test")
		default:
			current = cmp.Or(current, tree.Name.Name)
			f.addDeclarations(tree, file)
		}
	}
	return cmp.Or(current, external), replacedPackage
}

// hasIgnoreTag reports whether a file has one of the build tags that usually mark a script or a list of tools.
// Such a file shares the folder but not the package.
func hasIgnoreTag(tree *ast.File) bool {
	for _, group := range tree.Comments {
		for _, c := range group.List {
			tag, isBuild := strings.CutPrefix(c.Text, "//go:build ")
			if isBuild && (tag == "ignore" || tag == "tools" || tag == "generate" || tag == "mage") {
				return true
			}
		}
	}
	return false
}

// addDeclarations records the top-level names that a file declares.
func (f *folder) addDeclarations(tree *ast.File, file string) {
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			f.Declared[declaredName(decl)] = file
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					f.Declared[spec.Name.Name] = file
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						f.Declared[name.Name] = file
					}
				}
			}
		}
	}
}

// declaredName returns a function's name, or a method's as Type.Method.
func declaredName(decl *ast.FuncDecl) string {
	if decl.Recv.NumFields() == 0 {
		return decl.Name.Name
	}
	receiver := types.ExprString(decl.Recv.List[0].Type)
	return strings.TrimPrefix(receiver, "*") + "." + decl.Name.Name
}

// isPackageName reports whether a package can have this name. The go command ignores a package named
// "documentation".
func isPackageName(name string) bool {
	return token.IsIdentifier(name) && name != "_" && name != "documentation"
}

// packageFor derives a package name from a folder's name. For example, my-shop becomes myshop.
func packageFor(dir string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, filepath.Base(dir))
}

// importPath returns dir's import path, or "" if no go.mod is in or above it.
func importPath(dir string) string {
	root, module := moduleAround(dir)
	inside, err := filepath.Rel(root, dir)
	if module == "" || err != nil {
		return ""
	}
	return path.Join(module, filepath.ToSlash(inside))
}

// moduleAround returns the folder and the path of the module that an absolute folder lies in, or "" if there is none.
func moduleAround(dir string) (root, module string) {
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err == nil {
		return dir, modfile.ModulePath(goMod)
	}
	parent := filepath.Dir(dir)
	if parent == dir {
		return "", ""
	}
	return moduleAround(parent)
}
