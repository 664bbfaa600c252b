package goeval

import (
	"go/ast"
	"go/token"
	"slices"
)

// flow says how a statement ends.
type flow uint8

const (
	goesOn flow = iota
	// mayLeave is for a statement that leaves its block under a condition that is not known.
	mayLeave
	continues
	breaks
	returns
)

// frame collects what one call returns.
type frame struct {
	results *ast.FieldList
	// values has each result, merged over the return statements that may have been reached.
	values []Value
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
		return map[token.Token]flow{token.BREAK: breaks, token.CONTINUE: continues}[stmt.Tok]
	case *ast.LabeledStmt:
		return in.exec(stmt.Stmt, s)
	case *ast.BlockStmt:
		return in.block(stmt.List, s)
	case *ast.IfStmt:
		return in.ifStmt(stmt, s.inner())
	case *ast.SwitchStmt:
		return in.switchStmt(stmt, s.inner())
	case *ast.TypeSwitchStmt:
		inner := s.inner()
		if assign, ok := stmt.Assign.(*ast.AssignStmt); ok {
			in.define(inner, lastName(assign.Lhs[0]), nil)
		}
		in.anyClause(stmt.Body.List, inner)
	case *ast.SelectStmt:
		in.anyClause(stmt.Body.List, s)
	case *ast.ForStmt:
		return in.forStmt(stmt, s.inner())
	case *ast.RangeStmt:
		return in.rangeStmt(stmt, s)
	}
	return goesOn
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

func (in *interpreter) ifStmt(stmt *ast.IfStmt, s *scope) flow {
	in.exec(stmt.Init, s)
	holds, isKnown := truthOf(in.eval(stmt.Cond, s))
	switch {
	case isKnown && holds:
		return in.block(stmt.Body.List, s)
	case isKnown:
		return in.exec(stmt.Else, s)
	}
	ifTrue := in.perhaps(s.site(stmt.Cond), stmt.Body.List, s)
	ifFalse := in.perhaps(s.site(stmt.Cond), []ast.Stmt{stmt.Else}, s)
	switch {
	case ifTrue == ifFalse:
		return ifTrue
	case ifTrue == returns && ifFalse == goesOn && isNilCheck(stmt.Cond):
		return goesOn // What follows a check for an error is the usual way.
	}
	return mayLeave
}

func isNilCheck(cond ast.Expr) bool {
	comparison, ok := cond.(*ast.BinaryExpr)
	return ok && lastName(comparison.Y) == "nil"
}

func (in *interpreter) switchStmt(stmt *ast.SwitchStmt, s *scope) flow {
	in.exec(stmt.Init, s)
	var tag Value = truth(true)
	if stmt.Tag != nil {
		tag = in.eval(stmt.Tag, s)
	}
	var chosen []ast.Stmt
	for _, item := range stmt.Body.List {
		clause, ok := item.(*ast.CaseClause)
		if !ok {
			continue
		}
		matches, isKnown := in.matches(tag, clause.List, s)
		if !isKnown {
			in.anyClause(stmt.Body.List, s)
			return goesOn
		}
		if matches || clause.List == nil {
			chosen = clause.Body
		}
		if matches {
			break
		}
	}
	if end := in.block(chosen, s); end != breaks {
		return end
	}
	return goesOn
}

func (in *interpreter) matches(tag Value, cases []ast.Expr, s *scope) (matches, isKnown bool) {
	for _, e := range cases {
		if matches, isKnown = truthOf(equal(tag, in.eval(e, s))); matches || !isKnown {
			return matches, isKnown
		}
	}
	return false, true
}

func (in *interpreter) anyClause(clauses []ast.Stmt, s *scope) {
	for _, clause := range clauses {
		switch clause := clause.(type) {
		case *ast.CaseClause:
			in.perhaps(s.site(clause), clause.Body, s)
		case *ast.CommClause:
			in.perhaps(s.site(clause), slices.Concat([]ast.Stmt{clause.Comm}, clause.Body), s)
		}
	}
}
