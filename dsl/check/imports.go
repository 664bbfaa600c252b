package check

import (
	"path"
	"regexp"
	"strings"

	"golang.org/x/mod/module"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

type imported struct {
	*machine.Import
	span diag.Span
	used bool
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

func (c *checker) declareImports() {
	paths := map[string]*imported{}
	for _, stmt := range c.file.Imports {
		name := syntax.Name{Span: stmt.Path.Span, Text: assumedName(stmt.Path.Value)}
		if stmt.Alias != nil {
			name = *stmt.Alias
		}
		imp := &imported{Import: &machine.Import{Name: name.Text, Path: stmt.Path.Value, Aliased: stmt.Alias != nil}, span: stmt.Span}
		switch first := c.imports[imp.Name]; {
		case module.CheckImportPath(imp.Path) != nil || imp.Path == "C":
			c.badImport = true
			c.found.Add(diag.InvalidImport, stmt.Path.Span, "%q is not the import path of a Go package", imp.Path).
				Suggest(`write the whole path, as in Go: "time" or "example.com/shop/money"`)
		case !isGoName(imp.Name):
			c.found.Add(diag.InvalidImport, name.Span, "a package cannot be called %q", imp.Name).
				Suggest("give it a name: `import name %q`", imp.Path)
		case paths[imp.Path] != nil:
			c.duplicate("import", syntax.Name{Span: stmt.Path.Span, Text: imp.Path}, paths[imp.Path].span).Suggest("remove one")
		case first != nil:
			c.duplicate("package name", name, first.span).Suggest("give one another name: `import name %q`", imp.Path)
			continue
		}
		paths[imp.Path], c.imports[imp.Name] = imp, imp
		c.m.Imports = append(c.m.Imports, imp.Import)
	}
	// Some packages really are called v1.
	for _, stmt := range c.file.Imports {
		if base := path.Base(stmt.Path.Value); stmt.Alias == nil && c.imports[base] == nil && isGoName(base) {
			c.imports[base] = paths[stmt.Path.Value]
		}
	}
}
