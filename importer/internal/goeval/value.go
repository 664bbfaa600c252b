// Package goeval works out, from syntax alone, what a Go program passes to a library. It never runs the program.
//
// It follows the functions that use the library (roots.go) as an interpreter would, but with values that may be
// unknown (value.go, composite.go). Where a condition is unknown, it takes every branch (branches.go), and remembers that
// what happens there is uncertain. A name that is declared nowhere is taken as a string that is spelled like it, so that one
// file can be read without the rest of its program. Other packages are parsed only if a value from them is needed.
package goeval

import (
	"go/ast"
	"slices"
	"strconv"
)

// Value is what an expression is known to be: a *Const, *Composite, *Func, *Object, Nil, TypeName or one of the
// unexported kinds. It is nil if nothing is known.
type Value interface{ isValue() }

// ConstKind is the basic type of a Const.
type ConstKind uint8

// The kinds of constant that can name a state, or decide which states there are.
const (
	String ConstKind = iota
	Int
	Bool
)

// Const is a known string, integer or truth value.
type Const struct {
	Kind ConstKind
	// Text is the value of a String. Number is that of an Int, and is 1 for true.
	Text   string
	Number int64
	// Name is the declared name through which the value came, and Doc is that name's comment.
	Name, Doc string
	// IsGuess is set if the declaration is not at hand, so that Text is only made from the name.
	IsGuess bool

	typ *namedType
}

func text(s string) *Const  { return &Const{Text: s} }
func number(n int64) *Const { return &Const{Kind: Int, Number: n} }

func truth(b bool) *Const {
	if b {
		return &Const{Kind: Bool, Number: 1}
	}
	return &Const{Kind: Bool}
}

// String returns the value as fmt prints it when its type has no methods.
func (c *Const) String() string {
	switch c.Kind {
	case Int:
		return strconv.FormatInt(c.Number, 10)
	case Bool:
		return strconv.FormatBool(c.Number == 1)
	default:
		return c.Text
	}
}

// TypeName returns the name of the constant's type, or "" if that is predeclared or not known.
func (c *Const) TypeName() string {
	if c.typ == nil {
		return ""
	}
	return c.typ.spec.Name.Name
}

// Nil is nil, or the zero value of a type that is not known.
type Nil struct{}

// TypeName is the reflect.Type of a predeclared type.
type TypeName string

// Func is a function of the program, or a method with its receiver.
type Func struct {
	// Name is empty for a function literal.
	Name string

	signature *ast.FuncType
	body      *ast.BlockStmt
	scope     *scope
	// decl is nil for a function literal.
	decl     *ast.FuncDecl
	receiver Value
}

// Object is a value of one of the library's types.
type Object struct {
	// Method is told of each call of a method, and returns its result.
	Method func(Call) Value
	// Escape is optional, and is told when the object is passed to a function that cannot be read.
	Escape func(Call)
}

// objectMethod is a method of an Object, as a value.
type objectMethod struct {
	object *Object
	name   string
}

// pointer is the address of a variable.
type pointer struct{ target *variable }

// tuple has the results of a call.
type tuple struct{ values []Value }

// oneOf has the values that a variable or result can have after branches that could not be decided.
type oneOf struct{ options []Value }

// lazy is worked out only if it is needed. Most of a program has nothing to do with its machines.
type lazy struct {
	// compute is nil once it has been called.
	compute func() Value
	value   Value
	// isForeign is set if the value comes from another package, which must be parsed for it.
	isForeign bool
}

func (*Const) isValue()       {}
func (Nil) isValue()          {}
func (TypeName) isValue()     {}
func (*Func) isValue()        {}
func (*Object) isValue()      {}
func (*Composite) isValue()   {}
func (*pointer) isValue()     {}
func (objectMethod) isValue() {}
func (*tuple) isValue()       {}
func (*oneOf) isValue()       {}
func (*lazy) isValue()        {}
func (*namedType) isValue()   {}

// force returns a value that is not lazy.
func force(v Value) Value {
	l, isLazy := v.(*lazy)
	if !isLazy {
		return v
	}
	if compute := l.compute; compute != nil {
		l.compute = nil
		l.value = force(compute())
	}
	return l.value
}

func isForeign(v Value) bool {
	l, isLazy := v.(*lazy)
	return isLazy && l.compute != nil && l.isForeign
}

// then applies f to a value now, or else when a lazy value is needed.
func then(v Value, f func(Value) Value) Value {
	if l, isLazy := v.(*lazy); isLazy && l.compute != nil {
		return &lazy{compute: func() Value { return f(force(l)) }, isForeign: l.isForeign}
	}
	return f(force(v))
}

// mostOptions bounds a oneOf. No hook could have more outcomes that are of any use.
const mostOptions = 256

// merge returns what a variable holds if it may or may not have been set to next.
func merge(old, next Value) Value {
	list, isList := next.(*Composite)
	_, isObject := next.(*Object)
	_, wasConst := old.(*Const)
	_, isConst := next.(*Const)
	// A table or machine that may be nil counts as the table or machine, but the zero value of a constant is one more option.
	switch {
	case old == next || isObject || isList && list.base != nil && list.base == force(old):
		return next
	case old == Nil{} && !isConst:
		return next
	case next == Nil{} && !wasConst:
		return old
	}
	earlier, ok := old.(*oneOf)
	if !ok {
		return &oneOf{[]Value{old, next}}
	}
	if len(earlier.options) >= mostOptions {
		return nil
	}
	return &oneOf{append(slices.Clip(earlier.options), next)}
}

// Options returns each value that v can be, with pointers followed. An option is nil if it is unknown.
func Options(v Value) (options []Value) {
	isSeen := map[Value]bool{}
	for pending := []Value{v}; len(pending) > 0; {
		next := force(pending[0])
		pending = pending[1:]
		if isSeen[next] {
			continue
		}
		isSeen[next] = true
		switch next := next.(type) {
		case *oneOf:
			pending = append(pending, next.options...)
		case *pointer:
			pending = append(pending, next.target.value)
		default:
			options = append(options, next)
		}
	}
	return options
}

// First returns the first known value that v can be, and whether v is sure to be that.
func First(v Value) (first Value, isSure bool) {
	switch v := force(v).(type) {
	case *oneOf, *pointer:
		options := Options(v)
		if i := slices.IndexFunc(options, func(o Value) bool { return o != nil && o != Nil{} }); i >= 0 {
			return options[i], len(options) == 1
		}
		if len(options) == 1 {
			return options[0], options[0] != nil
		}
		return nil, false
	default:
		return v, v != nil
	}
}

// Branch is a part of the program that may or may not run. The nil Branch always runs.
type Branch struct {
	// Site is the condition or loop.
	Site   Site
	parent *Branch
}

// Covers reports whether b is sure to have run if other has.
func (b *Branch) Covers(other *Branch) bool {
	for other != nil && other != b {
		other = other.parent
	}
	return other == b
}
