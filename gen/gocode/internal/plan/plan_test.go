package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
)

func planOf(t *testing.T, text string) *Machine {
	t.Helper()
	result := dsl.Compile([]byte(text), dsl.Options{})
	require.NotNil(t, result.Machine, result.Findings)
	return NewMachine(result.Machine, &goname.Package{Name: "m"}, "m.fsm")
}

func TestMachineUsesOnlyTheFeaturesThatItReaches(t *testing.T) {
	for stateA, want := range map[string]Features{
		"on Go -> B":                           {Shortcut: true},
		"on Go do H -> B":                      {Calls: true, ArcHooks: true},
		"on Go do H { x -> A; y -> B }":        {Calls: true, ArcHooks: true, Outcomes: true},
		"exit X; on Go -> B":                   {Calls: true, ExitHooks: true},
		"exit X; on Go -> reenter":             {Calls: true, ExitHooks: true, Reentry: true, Parents: true},
		"after 1s fire Go; on Go -> B":         {Timeouts: true},
		"after D fire Go; on Go -> B":          {Timeouts: true, DurationHooks: true},
		"exit X; on Go -> stay":                {Shortcut: true},
		"enter N; after 1s fire Go; ignore Go": {Timeouts: true, EnterSequences: true, Ignores: true},
	} {
		p := planOf(t, "machine M { initial B; event Go; state A { "+stateA+" }; state B { on Go -> A } }")
		assert.Equal(t, want, p.Uses, stateA)
	}
}

func TestArcsThatRunTheSameHooksShareAnAction(t *testing.T) {
	p := planOf(t, `machine M { initial A; event Go, Stop
		state A { on Go do H -> B; on Stop do H -> C }
		state B { enter In; on Go -> C; on Stop do H -> A }
		state C { on Go do H -> B; reject Stop } }`)
	var names []string
	for _, action := range p.Table.Actions {
		names = append(names, action.Name)
	}
	assert.Equal(t, []string{"fsmDoHThenIn", "fsmDoH"}, names)
}

func TestArcsPastTheLimitOfInlinedActionsUseSequences(t *testing.T) {
	const states = maxInlinedActions + 10
	text := "machine M { initial S0; event Go\n"
	for i := range states {
		text += fmt.Sprintf("state S%d { exit X%[1]d; on Go -> S%d }\n", i, (i+1)%states)
	}
	p := planOf(t, text+"}")
	assert.Len(t, p.Table.Actions, maxInlinedActions)
	assert.Len(t, p.Exits.Cases, 10)
}

func TestTimeoutNamesAreUnique(t *testing.T) {
	names := uniqueNames{}
	var got []string
	for _, base := range []string{"A/E", "A/E#2", "A/E", "A/E", "A/E#2"} {
		got = append(got, names.claim(base))
	}
	assert.Equal(t, []string{"A/E", "A/E#2", "A/E#3", "A/E#4", "A/E#2#2"}, got)
}

// The machine's name goes in the middle of an unexported name. If there were both fsmTable and
// fsmNextTable, machines Order and OrderNext would both declare fsmOrderNextTable.
func TestNoUnexportedNameEndsWithAnother(t *testing.T) {
	for _, long := range internalNames {
		for _, short := range internalNames {
			if long == short {
				continue
			}
			assert.False(t, strings.HasSuffix(long, strings.TrimPrefix(short, internalPrefix)), "%s ends like %s", long, short)
		}
	}
}
