package goeval

import "go/ast"

// mostRounds bounds a loop that has only a condition. Past it, the loop most likely waits for something outside.
const mostRounds = 4096

func (in *interpreter) forStmt(stmt *ast.ForStmt, label string, s *scope) flow {
	in.exec(stmt.Init, s)
	for round := 0; ; round++ {
		holds, isKnown := truthOf(in.eval(stmt.Cond, s))
		if !isKnown || stmt.Post == nil && round == mostRounds {
			in.perhaps(s.site(stmt), stmt.Body.List, s)
			return goesOn
		}
		if !holds {
			return goesOn
		}
		if end, isOver := in.round(stmt.Body, label, s); isOver {
			return end
		}
		in.exec(stmt.Post, s)
	}
}

// round follows a loop's body once. It says whether the loop is over, and if so how it ends.
func (in *interpreter) round(body *ast.BlockStmt, label string, s *scope) (end flow, isOver bool) {
	end = in.block(body.List, s)
	goesRound := end == goesOn || end == continues && in.frame.arrivesAt(label)
	return end, !goesRound
}

func (in *interpreter) rangeStmt(stmt *ast.RangeStmt, label string, s *scope) flow {
	bind := func(key, value Value) *scope {
		inner := s.inner()
		in.define(inner, lastName(stmt.Key), key)
		in.define(inner, lastName(stmt.Value), in.copied(value))
		return inner
	}
	over := Arg{in.eval(stmt.X, s), s.site(stmt.X)}
	if count, ok := force(over.Value).(*Const); ok && count.Kind == Int {
		for i := range count.Number {
			if end, isOver := in.round(stmt.Body, label, bind(&Const{Kind: Int, Number: i, typ: count.typ}, nil)); isOver || !in.spend(1) {
				return end
			}
		}
		return goesOn
	}
	list := in.asList(over)
	if list.isOpen {
		in.perhaps(over.Site, stmt.Body.List, bind(nil, nil))
	}
	for i, entry := range list.Entries {
		key := entry.Key
		if key == nil && entry.KeySite.IsZero() && !entry.IsSpread {
			key = number(int64(i))
		}
		switch inner := bind(key, entry.Value); {
		case entry.IsSpread:
			in.perhaps(entry.Site, stmt.Body.List, inner)
		case !entry.Branch.Covers(in.branch):
			in.perhaps(entry.Branch.Site, stmt.Body.List, inner)
		default:
			if end, isOver := in.round(stmt.Body, label, inner); isOver {
				return end
			}
		}
	}
	return goesOn
}
