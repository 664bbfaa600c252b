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

// folder is the Go package that output joins.
type folder struct {
	goname.Package
	dir string
}

type folders struct {
	replaced map[string]string
	byPath   map[string]*folder
}

// open looks at a folder, which need not exist. wanted is the package name asked for, if any.
func (all folders) open(dir, wanted string) (*folder, error) {
	resolved := cli.RealPath(dir)
	if f := all.byPath[resolved]; f != nil {
		return f, nil
	}
	f := &folder{goname.Package{ImportPath: importPath(resolved), Declared: map[string]string{}}, dir}
	current, earlier := f.readGoFiles(all.replaced)
	f.Name = cmp.Or(wanted, current, earlier, packageFor(resolved))
	switch {
	case wanted != "" && !isPackageName(wanted):
		return nil, fmt.Errorf("--package %q is not a Go package name", wanted)
	case !isPackageName(f.Name):
		return nil, fmt.Errorf("the folder name %q is no Go package name; give one with --package", filepath.Base(resolved))
	case current != "" && current != f.Name:
		return nil, fmt.Errorf("--package %s does not match package %s, which is in %s", wanted, current, dir)
	}
	all.byPath[resolved] = f
	return f, nil
}

// readGoFiles fills Declared, but not from files about to be replaced.
// It returns the package of the files that stay, and that of those replaced.
func (f *folder) readGoFiles(replaced map[string]string) (current, earlier string) {
	entries, _ := os.ReadDir(f.dir) // A folder that is not there has no package, and writing reports other trouble.
	external := ""
	for _, entry := range entries {
		name, file := entry.Name(), filepath.Join(f.dir, entry.Name())
		if filepath.Ext(name) != ".go" || name[0] == '.' || name[0] == '_' {
			continue
		}
		mode, stays := parser.PackageClauseOnly, replaced[cli.RealPath(file)] == ""
		if stays {
			mode = parser.ParseComments | parser.SkipObjectResolution
		}
		// The user's Go may be half written. What parses is enough.
		tree, _ := parser.ParseFile(token.NewFileSet(), file, nil, mode)
		switch {
		case tree == nil || tree.Name.Name == "" || isSetAside(tree):
		case !stays:
			earlier = tree.Name.Name
		case strings.HasSuffix(name, "_test.go") && strings.HasSuffix(tree.Name.Name, "_test"):
			external = strings.TrimSuffix(tree.Name.Name, "_test")
		default:
			current = cmp.Or(current, tree.Name.Name)
			f.addDeclarations(tree, file)
		}
	}
	return cmp.Or(current, external), earlier
}

// isSetAside recognises the usual tags of a script or tool list that shares a folder but not its package.
func isSetAside(tree *ast.File) bool {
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

// isPackageName also rules out the one name that the go command ignores.
func isPackageName(name string) bool {
	return token.IsIdentifier(name) && name != "_" && name != "documentation"
}

// packageFor makes a folder's name a package's: my-shop becomes myshop.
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
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err == nil {
		return modfile.ModulePath(goMod)
	}
	parent := filepath.Dir(dir)
	if parent == dir {
		return ""
	}
	above := importPath(parent)
	if above == "" {
		return ""
	}
	return path.Join(above, filepath.Base(dir))
}
