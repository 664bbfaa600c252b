package goeval

import "slices"

// This file decides when a call is followed, and what becomes of the arguments of one that is not.

// matters reports whether a call may make a machine, or add to one.
func (in *interpreter) matters(call Call) bool {
	isObject := func(arg Arg) bool { return objectIn(pointee(arg.Value)) != nil }
	return in.usesLibrary[call.Name] || slices.ContainsFunc(call.Args, isObject)
}

// callQualified calls a function of another package. That package is parsed at once only if the call gets a machine or a table.
func (in *interpreter) callQualified(callee Value, call Call) Value {
	if in.matters(call) || slices.ContainsFunc(call.Args, func(arg Arg) bool { return isTable(arg.Value) || heldObjects(arg.Value) != nil }) {
		if _, isMissing := force(callee).(*Const); isMissing {
			escape(call, heldObjects)
		}
		return in.applyNow(force(callee), call)
	}
	return in.applyLater(callee, call)
}

// heldObjects returns the objects in the fields of a struct that other code could add to.
func heldObjects(v Value) (objects []*Object) {
	if c, ok := pointee(v).(*Composite); ok && c.form == structForm {
		for _, e := range c.Entries {
			if object, ok := e.Value.(*Object); ok && object.Escape != nil {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// isTable reports whether a function that gets this value can add to a map or slice of its caller's.
func isTable(v Value) bool {
	c, ok := pointee(v).(*Composite)
	return ok && (c.form == mapForm || c.form == listForm && v != Value(c))
}

// isBuilder reports whether a value points to a struct that the code so far has made, and that a call may add to.
func isBuilder(v Value) bool {
	c, ok := pointee(v).(*Composite)
	return ok && c.form == structForm && !c.isOpen
}

// maxSideDepth bounds how deeply calls are followed just because they might change a value.
const maxSideDepth = 4

// apply calls a value. It follows the call at once if its effects may matter, and otherwise only if its result is needed.
func (in *interpreter) apply(callee Value, call Call, isStatement bool) Value {
	mayChange := slices.ContainsFunc(call.Args, func(arg Arg) bool { return isTable(arg.Value) || isBuilder(arg.Value) })
	if (isStatement || mayChange) && !isForeign(callee) {
		callee = force(callee)
	}
	f, isFunc := callee.(*Func)
	_, isLazy := callee.(*lazy)
	switch {
	case in.matters(call) || !isFunc && !isLazy || isFunc && f.decl == nil:
		return in.applyNow(force(callee), call)
	case isFunc && (isStatement || mayChange || isBuilder(f.receiver)) && in.sideDepth < maxSideDepth:
		in.sideDepth++
		defer func() { in.sideDepth-- }()
		return in.applyNow(f, call)
	}
	return in.applyLater(callee, call)
}

func (in *interpreter) applyLater(callee Value, call Call) Value {
	forget(call)
	outer := in.context
	outer.hints = nil
	return &lazy{isForeign: isForeign(callee), compute: func() Value {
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
		if in.canFollow(callee) {
			return in.follow(callee, call.Args)
		}
	case objectMethod:
		call.Name = callee.name
		return callee.object.Method(call)
	case *namedType:
		return convert(call.Arg(0).Value, callee)
	case *Const:
		if len(call.Args) == 1 && !isTable(call.Args[0].Value) && !in.matters(call) {
			forget(call)
			return then(call.Args[0].Value, func(arg Value) Value {
				if c, ok := arg.(*Const); ok {
					return in.guessFrom(c)
				}
				return nil
			})
		}
	}
	forget(call)
	for _, arg := range call.Args {
		if c, ok := arg.Value.(*Composite); ok && c.form == mapForm {
			c.isOpen = true
		}
	}
	escape(call, func(v Value) []*Object { return []*Object{objectIn(pointee(v))} })
	return nil
}

// escape tells the objects in a call's arguments that they go to code which is not followed.
func escape(call Call, objectsIn func(Value) []*Object) {
	for _, arg := range call.Args {
		for _, object := range objectsIn(arg.Value) {
			if object != nil && object.Escape != nil {
				object.Escape(call)
			}
		}
	}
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
