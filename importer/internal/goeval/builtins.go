package goeval

import (
	"go/ast"
	"slices"
)

// This file has Go's built-in functions.

var integerTypes = []string{"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "byte", "rune"}

func isIntegerType(name string) bool { return slices.Contains(integerTypes, name) }

func isPredeclared(e ast.Expr) bool {
	name, ok := e.(*ast.Ident)
	return ok && (isIntegerType(name.Name) || slices.Contains([]string{"string", "bool", "float32", "float64", "error"}, name.Name))
}

func (in *interpreter) callBuiltin(e *ast.CallExpr, name *ast.Ident, s *scope) (result Value, isBuiltin bool) {
	if len(e.Args) == 0 {
		return nil, false
	}
	switch {
	case name.Name == "make":
		return in.made(e, s), true
	case name.Name == "new":
		return &pointer{&variable{in.zero(typeRef{e.Args[0], s}), in.branch}}, true
	case name.Name == "len":
		if size, ok := length(in.eval(e.Args[0], s)); ok {
			return number(size), true
		}
		return nil, true
	case name.Name == "append":
		return in.append(e, s), true
	case name.Name == "delete" || name.Name == "copy":
		in.change(in.arguments(e, name, s))
		return nil, true
	case name.Name == "any" || isPredeclared(name):
		return convert(in.eval(e.Args[0], s), nil), true
	}
	return nil, false
}

// change carries out delete, copy or maps.Copy. What it cannot carry out leaves the table open.
func (in *interpreter) change(call Call) {
	table, ok := force(call.Arg(0).Value).(*Composite)
	if !ok {
		return
	}
	in.spend(len(table.Entries))
	switch other := force(call.Arg(1).Value).(type) {
	case Nil:
	case *Const:
		if in.branch.Covers(table.branch) {
			table.remove(other)
		} else if i := table.indexOf(other); i >= 0 {
			table.Entries[i].Branch = in.branch
		}
	case *Composite:
		entries := in.spread(Arg{other, call.Arg(1).Site})
		if table.form == listForm {
			copy(table.Entries, entries)
			return
		}
		for _, entry := range entries {
			table.put(entry)
		}
	default:
		table.isOpen = true
	}
}

func (in *interpreter) made(e *ast.CallExpr, s *scope) Value {
	c, _ := in.empty(typeRef{e.Args[0], s})
	if c.form != listForm || len(e.Args) < 2 {
		return c
	}
	size, ok := force(in.eval(e.Args[1], s)).(*Const)
	if !ok || size.Number < 0 || !in.spend(int(size.Number)) {
		return nil
	}
	c.Entries = slices.Repeat([]Entry{{Arg: Arg{Nil{}, s.site(e)}, Branch: in.branch}}, int(size.Number))
	return c
}

func (in *interpreter) append(e *ast.CallExpr, s *scope) Value {
	list := in.asList(Arg{in.eval(e.Args[0], s), s.site(e.Args[0])})
	var added []Entry
	for _, item := range e.Args[1:] {
		arg := Arg{in.eval(item, s), s.site(item)}
		if e.Ellipsis.IsValid() {
			added = in.spread(arg)
		} else {
			added = append(added, in.entries([]Arg{arg})...)
		}
	}
	if list.isExtended {
		in.spend(len(list.Entries))
	}
	return list.appended(added)
}

// asList returns a slice. One that is not known becomes a single entry that says so.
func (in *interpreter) asList(arg Arg) *Composite {
	switch list := force(arg.Value).(type) {
	case *Composite:
		return list
	case Nil:
		return &Composite{form: listForm}
	}
	return (&Composite{}).appended([]Entry{{Arg: Arg{Site: arg.Site}, Branch: in.branch, IsSpread: true}})
}

// spread returns the elements of a slice, to be added to another in the current branch.
func (in *interpreter) spread(arg Arg) []Entry {
	list := in.asList(arg)
	entries := slices.Clone(list.Entries)
	if list.isOpen {
		entries = append(entries, Entry{Arg: Arg{Site: arg.Site}, IsSpread: true})
	}
	for i := range entries {
		entries[i].Value = in.copied(entries[i].Value)
		if entries[i].Branch.Covers(in.branch) {
			entries[i].Branch = in.branch
		}
	}
	in.spend(len(entries))
	return entries
}
