package goeval

import (
	"go/ast"
	"go/token"
	"slices"
)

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
	case ifTrue == ifFalse && (ifTrue == goesOn || ifTrue == returns):
		return ifTrue
	case ifTrue == returns && ifFalse == goesOn && isErrorCheck(stmt.Cond):
		return goesOn // What follows a check for an error is the usual way.
	}
	return mayLeave
}

func isErrorCheck(cond ast.Expr) bool {
	comparison, ok := cond.(*ast.BinaryExpr)
	return ok && comparison.Op == token.NEQ && lastName(comparison.Y) == "nil"
}

func (in *interpreter) switchStmt(stmt *ast.SwitchStmt, s *scope) flow {
	in.exec(stmt.Init, s)
	var tag Value = truth(true)
	if stmt.Tag != nil {
		tag = in.eval(stmt.Tag, s)
	}
	var clauses []*ast.CaseClause
	for _, item := range stmt.Body.List {
		if clause, ok := item.(*ast.CaseClause); ok {
			clauses = append(clauses, clause)
		}
	}
	chosen := slices.IndexFunc(clauses, func(clause *ast.CaseClause) bool { return clause.List == nil })
	for i, clause := range clauses {
		matches, isKnown := in.matches(tag, clause.List, s)
		if !isKnown {
			return in.anyClause(stmt.Body.List, s)
		}
		if matches {
			chosen = i
			break
		}
	}
	for ; chosen >= 0 && chosen < len(clauses); chosen++ {
		if end := in.block(clauses[chosen].Body, s); end != fallsThrough {
			return end
		}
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

// anyClause follows each clause of a switch or select that cannot be decided.
func (in *interpreter) anyClause(clauses []ast.Stmt, s *scope) flow {
	end := goesOn
	for _, clause := range clauses {
		var body []ast.Stmt
		switch clause := clause.(type) {
		case *ast.CaseClause:
			body = clause.Body
		case *ast.CommClause:
			body = slices.Concat([]ast.Stmt{clause.Comm}, clause.Body)
		}
		if own := in.perhaps(s.site(clause), body, s); own == returns || own == continues {
			end = mayLeave
		}
	}
	return end
}
