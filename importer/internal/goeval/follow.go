package goeval

import (
	"go/ast"
	"slices"
)

// maxDepth bounds the nesting of the calls that are followed.
const maxDepth = 100

// canFollow refuses a recursive call that only may happen, since nothing would end the recursion.
func (in *interpreter) canFollow(f *Func) bool {
	entered, isActive := in.activeSince[f.body]
	return in.depth < maxDepth && (!isActive || entered == in.branch)
}

// follow evaluates a function's body, and returns its result. A missing argument is unknown.
func (in *interpreter) follow(f *Func, args []Arg) Value {
	if !in.canFollow(f) {
		return nil
	}
	in.isFollowed[f.body] = true
	if _, isActive := in.activeSince[f.body]; !isActive {
		in.activeSince[f.body] = in.branch
		defer delete(in.activeSince, f.body)
	}
	outer := in.context
	in.depth++
	in.frame = &frame{results: f.signature.Results}
	in.hints = append(in.hints, f.receiverName(), f.Name)
	if f.decl != nil {
		in.within = f.receiverName()
	}
	defer func() { in.context = outer }()
	s := f.scope.inner()
	if f.receiverName() != "" {
		in.bind(f.decl.Recv, []Arg{{Value: f.receiver}}, s)
	}
	in.bind(f.signature.Params, args, s)
	if results := f.signature.Results; results != nil {
		for _, field := range results.List {
			for _, name := range field.Names {
				in.define(s, name.Name, in.zero(typeRef{field.Type, s}))
			}
		}
	}
	in.block(f.body.List, s)
	return in.frame.result()
}

// bind gives parameters their arguments.
func (in *interpreter) bind(params *ast.FieldList, args []Arg, s *scope) {
	isKnown := args != nil
	for _, field := range params.List {
		_, isVariadic := field.Type.(*ast.Ellipsis)
		for i := range max(1, len(field.Names)) {
			var value Value
			if isVariadic && isKnown {
				value = (&Composite{}).appended(in.entries(args))
			} else if len(args) > 0 {
				value, args = args[0].Value, args[1:]
			}
			if _, isPointer := field.Type.(*ast.StarExpr); !isPointer {
				value = in.copied(value)
			}
			if value == nil {
				value = in.anyOf(typeRef{field.Type, s})
			}
			if field.Names != nil {
				in.define(s, field.Names[i].Name, value)
			}
		}
	}
}

// anyOf returns a struct of which only the type is known, so that its methods can be followed. It returns nil for other types.
func (in *interpreter) anyOf(t typeRef) Value {
	c, _ := in.empty(t)
	if c.form != structForm {
		return nil
	}
	c.isOpen = true
	return &pointer{&variable{c, in.branch}}
}

func (in *interpreter) entries(args []Arg) []Entry {
	entries := make([]Entry, len(args))
	for i, arg := range args {
		entries[i] = Entry{Arg: Arg{in.copied(arg.Value), arg.Site}, Branch: in.branch}
	}
	return entries
}

// closure evaluates a function literal. One that uses the library is followed later, if nothing calls it.
func (in *interpreter) closure(lit *ast.FuncLit, s *scope) *Func {
	f := &Func{signature: lit.Type, body: lit.Body, scope: s}
	if in.mentionsLibrary(lit.Body) {
		in.closures = append(in.closures, closure{f, slices.Clone(in.hints)})
	}
	return f
}

// resultOf returns one of the results of a call.
func resultOf(results Value, i int) Value {
	return then(results, func(v Value) Value {
		t, ok := v.(*tuple)
		switch {
		case ok && i < len(t.values):
			return t.values[i]
		case !ok && i == 0:
			return v
		}
		return nil
	})
}
