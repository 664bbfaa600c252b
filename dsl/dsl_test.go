package dsl_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/gen/table"
)

func compile(t *testing.T, text string) *dsl.Result {
	t.Helper()
	r := dsl.Compile([]byte(text), dsl.Options{})
	require.NotNil(t, r.Machine, "%s", r.Findings.Text("test.fsm", r.Syntax.Source))
	return r
}

func TestLayoutDoesNotChangeMeaning(t *testing.T) {
	want := table.Text(compile(t, `machine M { initial A; event X(a, b int), Y; state A { on X, Y do H() -> A | B }; state B { otherwise reject } }`).Machine)
	got := table.Text(compile(t, `
		machine M {
			state A { /* inline */ on X, // beside
				Y do H(
				) ->
				A
				| B;;
			}
			event X(
				a,
				b int,
			), Y /* over
			lines */ initial A
			state B
			{
				otherwise reject }
		}`).Machine)
	assert.Equal(t, string(want), string(got))
}

func TestKeywordsCountOnlyWhereOneCanStand(t *testing.T) {
	m := compile(t, `machine machine {
		initial on
		event do, as as "as", fire, state
		group group = as,
			fire
		state on { on do do do -> final; after fire fire fire; on group, state do on { on -> final; reject -> reject; state -> state } }
		final state final { otherwise ignore }
		state state { otherwise ignore }
	}`).Machine
	assert.Equal(t, []string{"on", "final", "state"}, machine.Names(m.Leaves))
	assert.Equal(t, []string{"do", "fire", "on"}, machine.Names(m.Hooks))
}

func TestParameterTypesAreGoTypes(t *testing.T) {
	m := compile(t, `
		import "math/rand/v2"
		import y "gopkg.in/yaml.v3"
		import "example.com/api/core/v1"
		machine M {
			initial A
			event X(a, b map[ string ]*rand.Rand, c func(int, y.Node) (bool, error), d <-chan struct{}, e Pair[int, v1.Pod],
				f struct {
					N int
					S []string
				}, g interface{}, h [2]Local)
			event Y(a map[string] * rand.Rand)
			state A { on X, Y do H(a) }
		}`).Machine
	var types []string
	for _, p := range m.Events[0].Params {
		types = append(types, p.Type.String())
	}
	assert.Equal(t, []string{
		"map[string]*rand.Rand", "map[string]*rand.Rand", "func(int, y.Node) (bool, error)", "<-chan struct{}", "Pair[int, core.Pod]",
		"struct { N int S []string }", "interface{}", "[2]Local",
	}, types)
}

func TestIdenticalTypesShareAHook(t *testing.T) {
	compile(t, `machine M {
		initial A
		event X(a []byte, b any, c func(x, y rune) (err error)), Y(a []uint8, b interface{}, c func(int32, int32) error)
		state A { on X, Y do H }
	}`)
}

const commented = `// Not about the machine.

// M is the machine.
//   Indented.
machine M {
	initial A // Not about the event.
	/*
	 * X is first.
	 */
	event X
	event Y, // Y is second.
		Z    // Z is third.
	state A { on X, Y, Z -> stay } // A is the state.
}`

func TestCommentBeforeCodeIsNotPartOfTheNextDoc(t *testing.T) {
	m := dsl.Compile([]byte("/* M */ machine M {\n// A\nevent A; initial S; state S { on A -> stay } }"), dsl.Options{}).Machine
	assert.Equal(t, []string{"M", "A"}, []string{m.Doc, m.Events[0].Doc})
}

func TestCommentsBecomeDocs(t *testing.T) {
	m := compile(t, commented).Machine
	assert.Equal(t, []string{"M is the machine.\n  Indented.", "X is first.", "Y is second.", "Z is third.", "A is the state.", ""},
		[]string{m.Doc, m.Events[0].Doc, m.Events[1].Doc, m.Events[2].Doc, m.Leaves[0].Doc, m.Leaves[0].Rules[0].Doc})
}

func TestTreeKeepsCommentsAndPositions(t *testing.T) {
	file := compile(t, commented).Syntax
	require.Len(t, file.Comments, 8)
	for _, c := range file.Comments {
		assert.Equal(t, c.Text, file.Source[c.Span.Start.Offset:c.Span.End.Offset])
	}
	state, ok := file.Machine.Body()[3].(*syntax.State)
	require.True(t, ok)
	arc := state.Body()[0].Info().Span
	assert.Equal(t, "on X, Y, Z -> stay", file.Source[arc.Start.Offset:arc.End.Offset])
	assert.Equal(t, []int{13, 12, 31}, []int{arc.Start.Line, arc.Start.Column, state.Block.Close.Start.Column})
}

