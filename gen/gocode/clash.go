package gocode

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

// checkClashes fails if pkg declares a method that the generated code has too, or hides a built-in
// that it uses. Which those are depends on the machine, so they are read from the finished code.
func checkClashes(code []byte, file *plan.File, pkg *goname.Package) error {
	suspects := suspectNames(file, pkg)
	if len(suspects) == 0 {
		return nil
	}
	tree, err := parser.ParseFile(token.NewFileSet(), "", code, 0)
	if err != nil {
		return err
	}
	members := membersOf(tree)
	var clashes strings.Builder
	for _, name := range suspects {
		switch {
		case members[name]:
			fmt.Fprintf(&clashes, "\n\t%s declares %s, which is generated too; delete or rename yours", pkg.Declared[name], name)
		case usesUndeclared(tree, name):
			fmt.Fprintf(&clashes, "\n\t%s declares %s, which hides a built-in that generated code needs; rename yours", pkg.Declared[name], name)
		}
	}
	if clashes.Len() > 0 {
		return fmt.Errorf("the Go for machine %s would not compile in package %s:%s", file.Name, pkg.Name, &clashes)
	}
	return nil
}

// suspectNames lists the package's methods on generated types, and its names that hide built-ins.
// There are usually none, which saves parsing the generated code.
func suspectNames(file *plan.File, pkg *goname.Package) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(pkg.Declared)) {
		receiver, _, isMethod := strings.Cut(name, ".")
		// Packages from before Go 1.18 declare any, with the same meaning.
		hidesBuiltin := types.Universe.Lookup(name) != nil && name != "any"
		if isMethod && file.Claimed[receiver] || hidesBuiltin {
			names = append(names, name)
		}
	}
	return names
}

// membersOf returns a file's methods and struct fields, each as Type.Name.
func membersOf(tree *ast.File) map[string]bool {
	members := map[string]bool{}
	for node := range ast.Preorder(tree) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv != nil {
				receiver := strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")
				members[receiver+"."+node.Name.Name] = true
			}
		case *ast.TypeSpec:
			if structType, ok := node.Type.(*ast.StructType); ok {
				for _, field := range structType.Fields.List {
					for _, name := range field.Names {
						members[node.Name.Name+"."+name.Name] = true
					}
				}
			}
		}
	}
	return members
}

// usesUndeclared reports whether a file uses a name that is neither a local variable nor declared in it.
func usesUndeclared(tree *ast.File, name string) bool {
	return slices.ContainsFunc(tree.Unresolved, func(used *ast.Ident) bool { return used.Name == name })
}
