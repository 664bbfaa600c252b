package resolve

import (
	"errors"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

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
	expr, err = parser.ParseExprFrom(files, "", text.String(), parser.SkipObjectResolution)
	if err != nil {
		return "", nil, err
	}
	return text.String(), expr, checkType(files, expr)
}

// checkType returns the first mistake that Go's type checker can find without the user's packages.
func checkType(files *token.FileSet, expr ast.Expr) error {
	var err error
	config := types.Config{GoVersion: "go1.22", Error: func(found error) {
		if err == nil && !strings.HasPrefix(reason(found), ": undefined") {
			err = found
		}
	}}
	variable := &ast.ValueSpec{Names: []*ast.Ident{ast.NewIdent("_")}, Type: expr}
	file := &ast.File{Name: ast.NewIdent("p"), Decls: []ast.Decl{&ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{variable}}}}
	_, _ = config.Check("p", files, []*ast.File{file}, nil) // Errors arrive through config.Error.
	for node := range ast.Preorder(expr) {
		// The checker passes over a key that holds a type it does not know.
		if m, isMap := node.(*ast.MapType); isMap && err == nil && incomparable(m.Key) {
			err = types.Error{Fset: files, Msg: "invalid map key type " + types.ExprString(m.Key)}
		}
	}
	return err
}

// reason keeps what Go's checker says, which names a cause, and drops what its parser says.
func reason(err error) string {
	var checked types.Error
	if errors.As(err, &checked) {
		return ": " + checked.Msg
	}
	return ""
}

// zeroLiteral returns the literal of a type's zero value, or "" if only the compiler can know it.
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
		basic, _ := builtin.Type().(*types.Basic)
		switch {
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

// heldByValue returns the unqualified types that a value of this type contains, and does not merely point to.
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

// incomparable reports whether a type cannot be a map's key, whatever the names in it stand for.
func incomparable(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.MapType, *ast.FuncType:
		return true
	case *ast.ArrayType:
		return expr.Len == nil || incomparable(expr.Elt)
	case *ast.StructType:
		return slices.ContainsFunc(expr.Fields.List, func(f *ast.Field) bool { return incomparable(f.Type) })
	}
	return false
}

var builtinAliases = map[string]string{"byte": "uint8", "rune": "int32", "any": "interface{}"}

// identity spells a valid type so that two that Go holds identical read the same.
func identity(text string) string {
	expr, _ := parser.ParseExpr(text)
	inspectTypes(expr, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncType:
			dropNames(node.Params)
			dropNames(node.Results)
		case *ast.Ident:
			if alias, ok := builtinAliases[node.Name]; ok {
				node.Name = alias
			}
		}
		return true
	})
	var out strings.Builder
	_ = format.Node(&out, token.NewFileSet(), expr) // It has been printed once already.
	return out.String()
}

// inspectTypes is ast.Inspect without the names of fields and parameters.
func inspectTypes(expr ast.Expr, visit func(ast.Node) bool) {
	ast.Inspect(expr, func(node ast.Node) bool {
		if field, isField := node.(*ast.Field); isField {
			inspectTypes(field.Type, visit)
			return false
		}
		return visit(node)
	})
}

// dropNames turns `(a, b int)` into `(int, int)`.
func dropNames(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	var unnamed []*ast.Field
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			unnamed = append(unnamed, &ast.Field{Type: field.Type})
		}
	}
	fields.List = unnamed
}
