package goeval

import (
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strconv"
)

// This file answers questions about the functions that a program passes to a library.

// Site returns the start of the function's declaration or literal.
func (f *Func) Site() Site { return f.scope.site(f.signature) }

// OnlyResult returns the expression that a function returns, if that is all it does.
func (f *Func) OnlyResult() (Site, bool) {
	if len(f.body.List) != 1 {
		return Site{}, false
	}
	stmt, ok := f.body.List[0].(*ast.ReturnStmt)
	if !ok || len(stmt.Results) != 1 {
		return Site{}, false
	}
	return f.scope.site(stmt.Results[0]), true
}

func returnsNil(stmt ast.Stmt) bool {
	ret, ok := stmt.(*ast.ReturnStmt)
	return ok && len(ret.Results) > 0 && lastName(ret.Results[len(ret.Results)-1]) == "nil"
}

// NeverFails reports whether each of the function's return statements ends in nil.
func (f *Func) NeverFails() bool {
	neverFails := true
	ast.Inspect(f.body, func(n ast.Node) bool {
		if stmt, ok := n.(*ast.ReturnStmt); ok && !returnsNil(stmt) {
			neverFails = false
		}
		_, isInner := n.(*ast.FuncLit)
		return !isInner
	})
	return neverFails
}

// Captured describes the variables from outside that a function uses, and its receiver. Two functions with the same
// code do the same if they have the same key. constants has those of the values that are known, for people to read.
func (p *Program) Captured(f *Func) (key string, constants []*Const) {
	var values []*variable
	for _, name := range slices.Sorted(maps.Keys(p.in.namesIn(f.body))) {
		for s := f.scope; s != nil; s = s.parent {
			if v := s.variables[name]; v != nil {
				values = append(values, v)
				break
			}
		}
	}
	for _, v := range append(values, &variable{value: f.receiver}) {
		switch value := pointee(force(v.value)).(type) {
		case *Const:
			key += strconv.Quote(value.String())
			constants = append(constants, value)
		case *Composite:
			key += fmt.Sprintf("%p", value)
		default:
			if v.value != nil || slices.Contains(values, v) {
				key += fmt.Sprintf("%p", v)
			}
		}
	}
	return key, constants
}

// Mentions reports whether a name occurs in the function's body.
func (p *Program) Mentions(f *Func, name string) bool { return p.in.namesIn(f.body)[name] }

// ReadsVariadic reports whether the function has a parameter with `...`, and uses it.
func (p *Program) ReadsVariadic(f *Func) bool {
	return slices.ContainsFunc(f.signature.Params.List, func(field *ast.Field) bool {
		_, isVariadic := field.Type.(*ast.Ellipsis)
		return isVariadic && field.Names != nil && field.Names[0].Name != "_" && p.Mentions(f, field.Names[0].Name)
	})
}

// Results returns each value that the function's first result can have. An option is nil if it is not known.
// It leaves out nil, which is what a function returns along with an error.
func (p *Program) Results(f *Func) []Value {
	p.in.context = context{callback: &Branch{Site: f.Site()}}
	p.in.branch = p.in.callback
	options := Options(resultOf(p.in.follow(f, nil), 0))
	p.in.context = context{}
	return slices.DeleteFunc(options, func(v Value) bool { return v == Nil{} })
}

// Uses has the fields and methods of a parameter that a function uses, and where it first does so.
type Uses struct {
	Members map[string]Site
	// IsPassedOn is set if the parameter also goes to code that cannot be read.
	IsPassedOn bool
}

// UsesOfLast returns what a function does with its last parameter. It looks into the package's functions that get it.
func (p *Program) UsesOfLast(f *Func) Uses {
	uses := Uses{Members: map[string]Site{}}
	p.in.addUses(&uses, f, f.signature.Params.NumFields()-1, map[*ast.BlockStmt]bool{})
	return uses
}

func (in *interpreter) addUses(uses *Uses, f *Func, position int, isVisited map[*ast.BlockStmt]bool) {
	var params []string
	for _, field := range f.signature.Params.List {
		for _, name := range field.Names {
			params = append(params, name.Name)
		}
	}
	if position < 0 || position >= len(params) || isVisited[f.body] {
		return
	}
	isVisited[f.body] = true
	isParam := func(e ast.Expr) bool {
		name, ok := e.(*ast.Ident)
		return ok && name.Name == params[position]
	}
	ast.Inspect(f.body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if _, isListed := uses.Members[n.Sel.Name]; isParam(n.X) && !isListed {
				uses.Members[n.Sel.Name] = f.scope.site(n)
			}
		case *ast.CallExpr:
			i := slices.IndexFunc(n.Args, isParam)
			if i < 0 {
				break
			}
			if callee, ok := in.calleeOf(n, f).(*Func); ok {
				in.addUses(uses, callee, i, isVisited)
			} else {
				uses.IsPassedOn = true
			}
		}
		return in.spend(1)
	})
}

// calleeOf returns the function that a call inside f names. It knows f's receiver, but none of f's own variables.
func (in *interpreter) calleeOf(call *ast.CallExpr, f *Func) Value {
	s := f.scope.inner()
	if f.receiverName() != "" {
		in.bind(f.decl.Recv, []Arg{{Value: f.receiver}}, s)
	}
	return in.eval(call.Fun, s)
}
