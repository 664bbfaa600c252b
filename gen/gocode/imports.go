package gocode

import (
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// standardPackages are those that generated code uses, by name.
var standardPackages = map[string]string{
	"atomic": "sync/atomic", "bytes": "bytes", "cmp": "cmp", "context": "context", "driver": "database/sql/driver",
	"encoding": "encoding", "errors": "errors", "fmt": "fmt", "json": "encoding/json", "os": "os", "reflect": "reflect",
	"sha256": "crypto/sha256", "slices": "slices", "slog": "log/slog", "strconv": "strconv", "strings": "strings",
	"testing": "testing", "time": "time", "utf8": "unicode/utf8",
}

// nameImports gives each of the machine's imports a name that hides nothing.
func (f *file) nameImports() {
	f.taken = map[string]bool{"ctx": true, "nil": true, "true": true, "false": true, "ok": true, "ev": true, "h": true, "t": true}
	for _, claim := range f.names.Claims(f.m) {
		f.taken[claim.Name] = true
	}
	used := map[string]bool{"init": true, "main": true}
	named := map[string]bool{}
	for name := range f.pkg.Declared {
		used[name] = true
	}
	for _, e := range f.m.Events {
		for _, p := range e.Params {
			for _, name := range p.Type.Locals() {
				used[name] = true
			}
		}
	}
	for name, importPath := range standardPackages {
		for used[name] {
			name = "std" + name
			f.ImportAlias(importPath, name)
		}
		used[name], named[importPath] = true, true
	}
	imports := f.m.Imports
	if f.home != f.pkg {
		used[f.home.Name] = used[f.home.Name] || isDriverVariable(f.home.Name)
		imports = append([]*machine.Import{{Name: f.home.Name, Path: f.home.ImportPath}}, imports...)
	}
	for _, imp := range imports {
		if named[imp.Path] {
			continue
		}
		name := imp.Name
		for used[name] || f.taken[name] || jen.IsReservedWord(name) || token.IsExported(name) || isInternal(name) {
			name = "pkg" + name
		}
		if name == path.Base(imp.Path) && !imp.Aliased {
			f.ImportName(imp.Path, name)
		} else {
			f.ImportAlias(imp.Path, name)
		}
		used[name], named[imp.Path] = true, true
		if imp.Path == f.home.ImportPath {
			f.taken[name] = true
		}
	}
}

// isDriverVariable reports whether the test driver might hide a package of this name.
func isDriverVariable(name string) bool {
	commentsAndStrings := regexp.MustCompile(`//.*|"(\\.|[^"])*"`)
	code := commentsAndStrings.ReplaceAllString(templates().Lookup("driver.go.tmpl").Root.String(), "")
	return slices.Contains(strings.FieldsFunc(code, func(r rune) bool { return !unicode.IsLetter(r) }), name)
}

// isInternal reports whether name could be one of the machine's unexported ones.
func isInternal(name string) bool {
	rest, ok := strings.CutPrefix(name, "fsm")
	return ok && token.IsExported(rest)
}

func (f *file) goType(t *machine.Type) *jen.Statement {
	parts := make([]jen.Code, len(t.Parts))
	for i, part := range t.Parts {
		switch {
		case part.Import != nil:
			parts[i] = jen.Qual(part.Import.Path, part.Text)
		case part.Local:
			parts[i] = f.api(part.Text)
		default:
			parts[i] = jen.Id(part.Text)
		}
	}
	return join(parts...)
}

// paramNames keeps each parameter's name unless Go would trip over it. No caller spells these.
func (f *file) paramNames(params []machine.Param) []string {
	used := map[string]bool{}
	for _, p := range params {
		used[p.Name] = true
	}
	names := make([]string, len(params))
	for i, p := range params {
		name := p.Name
		for token.IsKeyword(name) || f.taken[name] || name != p.Name && used[name] {
			name += "Arg"
		}
		names[i], used[name] = name, true
	}
	return names
}

func (f *file) params(params []machine.Param) []jen.Code {
	var list []jen.Code
	for i, name := range f.paramNames(params) {
		list = append(list, jen.Id(name).Add(f.goType(params[i].Type)))
	}
	return list
}
