package goeval

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"
)

// This file has the functions of Go and of its standard library with which programs build names and tables.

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
	case name.Name == "any" || isPredeclared(name):
		return convert(in.eval(e.Args[0], s), nil), true
	}
	return nil, false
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
		if entries[i].Branch.Covers(in.branch) {
			entries[i].Branch = in.branch
		}
	}
	in.spend(len(entries))
	return entries
}

var stringFunctions = map[string]func(args []string) string{
	"strings.ToLower/1":    func(args []string) string { return strings.ToLower(args[0]) },
	"strings.ToUpper/1":    func(args []string) string { return strings.ToUpper(args[0]) },
	"strings.TrimSpace/1":  func(args []string) string { return strings.TrimSpace(args[0]) },
	"strings.TrimPrefix/2": func(args []string) string { return strings.TrimPrefix(args[0], args[1]) },
	"strings.TrimSuffix/2": func(args []string) string { return strings.TrimSuffix(args[0], args[1]) },
	"strconv.Itoa/1":       func(args []string) string { return args[0] },
}

func (in *interpreter) callStandard(importPath string, call Call) Value {
	name := importPath + "." + call.Name
	switch name {
	case "fmt.Sprintf", "fmt.Sprint":
		return &lazy{compute: func() Value { return in.sprint(call) }}
	case "slices.Clone", "maps.Clone":
		return call.Arg(0).Value
	case "slices.Concat":
		var entries []Entry
		for _, arg := range call.Args {
			entries = append(entries, in.spread(arg)...)
		}
		return (&Composite{}).appended(entries)
	case "slices.Contains":
		return contains(call.Arg(0).Value, call.Arg(1).Value)
	case "reflect.TypeOf":
		return typeOf(call.Arg(0))
	}
	function := stringFunctions[fmt.Sprintf("%s/%d", name, len(call.Args))]
	if function == nil {
		forget(call)
		return nil
	}
	return &lazy{compute: func() Value {
		return fromConstants(call.Args, func(args []*Const) string {
			texts := make([]string, len(args))
			for i, arg := range args {
				texts[i] = arg.String()
			}
			return function(texts)
		})
	}}
}

// fromConstants returns the string that is made from arguments, if they are all constants.
func fromConstants(args []Arg, build func([]*Const) string) Value {
	result := &Const{}
	known := make([]*Const, len(args))
	for i, arg := range args {
		c, ok := force(arg.Value).(*Const)
		if !ok {
			return nil
		}
		known[i] = c
		result.IsGuess = result.IsGuess || c.IsGuess
	}
	result.Text = build(known)
	return result
}

// operand prints a constant as the program would.
type operand struct {
	c  *Const
	in *interpreter
}

// longestPadding keeps a format from asking for a huge string.
const longestPadding = 64

func (o operand) Format(out fmt.State, verb rune) {
	width, _ := out.Width()
	precision, _ := out.Precision()
	if max(width, precision) > longestPadding || !o.in.spend(1+len(o.c.Text)/bytesPerStep) {
		return
	}
	format := fmt.FormatString(out, verb)
	if o.c.Kind == Int && verb != 's' && verb != 'v' {
		_, _ = fmt.Fprintf(out, format, o.c.Number) // This writes to memory.
		return
	}
	printed := o.c
	if named, ok := o.in.callString(o.c).(*Const); ok && (verb == 's' || o.c.typ.method("String") != nil) {
		printed = named
	}
	_, _ = fmt.Fprintf(out, format, printed.String()) // This writes to memory.
}

func (in *interpreter) sprint(call Call) Value {
	return fromConstants(call.Args, func(args []*Const) string {
		format := strings.Repeat("%v", len(args))
		if call.Name == "Sprintf" && len(args) > 0 {
			format, args = args[0].Text, args[1:]
		}
		operands := make([]any, len(args))
		for i, c := range args {
			operands[i] = operand{c, in}
		}
		return fmt.Sprintf(format, operands...)
	})
}

func contains(list, wanted Value) Value {
	c, ok := force(list).(*Composite)
	if !ok {
		return nil
	}
	var result Value = truth(false)
	for _, entry := range c.Entries {
		isEqual, isKnown := truthOf(equal(force(entry.Value), wanted))
		if isEqual {
			return truth(true)
		}
		if !isKnown {
			result = nil
		}
	}
	return result
}

// typeOf reads the argument of reflect.TypeOf, if it is a literal or a conversion to a predeclared type.
func typeOf(arg Arg) Value {
	if conversion, ok := arg.Site.node.(*ast.CallExpr); ok && isPredeclared(conversion.Fun) {
		return TypeName(lastName(conversion.Fun))
	}
	if c, ok := arg.Value.(*Const); ok && c.typ == nil && !c.IsGuess {
		return []TypeName{String: "string", Int: "int", Bool: "bool"}[c.Kind]
	}
	return nil
}
