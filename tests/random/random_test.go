package random

import (
	"errors"
	"flag"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen"
)

// TestMain fixes the seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// genJob compiles a spec for its own package or another. ok is false if two Go names clash.
func genJob(t require.TestingT, s *spec, own bool) (j gen.Job, ok bool) {
	compiled := dsl.Compile([]byte(s.String()), dsl.Options{})
	for _, d := range compiled.Findings {
		require.True(t, d.Severity == diag.Warning || d.Code == diag.GoNameClash, "%s\n%s", d.Message, s)
	}
	pkg := &goname.Package{Name: "other"}
	name := strings.ToLower(goname.Camel(s.root.name))
	if own && !token.IsKeyword(name) {
		pkg.Name = name
	}
	return gen.Job{Machine: compiled.Machine, Source: "m.fsm", Home: pkg, Tests: pkg}, compiled.Machine != nil
}

func goFiles(t require.TestingT, j gen.Job) (files []gen.File) {
	scaffold := func(j gen.Job) ([]gen.File, error) { return gen.Scaffold(j, "Handler") }
	for _, build := range []func(gen.Job) ([]gen.File, error){gen.Generate, scaffold} {
		made, err := build(j)
		require.NoError(t, err)
		for _, file := range made {
			if filepath.Ext(file.Name) == ".go" {
				files = append(files, file)
			}
		}
	}
	return files
}

// packages is the standard library, and the machine's package once it is checked.
type packages struct {
	types.Importer
	home *types.Package
}

func (p *packages) Import(path string) (*types.Package, error) {
	if p.home != nil && path == p.home.Path() {
		return p.home, nil
	}
	return p.Importer.Import(path)
}

func TestCheckedMachinesGiveGoThatCompiles(t *testing.T) {
	standard := importer.Default()
	rapid.Check(t, func(t *rapid.T) {
		j, ok := genJob(t, machines.Draw(t, "machine"), rapid.Bool().Draw(t, "own package"))
		if !ok {
			t.Skip("Go names clash")
		}
		if rapid.Bool().Draw(t, "tests apart") {
			j.Home.ImportPath = "example.com/" + j.Home.Name
			j.Tests = &goname.Package{Name: "app", ImportPath: "example.com/app"}
		}
		positions := token.NewFileSet()
		trees := map[*goname.Package][]*ast.File{}
		for _, file := range goFiles(t, j) {
			formatted, err := format.Source(file.Content)
			require.NoError(t, err)
			require.Equal(t, string(formatted), string(file.Content))
			require.NotRegexp(t, `(?m)^\s*//(go:|line | \+build)`, string(file.Content))
			tree, err := parser.ParseFile(positions, file.Name, file.Content, 0)
			require.NoError(t, err)
			pkg := map[bool]*goname.Package{false: j.Home, true: j.Tests}[file.InTests]
			trees[pkg] = append(trees[pkg], tree)
		}
		known := &packages{Importer: standard}
		config := types.Config{Importer: known, GoVersion: "go1.22"}
		var err error
		known.home, err = config.Check(j.Home.ImportPath, positions, trees[j.Home], nil)
		require.NoError(t, err)
		if j.Tests != j.Home {
			_, err = config.Check(j.Tests.ImportPath, positions, trees[j.Tests], nil)
			require.NoError(t, err)
		}
		assertNamesAreClaimed(t, j, known.home)
	})
}

// An exported name that package goname does not know of could clash unseen.
func assertNamesAreClaimed(t *rapid.T, j gen.Job, home *types.Package) {
	names := goname.In(j.Home.Name, j.Machine.Name)
	claimed := map[string]bool{"Handler": true, names.Fixed("TestArcs"): true}
	for _, claim := range names.Claims(j.Machine) {
		claimed[claim.Name] = true
	}
	for _, name := range home.Scope().Names() {
		require.True(t, claimed[name] || strings.HasPrefix(name, "fsm"), name)
	}
}
