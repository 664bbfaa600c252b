package goeval

import (
	"go/ast"
	"slices"
	"strings"
)

// Call is a call of one of the library's functions or methods.
type Call struct {
	Name string
	// Site is the name of the function or method.
	Site Site
	// Args has the elements of a slice that is passed with `...`, if they are known.
	Args   []Arg
	Branch *Branch
	// Hints are the names of the variables, fields, types and functions that the result goes into, innermost first.
	Hints []string
	// Receiver is set for a call on something that is not known.
	Receiver Site
}

// Arg returns an argument. One that is missing is unknown.
func (c Call) Arg(i int) Arg {
	if i >= len(c.Args) {
		return Arg{Site: c.Site}
	}
	return c.Args[i]
}

// on returns a method with its receiver.
func (f *Func) on(receiver Value) *Func {
	bound := *f
	bound.receiver = receiver
	return &bound
}

// call evaluates a call. isStatement is set if it is made only for its effects.
func (in *interpreter) call(e *ast.CallExpr, s *scope, isStatement bool) Value {
	switch fun := ast.Unparen(e.Fun).(type) {
	case *ast.ArrayType, *ast.MapType, *ast.InterfaceType, *ast.StarExpr:
		return in.arguments(e, fun, s).Arg(0).Value
	case *ast.Ident:
		if in.lookup(fun.Name, s) == nil {
			return in.callUndeclared(e, fun, s)
		}
	case *ast.IndexExpr:
		if lastName(fun) == "TypeFor" && isPredeclared(fun.Index) {
			return TypeName(lastName(fun.Index))
		}
	case *ast.SelectorExpr:
		importPath := in.importOf(fun.X, s)
		if importPath == "" {
			receiver := in.eval(fun.X, s)
			return in.callMethod(receiver, s.site(fun.X), in.arguments(e, fun.Sel, s), isStatement)
		}
		call := in.arguments(e, fun.Sel, s)
		if library := in.libraryAt(importPath); library != nil {
			return in.callLibrary(library, call)
		}
		if isStandard(importPath) && !in.isOwnModule(importPath) {
			return in.callStandard(importPath, call)
		}
		return in.apply(in.qualified(importPath, call.Name), call, isStatement)
	}
	return in.apply(in.eval(e.Fun, s), in.arguments(e, e.Fun, s), isStatement)
}

// isStandard reports whether a path may be of the standard library, whose first element has no dot.
func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

// isOwnModule tells the packages of a module with a name such as "shop" from the standard library's.
func (in *interpreter) isOwnModule(importPath string) bool { return len(in.load(importPath).files) > 0 }

func (in *interpreter) arguments(e *ast.CallExpr, name ast.Expr, s *scope) Call {
	call := Call{Name: lastName(name), Site: s.site(name), Branch: in.branch}
	for _, arg := range e.Args {
		call.Args = append(call.Args, Arg{in.eval(arg, s), s.site(arg)})
	}
	if !e.Ellipsis.IsValid() || call.Args == nil {
		return call
	}
	last := len(call.Args) - 1
	switch list := force(call.Args[last].Value).(type) {
	case Nil:
		call.Args = call.Args[:last]
	case *Composite:
		call.Args = call.Args[:last]
		for _, entry := range list.Entries {
			call.Args = append(call.Args, entry.Arg)
		}
		in.spend(len(list.Entries))
	default:
		call.Args[last].Value = nil
	}
	return call
}

func (in *interpreter) callUndeclared(e *ast.CallExpr, name *ast.Ident, s *scope) Value {
	if result, ok := in.callBuiltin(e, name, s); ok {
		return result
	}
	call := in.arguments(e, name, s)
	for _, importPath := range s.file.dotImports {
		if library := in.libraryAt(importPath); library != nil && slices.Contains(library.Names, call.Name) {
			return in.callLibrary(library, call)
		}
	}
	return in.apply(in.identifier(name.Name, s), call, false)
}

func (in *interpreter) callLibrary(library *Library, call Call) Value {
	if !slices.Contains(library.Names, call.Name) {
		return call.Arg(0).Value // This may be a conversion to one of its types.
	}
	call.Hints = slices.Clone(in.hints)
	slices.Reverse(call.Hints)
	return library.Call(call)
}

