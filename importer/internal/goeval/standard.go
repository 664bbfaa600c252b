package goeval

import (
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strings"
)

// This file has the functions of the standard library with which programs build names and tables.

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
		return in.cloned(call.Arg(0).Value)
	case "maps.Copy":
		in.change(call)
		return nil
	case "slices.Concat":
		var entries []Entry
		for _, arg := range call.Args {
			entries = append(entries, in.spread(arg)...)
		}
		return (&Composite{}).appended(entries)
	case "slices.Contains":
		return in.contains(call.Arg(0).Value, call.Arg(1).Value)
	case "reflect.TypeOf":
		return typeOf(call.Arg(0))
	}
	if list, ok := call.Arg(0).Value.(*Composite); ok && (importPath == "sort" || name == "slices.Reverse" || strings.HasPrefix(name, "slices.Sort")) {
		list.isOpen = true // Its order is no longer known.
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
				in.spend(len(texts[i]) / bytesPerStep)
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

func (in *interpreter) cloned(v Value) Value {
	c, ok := force(v).(*Composite)
	if !ok || !in.spend(len(c.Entries)) {
		return v
	}
	clone := *c
	clone.Entries, clone.byKey, clone.branch = slices.Clone(c.Entries), maps.Clone(c.byKey), in.branch
	for i := range clone.Entries {
		clone.Entries[i].Value = in.copied(clone.Entries[i].Value)
	}
	return &clone
}

func (in *interpreter) contains(list, wanted Value) Value {
	c, ok := force(list).(*Composite)
	if !ok || c.isOpen || !in.spend(len(c.Entries)) {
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
