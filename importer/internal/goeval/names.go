package goeval

import (
	"go/ast"
	"slices"
	"strings"
	"unicode"
)

// variable holds a value.
type variable struct {
	value Value
	// branch is where the variable was declared.
	branch *Branch
}

// scope has the names that a block declares.
type scope struct {
	file      *file
	parent    *scope
	variables map[string]*variable
}

func (s *scope) inner() *scope { return &scope{file: s.file, parent: s} }

func (s *scope) site(n ast.Node) Site { return Site{s.file, n} }

func (in *interpreter) define(s *scope, name string, value Value) {
	if s.variables == nil {
		s.variables = map[string]*variable{}
	}
	s.variables[name] = &variable{value, in.branch}
}

// lookup returns the variable, constant, function or type with a name, or nil.
func (in *interpreter) lookup(name string, s *scope) *variable {
	for block := s; block != nil; block = block.parent {
		if v := block.variables[name]; v != nil {
			return v
		}
	}
	return in.global(s.file.pkg, name)
}

// maxChain bounds the declarations that wait for each other's values, since each takes some of the stack.
const maxChain = 10_000

func (in *interpreter) global(p *pkg, name string) *variable {
	g := p.globals[name]
	if g == nil {
		return nil
	}
	if g.spec == nil {
		return &g.variable
	}
	if p.initializing > maxChain {
		in.fuel = -1
		return nil
	}
	// The declaration does not depend on where it is first used.
	outer := in.context
	in.context = context{depth: outer.depth + 1}
	defer func() { in.context = outer }()
	declared := typeRef{g.spec.Type, g.file.scope}
	p.initializing++
	in.initialize(name, g, g.file.scope)
	p.initializing--
	if g.isConst {
		return &g.variable
	}
	if p.initializing == 0 {
		in.initializePackage(p)
	}
	// What other code may change is not known for sure. A truth value is most likely a setting.
	isChanged := slices.ContainsFunc(p.assigners(name), func(f *Func) bool { return !in.isFollowed[f.body] && !f.declares(name) })
	switch value := g.value.(type) {
	case *Const:
		if value.Kind == Bool || isChanged {
			g.value = merge(value, nil)
		}
	case *Composite:
		value.isOpen = value.isOpen || isChanged
	case Nil:
		if table, _ := in.empty(declared); isChanged && (table.form == listForm || table.form == mapForm) {
			table.isOpen = true
			g.value = table
		} else if lastName(declared.expr) == "bool" {
			g.value = nil
		}
	}
	return &g.variable
}

// initializePackage follows the calls that run before main does, unless that has been done.
func (in *interpreter) initializePackage(p *pkg) {
	calling, inits := p.calling, p.inits
	p.calling, p.inits = nil, nil
	for _, g := range calling {
		if g.spec != nil {
			in.initialize(g.spec.Names[g.index].Name, g, g.file.scope)
		}
		force(g.value)
	}
	for _, f := range inits {
		in.follow(f, nil)
	}
}

// initialize gives a constant or variable its first value.
func (in *interpreter) initialize(name string, g *global, s *scope) {
	spec := g.spec
	g.spec = nil
	if g.isConst {
		s = s.inner()
		in.define(s, "iota", number(int64(g.iota)))
	}
	switch {
	case g.index < len(spec.Values) && len(spec.Values) >= len(spec.Names):
		g.value = in.copied(in.evalFor(name, spec.Values[g.index], s))
	case spec.Values != nil:
		g.value = resultOf(in.evalFor(name, spec.Values[0], s), g.index)
	default:
		g.value = in.zero(typeRef{spec.Type, s})
		return
	}
	g.value = then(g.value, func(v Value) Value {
		c, ok := v.(*Const)
		if !ok {
			return v
		}
		named := *c
		if spec.Type != nil {
			named.typ, _ = in.resolve(typeRef{spec.Type, s})
		}
		// An alias of a constant keeps the first name, which a String method would print.
		if named.Name == "" && (g.isConst || s.parent == nil) {
			named.Name, named.Doc = name, g.doc
		}
		return &named
	})
}

// identifier evaluates a name.
func (in *interpreter) identifier(name string, s *scope) Value {
	if v := in.lookup(name, s); v != nil {
		if in.callback != nil && s.file.pkg.assigners(name) != nil && !in.callback.Covers(v.branch) {
			return nil
		}
		return v.value
	}
	switch name {
	case "nil":
		return Nil{}
	case "true", "false":
		return truth(name == "true")
	}
	for _, importPath := range s.file.dotImports {
		if v := in.global(in.load(importPath), name); v != nil {
			return v.value
		}
	}
	return guess(name)
}

// guess returns the value of a name whose declaration is not at hand.
func guess(name string) *Const {
	spelled := name
	// In the code of Protocol Buffers, Status_NOT_FOUND prints as NOT_FOUND.
	if prefix, rest, ok := strings.Cut(name, "_"); ok && rest != "" && strings.ContainsFunc(prefix, unicode.IsLower) && !strings.ContainsFunc(rest, unicode.IsLower) {
		spelled = rest
	}
	return &Const{Text: spelled, Name: name, IsGuess: true}
}

// importOf returns the path of the package that an expression names, or "".
func (in *interpreter) importOf(e ast.Expr, s *scope) string {
	name, ok := e.(*ast.Ident)
	if !ok || s.file.imports[name.Name] == "" || in.lookup(name.Name, s) != nil {
		return ""
	}
	return s.file.imports[name.Name]
}

// qualified evaluates a name of another package.
func (in *interpreter) qualified(importPath, name string) Value {
	find := func() Value {
		if v := in.global(in.load(importPath), name); v != nil {
			return v.value
		}
		return guess(name)
	}
	if in.packages[importPath] != nil || in.libraryAt(importPath) != nil {
		return find()
	}
	return &lazy{compute: find, isForeign: true}
}
