package resolve

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/text/unicode/norm"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// typeTable holds the file's imports, and the Go types of the parameters that use them.
type typeTable struct {
	report *reporter
	source string
	// imports is keyed by each name that a package goes by.
	imports map[string]*machine.Import
	// hasErrors is set when a reported mistake may hide an import.
	hasErrors bool
	// types makes identical types one pointer. Its keys are types as written, and their identities.
	types map[string]*machine.Type
}

// declareImports fills in m.Imports.
func declareImports(file *syntax.File, m *machine.Machine, report *reporter) *typeTable {
	t := &typeTable{
		report:    report,
		source:    file.Source,
		imports:   map[string]*machine.Import{},
		hasErrors: len(file.Broken) > 0 || report.inBadStatement("import"),
		types:     map[string]*machine.Type{},
	}
	byPath := map[string]*machine.Import{}
	for _, stmt := range file.Imports {
		name := syntax.Name{Span: stmt.Path.Span, Text: assumedName(stmt.Path.Value)}
		if stmt.Alias != nil {
			name = *stmt.Alias
		}
		imp := &machine.Import{Name: name.Text, Path: stmt.Path.Value, Aliased: stmt.Alias != nil, Span: stmt.Span}
		switch {
		case module.CheckImportPath(imp.Path) != nil || imp.Path == "C":
			t.hasErrors = true
			report.Add(diag.InvalidImport, stmt.Path.Span, "%q is not the import path of a Go package", imp.Path).
				Suggest(`write the whole path, as in Go: "time" or "example.com/shop/money"`)
		case !isPackageName(imp.Name):
			report.Add(diag.InvalidImport, name.Span, "a package cannot be called %q", imp.Name).
				Suggest("give it a name: `import name %q`", imp.Path)
		case byPath[imp.Path] != nil:
			report.duplicate("import", syntax.Name{Span: stmt.Path.Span, Text: imp.Path}, byPath[imp.Path].Span).Suggest("remove one")
		case t.imports[imp.Name] != nil:
			report.duplicate("package name", name, t.imports[imp.Name].Span).Suggest("give one another name: `import name %q`", imp.Path)
			continue
		}
		byPath[imp.Path] = imp
		t.imports[imp.Name] = imp
		m.Imports = append(m.Imports, imp)
	}
	// Some packages really are called v1, so the last element of a path is accepted too.
	for _, stmt := range file.Imports {
		base := path.Base(stmt.Path.Value)
		if stmt.Alias == nil && t.imports[base] == nil && isPackageName(base) {
			t.imports[base] = byPath[stmt.Path.Value]
		}
	}
	return t
}

var majorVersion = regexp.MustCompile(`[/.]v[0-9]+$`)

// assumedName guesses a package's name from its path, as Go's own tools do:
// the last element, less a major version and a "go-" or "-go".
func assumedName(importPath string) string {
	name := strings.TrimPrefix(path.Base(majorVersion.ReplaceAllString(importPath, "")), "go-")
	if i := strings.IndexAny(name, "-.~+"); i >= 0 {
		name = name[:i]
	}
	return name
}

func isPackageName(name string) bool { return token.IsIdentifier(name) && name != "_" }

// params resolves an event's parameters. Where it reports a mistake, it leaves the Type nil.
func (t *typeTable) params(decl *syntax.Event) []machine.Param {
	if len(decl.Params) > limit.Params {
		t.report.Add(diag.Limit, decl.Name.Span, "event %s has too many parameters: the limit is %d", decl.Name.Text, limit.Params).
			Suggest("pass them as one struct")
		return []machine.Param{{}}
	}
	params := make([]machine.Param, len(decl.Params))
	names := make([]syntax.Name, len(decl.Params))
	// As in Go, a type also applies to the names before it that have none.
	typed := 0
	for i, p := range decl.Params {
		t.report.declare(p.Name, "")
		names[i] = p.Name
		params[i] = machine.Param{Name: p.Name.Text, Span: p.Name.Span}
		if p.Type == nil {
			continue
		}
		resolved := t.paramType(p)
		for ; typed <= i; typed++ {
			params[typed].Type = resolved
		}
	}
	if typed < len(params) {
		t.reportUnnamed(params[len(params)-1].Span)
	} else {
		t.report.withoutRepeats("parameter", names)
	}
	return params
}