func (in *interpreter) callMethod(receiver Value, receiverSite Site, call Call, isStatement bool) Value {
	library := in.libraryWith(call.Name)
	if _, isLazy := receiver.(*lazy); isLazy && library == nil && !isStatement && !in.matters(call) {
		return then(receiver, func(v Value) Value { return in.callMethod(v, receiverSite, call, false) })
	}
	owner, _ := First(receiver)
	method := member(receiver, call.Name)
	if c, ok := owner.(*Const); ok && call.Name == "String" {
		return in.callString(c)
	}
	if _, isOwn := method.(*Func); isOwn {
		return in.apply(method, call, isStatement)
	}
	if object := objectIn(owner); object != nil {
		return object.Method(call)
	}
	if library != nil && in.imports(call.Site.file, library) {
		call.Receiver = receiverSite
		return in.callLibrary(library, call)
	}
	if f, ok := call.Arg(0).Value.(*Func); ok && call.Name == "Do" {
		return in.follow(f, nil) // This is most likely a sync.Once.
	}
	if c, ok := owner.(*Const); ok && call.Args == nil {
		return in.guessFrom(c) // This is most likely a method such as Name.
	}
	return in.apply(method, call, isStatement)
}

// objectIn returns the library's object that a value is, or embeds.
func objectIn(v Value) *Object {
	if c, ok := v.(*Composite); ok && c.form != listForm && c.form != mapForm {
		for _, e := range c.Entries {
			if object, ok := e.Value.(*Object); ok && (e.field == "FSM" || e.field == "StateMachine") {
				return object
			}
		}
	}
	object, _ := v.(*Object)
	return object
}

// matters reports whether a call may make a machine, or add to one.
func (in *interpreter) matters(call Call) bool {
	isObject := func(arg Arg) bool { return objectIn(pointee(arg.Value)) != nil }
	return in.usesLibrary[call.Name] || slices.ContainsFunc(call.Args, isObject)
}

// maxSideDepth bounds how deeply calls are followed just because they might change a value.
const maxSideDepth = 3

// apply calls a value. It follows the call at once if its effects may matter, and otherwise only if its result is needed.
func (in *interpreter) apply(callee Value, call Call, isStatement bool) Value {
	f, isFunc := callee.(*Func)
	if _, isType := callee.(*namedType); isType || in.matters(call) || isFunc && f.decl == nil {
		return in.applyNow(force(callee), call)
	}
	if isStatement && isFunc && in.sideDepth < maxSideDepth {
		in.sideDepth++
		defer func() { in.sideDepth-- }()
		return in.follow(f, call.Args)
	}
	forget(call)
	outer := in.context
	outer.hints = nil
	return &lazy{compute: func() Value {
		current := in.context
		in.context = outer
		in.depth = max(outer.depth, current.depth)
		defer func() { in.context = current }()
		return in.applyNow(force(callee), call)
	}}
}

func (in *interpreter) applyNow(callee Value, call Call) Value {
	switch callee := callee.(type) {
	case *Func:
		return in.follow(callee, call.Args)
	case *namedType:
		return convert(call.Arg(0).Value, callee)
	case *Const:
		if arg, ok := force(call.Arg(0).Value).(*Const); ok && len(call.Args) == 1 {
			return in.guessFrom(arg)
		}
	}
	forget(call)
	for _, arg := range call.Args {
		if object := objectIn(pointee(arg.Value)); object != nil && object.Escape != nil {
			object.Escape(call)
		}
	}
	return nil
}

// forget drops what is known of the variables whose addresses go to a function that is not followed.
func forget(call Call) {
	for _, arg := range call.Args {
		p, ok := arg.Value.(*pointer)
		if !ok {
			continue
		}
		switch target := p.target.value.(type) {
		case *Composite:
			target.isOpen = true
		case *Const, Nil:
			p.target.value = nil
		}
	}
}

// convert gives a value another type. typ is nil for a predeclared one.
func convert(v Value, typ *namedType) Value {
	return then(v, func(v Value) Value {
		c, ok := v.(*Const)
		if !ok {
			return v
		}
		converted := *c
		converted.typ = typ
		return &converted
	})
}
