package goeval

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
)

// eval returns what is known of an expression.
func (in *interpreter) eval(e ast.Expr, s *scope) Value {
	if !in.spend(1) {
		return nil
	}
	switch e := e.(type) {
	case *ast.BasicLit:
		return basicLiteral(e)
	case *ast.Ident:
		return in.identifier(e.Name, s)
	case *ast.ParenExpr:
		return in.eval(e.X, s)
	case *ast.TypeAssertExpr:
		return in.eval(e.X, s)
	case *ast.CompositeLit:
		return in.literal(e, typeRef{}, s)
	case *ast.FuncLit:
		return in.closure(e, s)
	case *ast.CallExpr:
		return in.call(e, s, false)
	case *ast.SelectorExpr:
		if importPath := in.importOf(e.X, s); importPath != "" {
			return in.qualified(importPath, e.Sel.Name)
		}
		return then(in.eval(e.X, s), func(v Value) Value { return in.selection(v, e.Sel.Name) })
	case *ast.IndexExpr:
		key := in.eval(e.Index, s)
		return then(in.eval(e.X, s), func(v Value) Value { return in.element(v, key) })
	case *ast.SliceExpr:
		return in.slice(e, s)
	case *ast.StarExpr:
		return then(in.eval(e.X, s), pointee)
	case *ast.UnaryExpr:
		return in.unary(e, s)
	case *ast.BinaryExpr:
		return in.binary(e.Op, in.eval(e.X, s), in.eval(e.Y, s))
	}
	return nil
}

// evalFor evaluates an expression whose value goes into a variable or field with this name.
func (in *interpreter) evalFor(name string, e ast.Expr, s *scope) Value {
	defer in.pushHint(name)()
	return in.eval(e, s)
}

func basicLiteral(lit *ast.BasicLit) Value {
	if lit.Kind == token.INT {
		if n, err := strconv.ParseInt(lit.Value, 0, 64); err == nil {
			return number(n)
		}
	}
	unquoted, err := strconv.Unquote(lit.Value)
	switch {
	case err != nil:
		return nil
	case lit.Kind == token.CHAR && unquoted != "":
		return number(int64([]rune(unquoted)[0]))
	}
	return text(unquoted)
}

func pointee(v Value) Value {
	if p, ok := v.(*pointer); ok {
		return p.target.value
	}
	return v
}

// selection is like member, but knows no field inside a callback.
func (in *interpreter) selection(v Value, name string) Value {
	value := member(v, name)
	if _, isMethod := value.(*Func); in.callback != nil && !isMethod {
		if owner, isConst := v.(*Const); !isConst || !owner.IsGuess {
			return nil
		}
	}
	return value
}

// member returns a field, or a method with its receiver.
func member(v Value, name string) Value {
	owner, _ := First(v)
	switch owner := owner.(type) {
	case *Const:
		if method := owner.typ.method(name); method != nil {
			return method.on(owner)
		}
		if owner.IsGuess {
			return guess(name)
		}
	case *Object:
		return objectMethod{owner, name}
	case *Composite:
		if method := owner.typ.method(name); method != nil {
			return method.on(v)
		}
		if embedded := owner.embeddedWith(name); embedded != nil {
			return member(embedded, name)
		}
		return owner.Field(name).Value
	}
	return nil
}

// embeddedWith returns the embedded struct that directly has a field or method which c lacks, or nil.
func (c *Composite) embeddedWith(name string) *Composite {
	if c.form != structForm || c.fieldIndex(name) >= 0 {
		return nil
	}
	for _, e := range c.Entries {
		inner, ok := pointee(e.Value).(*Composite)
		if ok && inner.typ != nil && inner.typ.spec.Name.Name == e.field && (inner.fieldIndex(name) >= 0 || inner.typ.method(name) != nil) {
			return inner
		}
	}
	return nil
}

// element returns v[index].
func (in *interpreter) element(v, index Value) Value {
	container, isSure := First(v)
	switch container := container.(type) {
	case *Func:
		return container // The index is a type argument.
	case *Const:
		if key, ok := force(index).(*Const); ok && container.IsGuess {
			return in.guessFrom(key)
		}
	case *Composite:
		key, ok := force(index).(*Const)
		if !ok || !isSure || container.form == listForm && container.isOpen {
			return nil
		}
		if i := container.indexOf(key); i >= 0 {
			return container.Entries[i].Value
		}
		if key.IsGuess {
			return key
		}
		if (container.form == mapForm || key.Number < container.size) && !container.isOpen {
			return Nil{}
		}
	}
	return nil
}

// guessFrom returns what an unknown function or table most likely makes of a constant: its name.
func (in *interpreter) guessFrom(c *Const) Value {
	named, ok := in.callString(c).(*Const)
	if !ok {
		return nil
	}
	guessed := *named
	guessed.IsGuess = true
	return &guessed
}

func (in *interpreter) slice(e *ast.SliceExpr, s *scope) Value {
	whole := force(in.eval(e.X, s))
	size, ok := length(whole)
	bound := func(e ast.Expr, otherwise int64) int64 {
		if e == nil {
			return otherwise
		}
		c, isKnown := force(in.eval(e, s)).(*Const)
		if !isKnown || c.Kind != Int {
			return -1
		}
		return c.Number
	}
	low, high := bound(e.Low, 0), bound(e.High, size)
	if !ok || low < 0 || low > high || high > size {
		return nil
	}
	if list, ok := whole.(*Composite); ok {
		if low == 0 && high == size {
			return list
		}
		if list.byKey != nil {
			return nil
		}
		return &Composite{Entries: slices.Clip(list.Entries[low:high]), form: listForm}
	}
	if c, ok := whole.(*Const); ok {
		return text(c.Text[low:high])
	}
	return whole
}

// length returns len(v), if that is known.
func length(v Value) (int64, bool) {
	switch v := force(v).(type) {
	case Nil:
		return 0, true
	case *Const:
		return int64(len(v.Text)), !v.IsGuess
	case *Composite:
		return max(v.size, int64(len(v.Entries))), !v.isOpen && !v.hasSpread
	}
	return 0, false
}

func (in *interpreter) unary(e *ast.UnaryExpr, s *scope) Value {
	if name, ok := e.X.(*ast.Ident); ok && e.Op == token.AND {
		if v := in.lookup(name.Name, s); v != nil {
			return &pointer{v}
		}
	}
	operand := in.eval(e.X, s)
	if _, isField := e.X.(*ast.SelectorExpr); isField && e.Op == token.AND {
		in.forgetField(e.X, operand, s)
	}
	switch e.Op {
	case token.AND:
		return &pointer{&variable{operand, in.branch}}
	case token.NOT:
		if value, isKnown := truthOf(operand); isKnown {
			return truth(!value)
		}
	case token.SUB, token.ADD:
		return in.binary(e.Op, number(0), operand)
	default:
	}
	return nil
}

// forgetField notes that anything may be written through the address of a field.
func (in *interpreter) forgetField(field ast.Expr, value Value, s *scope) {
	if c, ok := value.(*Composite); ok {
		c.isOpen = true
	} else if objectIn(value) == nil {
		in.assign(field, Arg{Site: s.site(field)}, s)
	}
}
