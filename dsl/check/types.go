package check

import (
	"errors"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// maxTypeLength keeps Go's parser and checker, which recurse, within bounds.
const maxTypeLength = 1024

// typeCache makes equal types one pointer, however they are spaced.
type typeCache map[string]*machine.Type

// resolveType returns nil for a type that it has reported.
func (c *checker) resolveType(at diag.Span) *machine.Type {
	written := norm.NFC.String(c.file.Source[at.Start.Offset:at.End.Offset])
	if t := c.types[written]; t != nil {
		return t
	}
	if len(written) > maxTypeLength {
		c.found.Add(diag.Limit, at, "this type is too long: the limit is 1,024 bytes").Suggest("declare it in Go, and use its name here")
		return nil
	}
	text, expr, err := parseType(written)
	if err != nil {
		d := c.found.Add(diag.InvalidType, at, "`%s` is not a Go type%s", written, reason(err)).
			Suggest("write each parameter as `name Type`, with commas between, as in `(id int, tags []string)`")
		if elem, variadic := strings.CutPrefix(written, "..."); variadic {
			d.Suggest("use a slice: []%s", elem)
		}
		return nil
	}
	if c.types[text] == nil {
		parts, ok := c.qualify(text, expr, at)
		if !ok {
			return nil
		}
		c.types[text] = &machine.Type{Parts: parts, Zero: zeroLiteral(expr), Holds: heldByValue(expr)}
	}
	c.types[written] = c.types[text]
	return c.types[text]
}

// parseType returns the type in gofmt's layout, and that text's tree.
func parseType(written string) (string, ast.Expr, error) {
	expr, err := parser.ParseExpr(written)
	if err != nil {
		return "", nil, err
	}
	var text strings.Builder
	if err := format.Node(&text, token.NewFileSet(), ast.Unparen(expr)); err != nil {
		return "", nil, err
	}
	files := token.NewFileSet()
	if expr, err = parser.ParseExprFrom(files, "", text.String(), parser.SkipObjectResolution); err != nil {
		return "", nil, err
	}
	// Go's checker judges all that it can without the user's packages.
	config := types.Config{GoVersion: "go1.22", Error: func(found error) {
		if err == nil && !strings.HasPrefix(reason(found), ": undefined") {
			err = found
		}
	}}
	variable := &ast.ValueSpec{Names: []*ast.Ident{ast.NewIdent("_")}, Type: expr}
	file := &ast.File{Name: ast.NewIdent("p"), Decls: []ast.Decl{&ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{variable}}}}
	_, _ = config.Check("p", files, []*ast.File{file}, nil) // Errors arrive through config.Error.
	return text.String(), expr, err
}

// reason keeps what Go's checker says, which names a cause, and drops what its parser says.
func reason(err error) string {
	var checked types.Error
	if errors.As(err, &checked) {
		return ": " + checked.Msg
	}
	return ""
}

// qualify cuts text at each name that comes from a package, so that the
// generator can spell it for whichever package it writes.
func (c *checker) qualify(text string, expr ast.Expr, at diag.Span) (parts []machine.TypePart, ok bool) {
	done, ok := 0, true
	cut := func(node ast.Node, part machine.TypePart) {
		parts = append(parts, machine.TypePart{Text: text[done : node.Pos()-1]}, part)
		done = int(node.End()) - 1
	}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field:
			ast.Inspect(node.Type, visit)
			return false
		case *ast.Ident:
			if types.Universe.Lookup(node.Name) == nil {
				cut(node, machine.TypePart{Text: node.Name, Local: true})
			}
		case *ast.SelectorExpr:
			imp := c.importOf(node, at)
			ok = ok && imp != nil
			cut(node, machine.TypePart{Text: node.Sel.Name, Import: imp})
			return false
		}
		return true
	}
	ast.Inspect(expr, visit)
	return append(parts, machine.TypePart{Text: text[done:]}), ok
}

func (c *checker) importOf(selector *ast.SelectorExpr, at diag.Span) *machine.Import {
	pkg, isName := selector.X.(*ast.Ident)
	if !isName || !selector.Sel.IsExported() {
		c.found.Add(diag.InvalidType, at, "`%s` is not a type that another package exports", types.ExprString(selector)).
			Suggest("write `package.Type`, with a capital letter after the dot")
		return nil
	}
	if imp := c.imports[pkg.Name]; imp != nil {
		imp.used = true
		return imp.Import
	}
	// A statement that did not parse may be this import.
	if len(c.file.Broken) == 0 && !c.unknowns.unparsed["import"] {
		c.unknown("package", syntax.Name{Span: at, Text: pkg.Name}, func() []string { return slices.Sorted(maps.Keys(c.imports)) },
			"import its whole path above the machine, as in `import \"time\"` or `import \"example.com/shop/"+pkg.Name+"\"`")
	}
	return nil
}

func zeroLiteral(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.StarExpr, *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType:
		return "nil"
	case *ast.ArrayType:
		if expr.Len == nil {
			return "nil"
		}
	case *ast.Ident:
		builtin := types.Universe.Lookup(expr.Name)
		if builtin == nil {
			return ""
		}
		switch basic, _ := builtin.Type().(*types.Basic); {
		case basic == nil:
			return "nil"
		case basic.Info()&types.IsString != 0:
			return `""`
		case basic.Info()&types.IsBoolean != 0:
			return "false"
		}
		return "0"
	}
	return ""
}

func heldByValue(expr ast.Expr) (names []string) {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return []string{expr.Name}
	case *ast.ArrayType:
		if expr.Len != nil {
			return heldByValue(expr.Elt)
		}
	case *ast.StructType:
		for _, field := range expr.Fields.List {
			names = append(names, heldByValue(field.Type)...)
		}
	}
	return names
}
