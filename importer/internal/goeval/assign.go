package goeval

import (
	"go/ast"
	"go/token"
	"slices"
)

func (in *interpreter) assignment(stmt *ast.AssignStmt, s *scope) {
	values := make([]Arg, len(stmt.Lhs))
	for i := range min(len(values), len(stmt.Rhs)) {
		values[i] = Arg{in.copied(in.evalInto(stmt.Lhs[i], stmt.Rhs[i], s)), s.site(stmt.Rhs[i])}
	}
	if len(stmt.Rhs) == 1 && len(values) > 1 {
		all := values[0]
		for i := range values {
			values[i] = Arg{resultOf(all.Value, i), all.Site}
		}
		if _, isLookup := stmt.Rhs[0].(*ast.IndexExpr); isLookup {
			values[1].Value = wasFound(force(all.Value))
		}
	}
	for i, target := range stmt.Lhs {
		switch stmt.Tok {
		case token.DEFINE:
			in.define(s, lastName(target), values[i].Value)
		case token.ASSIGN:
			in.assign(target, values[i], s)
		default:
			// The operators such as += have the same order as the operators themselves.
			op := stmt.Tok - token.ADD_ASSIGN + token.ADD
			in.assign(target, Arg{in.binary(op, in.eval(target, s), values[i].Value), values[i].Site}, s)
		}
	}
}

// wasFound returns the second result of looking a key up in a map, given the first.
func wasFound(element Value) Value {
	if element == nil {
		return nil
	}
	return truth(element != Nil{})
}

// evalInto evaluates the right side of an assignment. If that sets a field, the field's struct is a hint too.
func (in *interpreter) evalInto(target, e ast.Expr, s *scope) Value {
	if field, ok := target.(*ast.SelectorExpr); ok {
		if name, ok := field.X.(*ast.Ident); ok {
			if owner, ok := pointee(in.eval(name, s)).(*Composite); ok && owner.typ != nil {
				defer in.pushHint(owner.typ.spec.Name.Name)()
			}
		}
	}
	return in.evalFor(lastName(target), e, s)
}

func (in *interpreter) assign(target ast.Expr, value Arg, s *scope) {
	switch target := ast.Unparen(target).(type) {
	case *ast.Ident:
		if v := in.lookup(target.Name, s); v != nil {
			in.set(v, value.Value)
		} else if target.Name != "_" {
			// The variable is declared in a file that is not at hand.
			s.file.pkg.add(target.Name, &global{variable: variable{value: value.Value}})
		}
	case *ast.StarExpr:
		if p, ok := force(in.eval(target.X, s)).(*pointer); ok {
			in.set(p.target, value.Value)
		}
	case *ast.SelectorExpr:
		if owner := in.container(target.X, s); owner != nil {
			if !in.branch.Covers(owner.branch) {
				value.Value = merge(owner.Field(target.Sel.Name).Value, value.Value)
			}
			owner.setField(target.Sel.Name, value)
		}
	case *ast.IndexExpr:
		if owner := in.container(target.X, s); owner != nil {
			owner.put(Entry{Arg: value, Key: in.eval(target.Index, s), KeySite: s.site(target.Index), Branch: in.branch})
		}
	}
}

func (in *interpreter) set(v *variable, value Value) {
	if in.branch.Covers(v.branch) {
		v.value = value
	} else {
		v.value = merge(v.value, value)
	}
}

// container returns the composite whose field or element is set, or nil. A variable about which nothing is known
// becomes one, so that what is put into it can be read back.
func (in *interpreter) container(e ast.Expr, s *scope) *Composite {
	owner, _ := First(in.eval(e, s))
	if c, ok := owner.(*Composite); ok {
		return c
	}
	name, isName := e.(*ast.Ident)
	if !isName {
		return nil
	}
	v := in.lookup(name.Name, s)
	if v == nil {
		return nil
	}
	c := &Composite{isOpen: true, branch: in.branch}
	v.value = c
	return c
}

// assigners returns the functions that assign to a variable with this name, or to one of its elements.
func (p *pkg) assigners(name string) []*Func {
	if p.assigned != nil {
		return p.assigned[name]
	}
	p.assigned = map[string][]*Func{}
	for _, f := range p.funcs {
		for n := range ast.Preorder(f.body) {
			for _, target := range assignedBy(n) {
				if earlier := p.assigned[lastName(target)]; len(earlier) == 0 || earlier[len(earlier)-1] != f {
					p.assigned[lastName(target)] = append(earlier, f)
				}
			}
		}
	}
	return p.assigned[name]
}

func assignedBy(n ast.Node) []ast.Expr {
	switch stmt := n.(type) {
	case *ast.IncDecStmt:
		return []ast.Expr{stmt.X}
	case *ast.AssignStmt:
		if stmt.Tok != token.DEFINE {
			return stmt.Lhs
		}
	}
	return nil
}

// declares reports whether a function has a parameter or variable of its own with this name.
func (f *Func) declares(name string) bool {
	hasName := func(n *ast.Ident) bool { return n.Name == name }
	for n := range ast.Preorder(f.decl) {
		switch n := n.(type) {
		case *ast.Field:
			if slices.ContainsFunc(n.Names, hasName) {
				return true
			}
		case *ast.ValueSpec:
			if slices.ContainsFunc(n.Names, hasName) {
				return true
			}
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE && slices.ContainsFunc(n.Lhs, func(e ast.Expr) bool { return lastName(e) == name }) {
				return true
			}
		}
	}
	return false
}
