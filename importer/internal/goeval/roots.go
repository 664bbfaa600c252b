package goeval

import (
	"go/ast"
	"maps"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// Library is a package whose calls are wanted.
type Library struct {
	// Path is the end of its import path.
	Path string
	// Types is a Go file that declares those of its types which programs write literals of.
	Types string
	// Names are the functions and methods that show that a program builds a machine.
	Names []string
	// IsBuiltAtOnce is set if nothing can be added to a machine after the call that creates it.
	IsBuiltAtOnce bool
	// Call is told of each call of one of Names that is not on an Object, and returns its result.
	Call func(Call) Value
}

// Sources returns the files of a package, or nil. The empty path stands for the rest of the first file's package.
type Sources func(importPath string) []*chart.Source

// Program is a Go file and what is at hand of its program.
type Program struct{ in *interpreter }

// interpreter follows a program.
type interpreter struct {
	context
	main      *file
	libraries []*Library
	sources   Sources
	packages  map[string]*pkg
	// fuel is the number of steps that are left.
	fuel int

	// usesLibrary has the names of the functions and methods that use a library, directly or through others.
	usesLibrary map[string]bool
	// isFollowed has the bodies that have been followed. activeSince has those that are being followed now, each with
	// the branch of its outermost call.
	isFollowed  map[*ast.BlockStmt]bool
	activeSince map[*ast.BlockStmt]*Branch
	closures    []closure
	// names is filled in by namesIn.
	names map[ast.Node]map[string]bool
}

// context is the part of the interpreter's state that a call restores when it ends.
type context struct {
	branch *Branch
	frame  *frame
	// callback is set inside a function that the library calls later. By then, any field or variable may have changed.
	callback *Branch
	// hints are as in Call, but outermost first.
	hints []string
	// within is as in Call.
	within string
	// depth counts the calls that are being followed, and sideDepth those that are followed only for their effects.
	depth, sideDepth int
}

// closure is a function literal, and the hints where it stands.
type closure struct {
	*Func
	hints []string
}

// A program may take baseFuel steps, and one more for each byte of the file. Real ones take a few thousand.
const baseFuel = 3_000_000

func (in *interpreter) spend(steps int) bool {
	in.fuel = max(-1, in.fuel-steps)
	return in.fuel >= 0
}

// pushHint adds a hint, and returns the function that removes it.
func (in *interpreter) pushHint(name string) (pop func()) {
	in.hints = append(in.hints, name)
	return func() { in.hints = in.hints[:len(in.hints)-1] }
}

// Parse reads a file and the rest of its package. An error is a *chart.Finding.
func Parse(source *chart.Source, sources Sources) (*Program, error) {
	main, err := parse(source)
	if err != nil {
		return nil, err
	}
	newPackage(append([]*file{main}, parseAll(sources(""))...))
	return &Program{&interpreter{
		main: main, sources: sources, packages: map[string]*pkg{}, fuel: baseFuel + len(source.Text), usesLibrary: map[string]bool{},
		isFollowed: map[*ast.BlockStmt]bool{}, activeSince: map[*ast.BlockStmt]*Branch{}, names: map[ast.Node]map[string]bool{},
	}}, nil
}

// PackageName returns the name in the file's package clause.
func (p *Program) PackageName() string { return p.in.main.tree.Name.Name }

// Err returns a *chart.Finding if the program has taken too many steps. What was learned from it is then incomplete.
func (p *Program) Err() error {
	if p.in.fuel >= 0 {
		return nil
	}
	return chart.Errorf(diag.Limit, p.in.main.source.At(0), "the code that builds the machines takes too long to follow: the limit is 3,000,000 steps")
}

// Follow reports to the libraries each call that the package makes of them.
func (p *Program) Follow(libraries ...*Library) {
	in := p.in
	in.libraries = libraries
	home := in.main.pkg
	users, callers := in.findUsers(home.funcs)
	for _, name := range slices.Sorted(maps.Keys(home.globals)) {
		if g := home.globals[name]; g.spec != nil && !g.isConst && in.mentionsLibrary(g.spec) {
			in.global(home, name)
		}
	}
	// A function's callers come first, since they know its arguments.
	isVisited := map[*Func]bool{}
	var visit func(f *Func)
	visit = func(f *Func) {
		if isVisited[f] {
			return
		}
		isVisited[f] = true
		for _, caller := range callers[f.Name] {
			visit(caller)
		}
		in.followOnce(closure{Func: f})
	}
	for _, f := range users {
		visit(f)
	}
	for i := 0; i < len(in.closures); i++ {
		in.followOnce(in.closures[i])
	}
}

func (in *interpreter) followOnce(c closure) {
	if !in.isFollowed[c.body] {
		in.context = context{hints: c.hints}
		in.follow(c.Func, nil)
	}
}

// mostCallers is how many levels of callers are followed above a function that names a library.
const mostCallers = 2

// findUsers returns the functions that name a library, and the callers of each by its name. It fills in.usesLibrary.
func (in *interpreter) findUsers(funcs []*Func) (users []*Func, callers map[string][]*Func) {
	for _, library := range in.libraries {
		if !slices.ContainsFunc(in.main.pkg.files, func(f *file) bool { return in.imports(f, library) }) {
			continue
		}
		for _, name := range library.Names {
			in.usesLibrary[name] = true
		}
	}
	if len(in.usesLibrary) == 0 {
		return nil, nil
	}
	callers = map[string][]*Func{}
	// Each round finds the functions that mention a name which the round before has added.
	added := maps.Clone(in.usesLibrary)
	for round := 0; round <= mostCallers; round++ {
		var found []*Func
		for _, f := range funcs {
			mentioned := slices.DeleteFunc(slices.Collect(maps.Keys(in.namesIn(f.body))), func(name string) bool { return !added[name] })
			for _, name := range mentioned {
				callers[name] = append(callers[name], f)
			}
			if len(mentioned) > 0 {
				found = append(found, f)
			}
		}
		if round == 0 {
			users = found
		}
		added = map[string]bool{}
		for _, f := range found {
			if !in.usesLibrary[f.Name] && in.dependsOnCallers(f) {
				in.usesLibrary[f.Name] = true
				added[f.Name] = true
			}
		}
	}
	return users, callers
}

// dependsOnCallers reports whether a function's machines can differ with who calls it.
func (in *interpreter) dependsOnCallers(f *Func) bool {
	canGrow := func(library *Library) bool { return !library.IsBuiltAtOnce && in.usesLibrary[library.Names[0]] }
	return f.signature.Params.NumFields() > 0 || f.receiverName() != "" || slices.ContainsFunc(in.libraries, canGrow)
}

func (in *interpreter) imports(f *file, library *Library) bool {
	isIt := func(importPath string) bool { return in.libraryAt(importPath) == library }
	return slices.ContainsFunc(f.dotImports, isIt) || slices.ContainsFunc(slices.Collect(maps.Values(f.imports)), isIt)
}

// libraryWith returns the library that has a name among its Names, or nil.
func (in *interpreter) libraryWith(name string) *Library {
	for _, library := range in.libraries {
		if slices.Contains(library.Names, name) {
			return library
		}
	}
	return nil
}

// namesIn returns the identifiers in a piece of code.
func (in *interpreter) namesIn(code ast.Node) map[string]bool {
	if in.names[code] != nil {
		return in.names[code]
	}
	names := map[string]bool{}
	ast.Inspect(code, func(n ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok {
			names[name.Name] = true
		}
		return true
	})
	in.names[code] = names
	in.spend(len(names))
	return names
}

func (in *interpreter) mentionsLibrary(code ast.Node) bool {
	for name := range in.namesIn(code) {
		if in.usesLibrary[name] {
			return true
		}
	}
	return false
}
