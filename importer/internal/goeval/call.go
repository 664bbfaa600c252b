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
	// Within is the type of the method that makes the call, or "".
	Within string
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
		return in.callQualified(in.qualified(importPath, call.Name), call)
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
			if !entry.Branch.Covers(call.Branch) {
				call.Branch = entry.Branch
			}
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
	call.Within = in.within
	return library.Call(call)
}

func (in *interpreter) callMethod(receiver Value, receiverSite Site, call Call, isStatement bool) Value {
	library := in.libraryWith(call.Name)
	if _, isLazy := receiver.(*lazy); isLazy && library == nil && (!isStatement || isForeign(receiver)) && !in.matters(call) {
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
