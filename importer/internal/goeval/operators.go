package goeval

import (
	"cmp"
	"go/token"
)

// truthOf reads a condition. It does not work out a lazy value, since most conditions cannot be known anyway.
func truthOf(v Value) (value, isKnown bool) {
	c, ok := v.(*Const)
	if ok && c.Kind == Bool {
		return c.Number == 1, true
	}
	return false, v == Nil{}
}

func (in *interpreter) binary(op token.Token, left, right Value) Value {
	switch op {
	case token.LAND, token.LOR:
		decisive := op == token.LOR
		l, isLeftKnown := truthOf(left)
		r, isRightKnown := truthOf(right)
		if isLeftKnown && l == decisive || isRightKnown && r == decisive {
			return truth(decisive)
		}
		if isLeftKnown && isRightKnown {
			return truth(!decisive)
		}
		return nil
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		return compare(op, left, right)
	default:
		return then(left, func(l Value) Value { return then(right, func(r Value) Value { return in.arithmetic(op, l, r) }) })
	}
}

// constants returns two operands as constants of one kind. A zero value takes the kind of the other.
func constants(left, right Value) (l, r *Const, ok bool) {
	l, isLeftConst := left.(*Const)
	r, isRightConst := right.(*Const)
	switch {
	case isLeftConst && right == Nil{}:
		r = &Const{Kind: l.Kind}
	case isRightConst && left == Nil{}:
		l = &Const{Kind: r.Kind}
	}
	return l, r, l != nil && r != nil && l.Kind == r.Kind
}

func equal(left, right Value) Value { return compare(token.EQL, left, right) }

func compare(op token.Token, left, right Value) Value {
	if _, isConst := left.(*Const); isConst {
		right = force(right)
	}
	if _, isConst := right.(*Const); isConst {
		left = force(left)
	}
	order, isKnown := compareToNil(left, right)
	if l, r, ok := constants(left, right); ok {
		order = cmp.Or(cmp.Compare(l.Number, r.Number), cmp.Compare(l.Text, r.Text))
		// Two guesses are equal if they are the same name, and nothing more can be said of one.
		isKnown = l.IsGuess == r.IsGuess && (!l.IsGuess || order == 0)
	}
	if !isKnown {
		return nil
	}
	switch op {
	case token.EQL:
		return truth(order == 0)
	case token.NEQ:
		return truth(order != 0)
	case token.LSS:
		return truth(order < 0)
	case token.LEQ:
		return truth(order <= 0)
	case token.GTR:
		return truth(order > 0)
	default:
		return truth(order >= 0)
	}
}

// compareToNil returns 0 if both values are nil, and 1 if only the right one is.
func compareToNil(left, right Value) (order int, isKnown bool) {
	switch left.(type) {
	case Nil:
		return 0, right == Nil{}
	case *Composite, *Func, *Object, *pointer:
		return 1, right == Nil{}
	}
	return 0, false
}

// bytesPerStep is how much text may be built for the cost of one step.
const bytesPerStep = 32

func (in *interpreter) arithmetic(op token.Token, left, right Value) Value {
	l, r, ok := constants(left, right)
	if !ok {
		return nil
	}
	result := &Const{Kind: l.Kind, IsGuess: l.IsGuess || r.IsGuess, typ: cmp.Or(l.typ, r.typ)}
	switch {
	case l.Kind == String && op == token.ADD && in.spend(len(l.Text+r.Text)/bytesPerStep):
		result.Text = l.Text + r.Text
	case l.Kind != Int:
		return nil
	case op == token.ADD:
		result.Number = l.Number + r.Number
	case op == token.SUB:
		result.Number = l.Number - r.Number
	case op == token.MUL:
		result.Number = l.Number * r.Number
	case op == token.QUO && r.Number != 0:
		result.Number = l.Number / r.Number
	case op == token.REM && r.Number != 0:
		result.Number = l.Number % r.Number
	case op == token.SHL && r.Number >= 0:
		result.Number = l.Number << r.Number
	case op == token.OR:
		result.Number = l.Number | r.Number
	case op == token.AND:
		result.Number = l.Number & r.Number
	default:
		return nil
	}
	return result
}
