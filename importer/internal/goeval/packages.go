package goeval

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// file is a parsed Go file.
type file struct {
	source *chart.Source
	tree   *ast.File
	pkg    *pkg
	// imports has the path of each imported package by its name. Those that are imported with a dot are in dotImports.
	imports    map[string]string
	dotImports []string
	// scope is the outermost one of the file's code.
	scope *scope
	// comments is filled in by commentsAt.
	comments map[int][]*ast.CommentGroup
}

func (f *file) offset(pos token.Pos) int {
	return min(max(0, int(pos-f.tree.FileStart)), len(f.source.Text))
}

// pkg has the top-level declarations of a package.
type pkg struct {
	files   []*file
	globals map[string]*global
	// funcs has the functions and methods, in the order of the files.
	funcs []*Func
	// methods has the methods of each type, by the names of both.
	methods map[string]map[string]*Func
	// inits are the init functions that have not been followed yet.
	inits []*Func
	// calling has the variables whose first value is a call, which may register something. They go with inits.
	calling []*global
	// initializing counts the declarations whose values are being worked out. The init functions wait for those.
	initializing int
	// assigned is filled in by assigners.
	assigned map[string][]*Func
	// constNames is filled in by Named.
	constNames map[typedNumber]*Const
}

// global is a top-level name. A constant or variable gets its value when it is first used.
type global struct {
	variable
	// spec is nil once the value is known. A constant that repeats an earlier line has that line's values.
	spec        *ast.ValueSpec
	index, iota int
	isConst     bool
	doc         string
	file        *file
}

// namedType is a declared type.
type namedType struct {
	spec  *ast.TypeSpec
	scope *scope
}

func (t *namedType) method(name string) *Func {
	if t == nil {
		return nil
	}
	return t.scope.file.pkg.methods[t.spec.Name.Name][name]
}

// parse returns as much of a file as can be parsed, and its first mistake.
func parse(source *chart.Source) (*file, error) {
	tree, err := parser.ParseFile(token.NewFileSet(), "", source.Text, parser.ParseComments|parser.SkipObjectResolution)
	f := &file{source: source, tree: tree, imports: map[string]string{}}
	f.scope = &scope{file: f}
	for _, spec := range tree.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // The parser has reported a bad one.
		switch {
		case spec.Name == nil:
			f.imports[usualName(importPath)] = importPath
		case spec.Name.Name == ".":
			f.dotImports = append(f.dotImports, importPath)
		default:
			f.imports[spec.Name.Name] = importPath
		}
	}
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return f, chart.Errorf(diag.Syntax, source.At(list[0].Pos.Offset), "this is not valid Go: %s", list[0].Msg)
	}
	return f, err
}

// usualName returns the name that a package with this path most likely has.
func usualName(importPath string) string {
	name := path.Base(importPath)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && name != "v1" {
		name = path.Base(path.Dir(importPath))
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "go-"), ".")
	return strings.ReplaceAll(name, "-", "")
}

// newPackage indexes files. If two declare a name, the earlier one counts.
func newPackage(files []*file) *pkg {
	p := &pkg{globals: map[string]*global{}, methods: map[string]map[string]*Func{}}
	for _, f := range files {
		if f.tree.Name.Name != files[0].tree.Name.Name {
			continue
		}
		f.pkg = p
		p.files = append(p.files, f)
		for _, decl := range f.tree.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				p.addFunc(funcOf(decl, f))
			case *ast.GenDecl:
				declare(decl, f.scope, p.add)
			}
		}
	}
	return p
}

func funcOf(decl *ast.FuncDecl, f *file) *Func {
	return &Func{Name: decl.Name.Name, signature: decl.Type, body: decl.Body, scope: f.scope, decl: decl}
}

// receiverName returns the name of a method's type, or "".
func (f *Func) receiverName() string {
	if f.decl == nil || f.decl.Recv.NumFields() == 0 {
		return ""
	}
	return lastName(f.decl.Recv.List[0].Type)
}

func (p *pkg) add(name string, g *global) {
	if g.spec != nil && !g.isConst && len(g.spec.Values) > g.index {
		if call, ok := g.spec.Values[g.index].(*ast.CallExpr); ok && isIdentifier(call.Fun) {
			p.calling = append(p.calling, g)
		}
	}
	if p.globals[name] == nil {
		p.globals[name] = g
	}
}

func isIdentifier(e ast.Expr) bool {
	_, ok := e.(*ast.Ident)
	return ok
}

func (p *pkg) addFunc(f *Func) {
	receiver := f.receiverName()
	if f.body == nil {
		return
	}
	p.funcs = append(p.funcs, f)
	switch {
	case receiver != "":
		if p.methods[receiver] == nil {
			p.methods[receiver] = map[string]*Func{}
		}
		p.methods[receiver][f.Name] = f
	case f.Name == "init":
		p.inits = append(p.inits, f)
	default:
		p.add(f.Name, &global{variable: variable{value: f}})
	}
}

// declare calls add for each type, constant and variable of a declaration.
func declare(decl *ast.GenDecl, s *scope, add func(name string, g *global)) {
	var repeated *ast.ValueSpec
	for iota, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			add(spec.Name.Name, &global{variable: variable{value: &namedType{spec, s}}})
		case *ast.ValueSpec:
			if decl.Tok != token.CONST || spec.Values != nil || repeated == nil {
				repeated = spec
			}
			doc := spec.Doc.Text() + spec.Comment.Text()
			if doc == "" && !decl.Lparen.IsValid() {
				doc = decl.Doc.Text()
			}
			for i, name := range spec.Names {
				add(name.Name, &global{spec: repeated, index: i, iota: iota, isConst: decl.Tok == token.CONST, doc: doc, file: s.file})
			}
		}
	}
}

// load returns a package of the program, which has no files if it is not at hand.
func (in *interpreter) load(importPath string) *pkg {
	if p := in.packages[importPath]; p != nil {
		return p
	}
	var sources []*chart.Source
	if library := in.libraryAt(importPath); library != nil {
		sources = []*chart.Source{{Text: library.Types}}
	} else {
		sources = in.sources(importPath)
	}
	p := newPackage(parseAll(sources))
	in.packages[importPath] = p
	return p
}

func (in *interpreter) libraryAt(importPath string) *Library {
	for _, library := range in.libraries {
		if strings.Contains(importPath+"/", "/"+library.Path+"/") {
			return library
		}
	}
	return nil
}

// parseAll keeps what it can of files with mistakes, since they are not the file that the user asked about.
func parseAll(sources []*chart.Source) (files []*file) {
	for _, source := range sources {
		if f, _ := parse(source); f.tree.Name.Name != "" {
			files = append(files, f)
		}
	}
	return files
}
