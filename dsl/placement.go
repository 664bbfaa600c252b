package dsl

import (
	"go/token"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// CheckPlacement finds what keeps a checked machine from compiling in package home, with
// its hooks and tests in package tests, which may be the same. It adds the
// machine's names to what those declare, for the next machine's sake.
func CheckPlacement(m *machine.Machine, source string, home, tests *goname.Package) diag.List {
	var found diag.List
	blamed := map[string]bool{}
	for i, pkg := range []*goname.Package{home, tests} {
		isTests := i == 1
		for _, claim := range goname.In(pkg.Name, m.Name).Claims(m) {
			if claim.InTests != isTests {
				continue
			}
			file := pkg.Declared[claim.Name]
			// A file and its test file get one finding between them.
			owner := strings.TrimSuffix(strings.TrimSuffix(file, ".go"), "_test")
			if file != "" && !blamed[owner] {
				blamed[owner] = true
				found.Add(diag.GoNameClash, claim.Decl.Span, "the generated name %s is already declared in %s", claim.Name, file).
					Suggest("rename one, or generate into another package with --out; if that file is left over, delete it and its _test.go")
			}
			pkg.Declared[claim.Name] = "the output of " + source
		}
	}
	names := goname.In(home.Name, m.Name)
	for _, e := range m.Events {
		for _, p := range e.Params {
			checkPayloadFits(p, names, home, tests, &found)
		}
	}
	found.Sort()
	return found
}

// checkPayloadFits finds a parameter whose type cannot be named or held where the code is generated.
func checkPayloadFits(p machine.Param, names goname.Names, home, tests *goname.Package, found *diag.List) {
	for _, own := range []string{names.Fixed("Event"), names.Fixed("Step")} {
		if slices.Contains(p.Type.Holds, own) {
			found.Add(diag.InvalidType, p.Span, "in package %s, %s is a generated type that holds the event, so an event cannot hold it", home.Name, own).
				Suggest("pass a pointer, or give your own type another name")
		}
	}
	for _, part := range p.Type.Parts {
		switch {
		case home == tests:
		case part.Local && !token.IsExported(part.Text):
			found.Add(diag.InvalidType, p.Span, "package %s cannot name the type %s, which package %s does not export", tests.Name, part.Text, home.Name).
				Suggest("export it, or keep hooks and tests beside the machine")
		case part.Import != nil && part.Import.Path == tests.ImportPath:
			found.Add(diag.InvalidType, p.Span, "%s comes from package %s, which imports the machine for its hooks, so the machine cannot import it", p.Type, tests.Name).
				Suggest("move the type to package %s, or to a third", home.Name)
		}
	}
}
