package goeval

import "go/ast"

func (in *interpreter) forStmt(stmt *ast.ForStmt, s *scope) flow {
	in.exec(stmt.Init, s)
	for {
		holds, isKnown := truthOf(in.eval(stmt.Cond, s))
		// A loop without a step to take waits for something outside.
		if !isKnown || holds && stmt.Post == nil {
			in.perhaps(s.site(stmt), stmt.Body.List, s)
			return goesOn
		}
		if !holds {
			return goesOn
		}
		if end, isOver := loopEnd(in.block(stmt.Body.List, s)); isOver {
			return end
		}
		in.exec(stmt.Post, s)
	}
}

// loopEnd says whether a loop is over once its body has ended in some way, and if so how the loop ends.
func loopEnd(body flow) (end flow, isOver bool) {
	if body == returns {
		return returns, true
	}
	return goesOn, body == breaks
}

func (in *interpreter) rangeStmt(stmt *ast.RangeStmt, s *scope) flow {
	bind := func(key, value Value) *scope {
		inner := s.inner()
		in.define(inner, lastName(stmt.Key), key)
		in.define(inner, lastName(stmt.Value), copied(value))
		return inner
	}
	over := Arg{in.eval(stmt.X, s), s.site(stmt.X)}
	if count, ok := force(over.Value).(*Const); ok && count.Kind == Int {
		for i := range count.Number {
			if end, isOver := loopEnd(in.block(stmt.Body.List, bind(&Const{Kind: Int, Number: i, typ: count.typ}, nil))); isOver || !in.spend(1) {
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
			if end, isOver := loopEnd(in.block(stmt.Body.List, inner)); isOver {
				return end
			}
		}
	}
	return goesOn
}
