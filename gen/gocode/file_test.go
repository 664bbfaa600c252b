package gocode

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

func compile(t *testing.T, text string) *machine.Machine {
	t.Helper()
	result := dsl.Compile([]byte(text), dsl.Options{})
	require.NotNil(t, result.Machine, result.Findings)
	return result.Machine
}

func TestUnknownPlaceholderIsAnError(t *testing.T) {
	set := template.Must(templates().Clone())
	_, err := set.New("name").Parse("{{if false}}{{fsmTabel}}{{end}}")
	require.ErrorContains(t, err, `"fsmTabel" not defined`)

	template.Must(set.New("field.go.tmpl").Parse("{{.Uses.Timouts}}"))
	_, err = printSection(set, section{template: "field"}, &plan.Machine{})
	assert.ErrorContains(t, err, "can't evaluate field Timouts")
}

func TestWhatReadersLookForComesBeforeTheMachinery(t *testing.T) {
	code, err := generateBeside(t)
	require.NoError(t, err)
	rest := string(code)
	for _, next := range []string{
		"StateShut State = iota", "func EventPush(", "type Hooks interface", "var fsmTable",
		"// yes -> Open; no -> Shut\n", "The rest of this file is the machinery", "type Machine struct",
	} {
		_, after, found := strings.Cut(rest, next)
		require.True(t, found, next)
		rest = after
	}
}

func TestUnreachableMachineryIsLeftOut(t *testing.T) {
	full, err := generateBeside(t)
	require.NoError(t, err)
	toggle := compile(t, "machine Door { initial A; event Flip; state A { on Flip -> B }; state B { on Flip -> A } }")
	bare, err := Machine(toggle, &goname.Package{Name: "door"}, "door.fsm")
	require.NoError(t, err)
	for _, name := range []string{
		"fsmTimeouts", "durationHook", "fsmActions", "fsmBranches", "m.fail(", "m.enter(", "m.hooks.", "fsmParents", "fsmReentries", "fsmFinal", "reflect.",
	} {
		assert.Contains(t, string(full), name)
		assert.NotContains(t, string(bare), name)
	}
}

// The plan lists the driver's variables by hand, so this catches one that is added to the template only.
func TestDriverDoesNotHideTheMachinesPackage(t *testing.T) {
	const statechart = `parallel machine Door { event Done(err error)
		state A { run Work fire Done; ignore Done }
		state B { always if Ready -> stay } }`
	checkDriverLocals(t, compile(t, door))
	checkDriverLocals(t, compile(t, statechart))
}

func checkDriverLocals(t *testing.T, m *machine.Machine) {
	t.Helper()
	parseDriver := func(home string) *ast.File {
		code, err := Driver(m, &goname.Package{Name: home, ImportPath: "x/" + home}, &goname.Package{Name: "app", ImportPath: "x/app"}, "door.fsm", nil)
		require.NoError(t, err)
		tree, err := parser.ParseFile(token.NewFileSet(), "", code, 0)
		require.NoError(t, err)
		return tree
	}
	var locals []string
	for node := range ast.Preorder(parseDriver("door")) {
		id, ok := node.(*ast.Ident)
		if ok && id.Obj != nil && !id.IsExported() && id.Name != "_" {
			locals = append(locals, id.Name)
		}
	}
	slices.Sort(locals)
	require.Contains(t, locals, "cases")
	for _, name := range slices.Compact(locals) {
		renamed := slices.ContainsFunc(parseDriver(name).Imports, func(spec *ast.ImportSpec) bool { return spec.Name.String() == "pkg"+name })
		assert.True(t, renamed, name)
	}
}
