package gocode

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
)

// codeOf returns the Go of a machine M, in package m.
func codeOf(t *testing.T, text string) string {
	t.Helper()
	result := dsl.Compile([]byte(text), dsl.Options{})
	require.NotNil(t, result.Machine, string(result.Findings.Text("m.fsm", result.Syntax.Source)))
	code, err := Machine(result.Machine, &goname.Package{Name: "m"}, "m.fsm")
	require.NoError(t, err)
	return string(code)
}

func TestMachineGetsOnlyTheMachineryOfItsFeatures(t *testing.T) {
	// Each of these words stands for one part of the machinery.
	parts := []string{"fsmRules", "fsmGuards", "fsmAlwaysDue", "fsmDeferLimit", "fsmJobList", "fsmRemembered", "fsmRegions", "fsmWork", "fsmUnstarted", "Reason", "readJSON"}
	for rest, want := range map[string]string{
		`state B`:                    "",
		`state B { reject Go "no" }`: "Reason",
		`state B; initial I; state I { enter H }`:       "fsmUnstarted",
		`internal event In; ignore In; state B`:         "",
		`before each H; state B`:                        "fsmRules",
		`state B { enter H(from) }`:                     "fsmRules fsmWork",
		`state B { on Go if in B -> A }`:                "fsmRules fsmGuards",
		`state B { always -> A }`:                       "fsmRules fsmAlwaysDue",
		`always if G -> stay; state B`:                  "fsmRules fsmGuards fsmAlwaysDue fsmUnstarted",
		`state B { defer Go }`:                          "fsmRules fsmDeferLimit",
		`state B { run H fire Done }`:                   "fsmRules fsmJobList fsmWork",
		`state B { initial history B else C; state C }`: "fsmRules fsmRemembered fsmWork",
		`parallel state B { state C; state D }`:         "fsmRules fsmRegions",
	} {
		if !strings.Contains(rest, "initial I") {
			rest += "; initial A"
		}
		code := codeOf(t, "machine M { event Go, Done(err error); on Go, Done -> A; state A { on Go -> B }; "+rest+" }")
		got := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !strings.Contains(code, part) })
		assert.Equal(t, want, strings.Join(got, " "), rest)
	}
}

func TestMachineGetsOnlyTheStoreMethodsOfItsFeatures(t *testing.T) {
	methods := []string{"VisitOf", "RewindToStart", "SaveMemory", "WrapOffers", "AdoptResult", "foresee"}
	for rest, want := range map[string]string{
		`initial A; state B`:                                       "",
		`initial B; state B { enter H }`:                           "RewindToStart",
		`initial A; state B { on Go if in B -> A }`:                "VisitOf foresee",
		`initial A; state B { defer Go }`:                          "VisitOf SaveMemory WrapOffers",
		`initial A; state B { run H fire Done }`:                   "VisitOf SaveMemory AdoptResult",
		`initial A; state B { initial history B else C; state C }`: "VisitOf SaveMemory",
	} {
		code := codeOf(t, "machine M { event Go, Done(err error); on Go, Done -> A; state A { on Go -> B }; "+rest+" }")
		got := slices.DeleteFunc(slices.Clone(methods), func(method string) bool { return !strings.Contains(code, ") "+method+"(") })
		assert.Equal(t, want, strings.Join(got, " "), rest)
	}
}

func TestParameterHidesThePartOfTheStepThatHasItsName(t *testing.T) {
	code := codeOf(t, "machine M { initial A; event Go(from string); on Go -> B; state A; state B { enter H(from, to) } }")
	assert.Contains(t, code, "H(ctx context.Context, from string, to State)")
}

func TestOnlyLeavesOutsideAllRegionsHaveAStateConstant(t *testing.T) {
	code := codeOf(t, "machine M { initial A; event Go; on Go -> P; state A; parallel state P { state B; state C } }")
	assert.Contains(t, code, "StateA")
	assert.Contains(t, code, "LeafB")
	assert.NotContains(t, code, "StateB")
}

func TestStatesIsGeneratedOnlyForUpTo65536Combinations(t *testing.T) {
	for regions, want := range map[int]bool{16: true, 17: false} {
		text := "parallel machine M { event Go; ignore Go\n"
		for i := range regions {
			text += fmt.Sprintf("state R%d { initial A%[1]d; state A%[1]d; state B%[1]d }\n", i)
		}
		assert.Equal(t, want, strings.Contains(codeOf(t, text+"}"), "func States()"), regions)
	}
}