func TestOneMistakeGivesOneMessage(t *testing.T) {
	content, err := os.ReadFile("../tests/steps/steps.fsm")
	require.NoError(t, err)
	text := string(content)
	for _, slip := range [][2]string{
		{"machine Steps", "machin Steps"}, {"initial Idle", "intial Idle"}, {"event Choose,", "evnt Choose,"},
		{"Next, Tick", "Next Tick"}, {"tries int)", "tries int"}, {"state Active", "stat Active"}, {"state Active {", "state Active"},
		{"-> reject\n\t\t}", "-> reject"}, {"on Finish -> Done", "on Finish -> Done }"}, {"final state", "finl state"},
		{"on Next -> Working", "on Nxt -> Working"}, {"reject Tick,", "reject Tik,"}, {`"idle"`, `"idle`}, {"Noise, Wrong", "Nois, Wrong"},
		{"state Working", "state Workin"}, {"on Deadline -> Idle", "on Deadlin -> Idle"}, {"job string, tries", "job strin g, tries"},
		{"job string", "string job"}, {"final state Done {", "final state Done otherwise reject }\nstate Spare { otherwise reject"},
		{"on Wrong -> Idle", "group G = {Wrong, Noise}"},
	} {
		require.Contains(t, text, slip[0])
		r := dsl.Compile([]byte(strings.Replace(text, slip[0], slip[1], 1)), dsl.Options{})
		assert.Len(t, r.Findings, 1, "%s\n%s", slip[1], r.Findings.Text("", r.Syntax.Source))
	}
}

// client returns the machine at the top of the page on statecharts.
func client(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../docs/statecharts.md")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(page), "```fsm\n")
	text, _, _ := strings.Cut(rest, "```")
	return text
}

func TestACorrectStatechartPassesStrictChecking(t *testing.T) {
	text := strings.Replace(client(t), "otherwise ignore", "ignore Open, Close, Submit, Login, Logout, Suspend, Resume, Dialed, GiveUp", 1)
	r := dsl.Compile([]byte(text), dsl.Options{Strict: true})
	assert.Empty(t, string(r.Findings.Text("", r.Syntax.Source)))
}

func TestOneMistakeInAStatechartGivesOneMessage(t *testing.T) {
	text := client(t)
	for _, slip := range [][2]string{
		{"internal event", "intern event"}, {"err error", "err eror"}, {"conn net.Conn", "conn nt.Conn"}, {"why string", "wy string"},
		{"(from, event, to)", "(form, event, to)"}, {"before each", "befor each"}, {"on Close ->", "on Clos ->"},
		{"if HasAddress", "when HasAddress"}, {"fire Dialed", "fire Dialled"}, {"on Dialed do", "on Dialled do"}, {"ok -> Up", "ok -> Upp"},
		{"parallel state Up", "paralel state Up"}, {"parallel state Up", "parallel Up"}, {"initial Anonymous", ""},
		{"on Login -> Known", "on Logn -> Known"}, {"on Login -> Known", "on Login => Known"}, {"in Known", "in Knwn"},
		{"state Traffic", "stat Traffic"}, {"always if Flushed -> Idle", "always -> stay"}, {"always if", "always when"},
		{"Greet(from)", "Greet(token)"}, {"on GiveUp ->", "on GivUp ->"}, {"on GiveUp -> Down", "on GiveUp Down"},
		{"deep history Up", "deep histroy Up"}, {"deep history Up", "deep history Upp"}, {"deep history Up", "history Idle"},
		{"deep history Up", "Known + Anonymous"}, {"14d", "2w"},
	} {
		require.Contains(t, text, slip[0])
		r := dsl.Compile([]byte(strings.Replace(text, slip[0], slip[1], 1)), dsl.Options{})
		assert.Len(t, r.Findings, 1, "%s\n%s", slip[1], r.Findings.Text("", r.Syntax.Source))
	}
}

func TestAMissingArgumentIsReportedOnce(t *testing.T) {
	for name, states := range map[string]string{
		"by two hooks":     "state A { on E, F -> B }; state B { enter H(n); enter I(n); ignore E, F }",
		"misspelt twice":   "state A { on E, F -> B }; state B { enter H(nn); enter I(nn); ignore E, F }",
		"rule is misspelt": "on F -> B; state A { on E -> B; ignore Ff }; state B { enter H(n); ignore E, F }",
	} {
		r := dsl.Compile([]byte("machine M { initial A; event E(n int), F; "+states+" }"), dsl.Options{})
		assert.Len(t, r.Findings, 1, "%s\n%s", name, r.Findings.Text("", r.Syntax.Source))
	}
}

func TestAHookThatNeverRunsTakesItsTypesFromItsOtherUses(t *testing.T) {
	m := compile(t, `machine M {
		initial A
		event E(n int), F(n string)
		state A { on E -> stay; on F -> C }
		state B { enter H(n); on E, F -> A }
		state C { enter H(n); ignore E, F }
	}`).Machine
	assert.Equal(t, "string", m.Hooks[0].Params[0].Type.String())
}
