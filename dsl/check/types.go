package check

import (
	"go/ast"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// typeCache makes equal types one pointer, however they are spaced.
type typeCache map[string]*machine.Type

var storedNameInType = regexp.MustCompile(`\b(as|was)\s*"`)

// resolveType returns nil for a type that it has reported.
func (c *checker) resolveType(at diag.Span) *machine.Type {
	written := norm.NFC.String(c.file.Source[at.Start.Offset:at.End.Offset])
	if t := c.types[written]; t != nil {
		return t
	}
	if len(written) > syntax.MaxTypeLength {
		c.found.Add(diag.Limit, at, "this type is too long: the limit is 1,024 bytes").Suggest("declare it in Go, and use its name here")
		return nil
	}
	text, expr, err := parseType(written)
	if err != nil {
		d := c.found.Add(diag.InvalidType, at, "`%s` is not a Go type%s", written, reason(err)).
			Suggest("write each parameter as `name Type`, with commas between, as in `(id int, tags []string)`")
		if elem, variadic := strings.CutPrefix(written, "..."); variadic {
			d.Suggest("use a slice: []%s", elem)
		} else if storedNameInType.MatchString(written) {
			d.Suggest("%s", syntax.StoredNameInEvent)
		} else if reason(err) != "" {
			d.Suggest("use a type that Go accepts, or declare one in Go and name it here")
		}
		return nil
	}
	key := identity(text)
	if c.types[key] == nil {
		parts, ok := c.qualify(text, expr, at)
		if !ok {
			return nil
		}
		c.types[key] = &machine.Type{Parts: parts, Zero: zeroLiteral(expr), Holds: heldByValue(expr)}
	}
	c.types[written] = c.types[key]
	return c.types[key]
}

// qualify cuts text at each name that comes from a package, so that the
// generator can spell it for whichever package it writes.
func (c *checker) qualify(text string, expr ast.Expr, at diag.Span) (parts []machine.TypePart, ok bool) {
	done, ok := 0, true
	cut := func(node ast.Node, part machine.TypePart) {
		parts = append(parts, machine.TypePart{Text: text[done : node.Pos()-1]}, part)
		done = int(node.End()) - 1
	}
	inspectTypes(expr, func(node ast.Node) bool {
		switch node := node.(type) {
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
	})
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
	// A statement that is already reported may be this import.
	if len(c.file.Broken) == 0 && !c.unknowns.unparsed["import"] && !c.badImport {
		c.unknown("package", syntax.Name{Span: at, Text: pkg.Name}, func() []string { return slices.Sorted(maps.Keys(c.imports)) },
			"import its whole path above the machine, as in `import \"time\"` or `import \"example.com/shop/"+pkg.Name+"\"`")
	}
	return nil
}
