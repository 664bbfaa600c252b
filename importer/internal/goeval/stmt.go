package goeval

import (
	"go/ast"
	"go/token"
)

// flow says how a statement ends.
type flow uint8

const (
	goesOn flow = iota
	// mayLeave is for a statement that leaves its block under a condition that is not known.
	mayLeave
	continues
	breaks
	fallsThrough
	returns
)

// frame collects what one call returns.
type frame struct {
	results *ast.FieldList
	// values has each result, merged over the return statements that may have been reached.
	values []Value
	// jump is the label of the break or continue that is on its way out, or "".
	jump string
}

func (f *frame) result() Value {
	if len(f.values) == 1 {
		return f.values[0]
	}
	return &tuple{f.values}
}

func (in *interpreter) block(stmts []ast.Stmt, s *scope) flow {
	outer := in.branch
	defer func() { in.branch = outer }()
	s = s.inner()
	for _, stmt := range stmts {
		switch end := in.exec(stmt, s); end {
		case goesOn:
		case mayLeave:
			in.branch = &Branch{s.site(stmt), in.branch}
		default:
			return end
		}
	}
	return goesOn
}

// perhaps follows statements that may or may not run, depending on what stands at site.
func (in *interpreter) perhaps(site Site, stmts []ast.Stmt, s *scope) flow {
	in.branch = &Branch{site, in.branch}
	end := in.block(stmts, s)
	in.branch = in.branch.parent
	in.frame.jump = ""
	return end
}

func (in *interpreter) exec(stmt ast.Stmt, s *scope) flow {
	if !in.spend(1) {
		return returns
	}
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		if call, ok := stmt.X.(*ast.CallExpr); ok {
			in.call(call, s, true)
		}
	case *ast.GoStmt:
		in.call(stmt.Call, s, false)
	case *ast.DeferStmt:
		in.call(stmt.Call, s, false)
	case *ast.AssignStmt:
		in.assignment(stmt, s)
	case *ast.IncDecStmt:
		op := map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[stmt.Tok]
		in.assign(stmt.X, Arg{in.binary(op, in.eval(stmt.X, s), number(1)), s.site(stmt)}, s)
	case *ast.DeclStmt:
		in.declaration(stmt, s)
	case *ast.ReturnStmt:
		in.addResults(stmt, s)
		return returns
	case *ast.BranchStmt:
		if stmt.Label != nil && stmt.Tok != token.GOTO {
			in.frame.jump = stmt.Label.Name
		}
		return map[token.Token]flow{token.BREAK: breaks, token.CONTINUE: continues, token.FALLTHROUGH: fallsThrough, token.GOTO: mayLeave}[stmt.Tok]
	case *ast.LabeledStmt:
		return in.breakable(stmt.Stmt, stmt.Label.Name, s)
	case *ast.BlockStmt:
		return in.block(stmt.List, s)
	case *ast.IfStmt:
		return in.ifStmt(stmt, s.inner())
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.ForStmt, *ast.RangeStmt:
		return in.breakable(stmt, "", s)
	}
	return goesOn
}

// breakable follows a statement that a break can end. label is the statement's own, or "".
func (in *interpreter) breakable(stmt ast.Stmt, label string, s *scope) flow {
	var end flow
	switch stmt := stmt.(type) {
	case *ast.SwitchStmt:
		end = in.switchStmt(stmt, s.inner())
	case *ast.TypeSwitchStmt:
		inner := s.inner()
		if assign, ok := stmt.Assign.(*ast.AssignStmt); ok {
			in.define(inner, lastName(assign.Lhs[0]), nil)
		}
		end = in.anyClause(stmt.Body.List, inner)
	case *ast.SelectStmt:
		end = in.anyClause(stmt.Body.List, s)
	case *ast.ForStmt:
		end = in.forStmt(stmt, label, s.inner())
	case *ast.RangeStmt:
		end = in.rangeStmt(stmt, label, s)
	default:
		return in.exec(stmt, s)
	}
	if end == breaks && in.frame.arrivesAt(label) {
		return goesOn
	}
	return end
}

// arrivesAt reports whether the break or continue that is on its way out is for the statement with this label.
func (f *frame) arrivesAt(label string) bool {
	if f.jump != "" && f.jump != label {
		return false
	}
	f.jump = ""
	return true
}

func (in *interpreter) declaration(stmt *ast.DeclStmt, s *scope) {
	decl, ok := stmt.Decl.(*ast.GenDecl)
	if !ok {
		return
	}
	declare(decl, s, func(name string, g *global) {
		if g.spec != nil {
			in.initialize(name, g, s)
		}
		in.define(s, name, g.value)
	})
}

func (in *interpreter) addResults(stmt *ast.ReturnStmt, s *scope) {
	f := in.frame
	values := make([]Value, f.results.NumFields())
	switch {
	case len(stmt.Results) == len(values):
		for i, result := range stmt.Results {
			values[i] = in.eval(result, s)
		}
	case len(stmt.Results) > 0:
		all := in.eval(stmt.Results[0], s)
		for i := range values {
			values[i] = resultOf(all, i)
		}
	default:
		values = values[:0]
		for _, field := range f.results.List {
			for _, name := range field.Names {
				values = append(values, in.eval(name, s))
			}
		}
	}
	for i := range min(len(f.values), len(values)) {
		values[i] = merge(f.values[i], values[i])
	}
	f.values = values
}