// paramType resolves the type of one parameter. It catches two mistakes that parse as a
// name and a type: `time.Time` alone, and `int count` in the order of C and Java.
func (t *typeTable) paramType(p *syntax.Param) *machine.Type {
	start := p.Type.Span.Start.Offset
	if start == p.Name.Span.End.Offset && t.source[start] == '.' {
		t.reportUnnamed(diag.Span{Start: p.Name.Span.Start, End: p.Type.Span.End})
		return nil
	}
	resolved := t.resolve(p.Type)
	_, namedLikeType := types.Universe.Lookup(p.Name.Text).(*types.TypeName)
	if resolved != nil && namedLikeType && looksLikeParamName(resolved) {
		t.report.Add(diag.InvalidType, p.Name.Span, "this reads as a parameter called %s, of type %s", p.Name.Text, resolved).
			Suggest("the name comes first, as in Go: `%s %s`", resolved, p.Name.Text)
		return nil
	}
	return resolved
}

// looksLikeParamName reports whether a type is a single unexported name that Go does not predeclare.
func looksLikeParamName(t *machine.Type) bool {
	return slices.Equal(t.Locals(), []string{t.String()}) && !token.IsExported(t.String())
}

func (t *typeTable) reportUnnamed(at diag.Span) {
	t.report.Add(diag.InvalidType, at, "a parameter needs a name and a type, and `%s` is only one of them", t.source[at.Start.Offset:at.End.Offset]).
		Suggest("write it as `name Type`, as in `amount int`")
}

// resolve returns the machine's form of a type, or nil if it has reported a mistake in it.
func (t *typeTable) resolve(node *syntax.Type) *machine.Type {
	at := node.Span
	written := norm.NFC.String(node.Text)
	if known, ok := t.types[written]; ok {
		return known
	}
	if len(written) > limit.TypeLength {
		t.report.Add(diag.Limit, at, "this type is too long: the limit is 1,024 bytes").Suggest("declare it in Go, and use its name here")
		return nil
	}
	text, expr, err := parseType(written)
	if err != nil {
		t.reportInvalid(at, written, err)
		return nil
	}
	key := identity(text)
	if t.types[key] == nil {
		parts, ok := t.split(text, expr, at)
		if !ok {
			return nil
		}
		t.types[key] = &machine.Type{Parts: parts, Zero: zeroLiteral(expr), Holds: heldByValue(expr)}
	}
	t.types[written] = t.types[key]
	return t.types[key]
}

func (t *typeTable) reportInvalid(at diag.Span, written string, err error) {
	d := t.report.Add(diag.InvalidType, at, "`%s` is not a Go type%s", written, reason(err))
	elem, variadic := strings.CutPrefix(written, "...")
	switch {
	case variadic:
		d.Suggest("use a slice: []%s", elem)
	case storedNameInType.MatchString(written):
		d.Suggest("%s", syntax.StoredNameInEvent)
	case reason(err) != "":
		d.Suggest("use a type that Go accepts, or declare one in Go and name it here")
	default:
		d.Suggest("write each parameter as `name Type`, with commas between, as in `(id int, tags []string)`")
	}
}

var storedNameInType = regexp.MustCompile(`\b(as|was)\s*"`)

// split cuts text at each name that comes from a package, so that the
// generator can spell it for whichever package it writes.
func (t *typeTable) split(text string, expr ast.Expr, at diag.Span) (parts []machine.TypePart, ok bool) {
	ok = true
	done := 0
	cut := func(node ast.Node, part machine.TypePart) {
		// Go's positions start at 1.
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
			imp := t.importOf(node, at)
			ok = ok && imp != nil
			cut(node, machine.TypePart{Text: node.Sel.Name, Import: imp})
			return false
		}
		return true
	})
	return append(parts, machine.TypePart{Text: text[done:]}), ok
}

// importOf returns the package of a qualified name, or nil if it has none.
func (t *typeTable) importOf(selector *ast.SelectorExpr, at diag.Span) *machine.Import {
	pkg, isName := selector.X.(*ast.Ident)
	if !isName || !selector.Sel.IsExported() {
		t.report.Add(diag.InvalidType, at, "`%s` is not a type that another package exports", types.ExprString(selector)).
			Suggest("write `package.Type`, with a capital letter after the dot")
		return nil
	}
	imp := t.imports[pkg.Name]
	if imp == nil && !t.hasErrors {
		declared := func() []string { return slices.Sorted(maps.Keys(t.imports)) }
		t.report.unknownName("package", syntax.Name{Span: at, Text: pkg.Name}, declared,
			"import its whole path above the machine, as in `import \"time\"` or `import \"example.com/shop/"+pkg.Name+"\"`")
	}
	return imp
}
