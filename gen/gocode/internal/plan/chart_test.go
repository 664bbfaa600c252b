package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// chartOf plans a machine that starts in A. An extra state with a guard makes it a statechart.
func chartOf(t *testing.T, body string) *Chart {
	t.Helper()
	p := planOf(t, "machine M { initial A\n"+body+"\nstate Extra { always if G -> A; otherwise ignore } }")
	require.NotNil(t, p.Chart)
	return p.Chart
}

// firstRule returns the first rule that a state tries for an event.
func (c *Chart) firstRule(t *testing.T, state, event string) Rule {
	t.Helper()
	for _, row := range c.Rules.Rows {
		for _, cell := range row.Cells {
			if row.Name == state && cell.Kind == "Kind"+event {
				return c.Rules.List[cell.Rule-1]
			}
		}
	}
	require.FailNow(t, "no such rule", "%s, %s", state, event)
	return Rule{}
}

// repeat joins count lines, each of which is the format with its number as argument 1, and the next as argument 2.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i, (i+1)%count)
	}
	return text.String()
}

func TestChartArcsThatMakeTheSameCallsShareAnAction(t *testing.T) {
	c := chartOf(t, `event Go, Stop
		state A { on Go do H -> B; on Stop do H -> C }
		state B { enter In; on Go -> C; on Stop do H -> A }
		state C { on Go do H -> B; reject Stop }`)
	assert.Len(t, c.Actions, 2)
	assert.Equal(t, "fsmDoHThenIn", c.firstRule(t, "A", "Go").Action)
	assert.Equal(t, "fsmDoHThenIn", c.firstRule(t, "C", "Go").Action)
	assert.Equal(t, "fsmDoH", c.firstRule(t, "A", "Stop").Action)
	assert.Equal(t, "fsmDoH", c.firstRule(t, "B", "Stop").Action)
	assert.Equal(t, "fsmMove", c.firstRule(t, "B", "Go").Action)
}

func TestChartArcsWhoseCallsDifferShareNoAction(t *testing.T) {
	for difference, body := range map[string]string{
		"the field of an argument": "state A { on Go do H(x) }; state B { on Stop do H(x) }",
		"when the hook is called":  "state A { exit H; on Go -> C }; state B { on Stop -> D }; state C; state D { enter H }",
		"a history":                "state A { on Go do H() -> P }; state B { on Stop do H() -> history P }; state P { initial C; state C; state D }",
	} {
		c := chartOf(t, "event Go(x int), Stop(y, x int); ignore Go, Stop; "+body)
		assert.NotEqual(t, c.firstRule(t, "A", "Go").Action, c.firstRule(t, "B", "Stop").Action, difference)
		assert.Len(t, c.Actions, 2, difference)
	}
}

func TestEqualRulesAreListedOnce(t *testing.T) {
	count := func(states int) int {
		return len(chartOf(t, "event Go, Stop; on Go, Stop if G -> A; ignore Go, Stop; state A\n"+repeat(states, "state S%[1]d")).Rules.List)
	}
	assert.Equal(t, count(1), count(50))
}

func TestArcThatStopsOrStartsATimeoutOrJobIsTakenInTheGeneralWay(t *testing.T) {
	for _, running := range []string{"after 1s fire Go", "run Work fire Done"} {
		c := chartOf(t, `event Go, Out, End, Done(err error); ignore Out, End, Done
			state A { on Go -> P }
			state P { initial B; `+running+`; on Out -> A; on End -> F
				state B { on Go -> C }; state C { on Go -> B }; final state F { on Go -> B; otherwise ignore } }`)
		for pair, want := range map[[2]string]string{
			{"A", "Go"}: "fsmCross", {"B", "Out"}: "fsmCross", {"B", "End"}: "fsmCross", {"F", "Go"}: "fsmCross", {"B", "Go"}: "fsmMove",
		} {
			assert.Equal(t, want, c.firstRule(t, pair[0], pair[1]).Action, "%s, %v", running, pair)
		}
	}
}

func TestArcWithTooManyCallsIsTakenInTheGeneralWay(t *testing.T) {
	withExitHooks := func(count int) *Chart {
		return chartOf(t, "event Go; state A { on Go -> B\n"+repeat(count, "exit X%[1]d")+"}; state B { enter In; ignore Go }")
	}
	largest := withExitHooks(maxActionSize - 1)
	require.Equal(t, largest.Actions[0].Name, largest.firstRule(t, "A", "Go").Action)
	assert.Len(t, largest.Actions[0].Exits, maxActionSize-1)

	rule := withExitHooks(maxActionSize).firstRule(t, "A", "Go")
	assert.Equal(t, "fsmCross", rule.Action)
	assert.Equal(t, Work{Leaving: true, Entering: true}, rule.Work)
}

func TestArcsPastTheLimitOfActionsAreTakenInTheGeneralWay(t *testing.T) {
	c := chartOf(t, "event Go; state A { on Go -> S0 }\n"+repeat(maxChartActions+1, "state S%d { exit X%[1]d; on Go -> S%d }")+
		"state Late { exit X0; on Go -> A }")
	assert.Len(t, c.Actions, maxChartActions)
	assert.Equal(t, "fsmCross", c.firstRule(t, fmt.Sprint("S", maxChartActions), "Go").Action)
	assert.Equal(t, "fsmDoX0", c.firstRule(t, "Late", "Go").Action, "an action that exists is still shared")
}

func TestHooksOfOtherRegionsAreCalledOnlyIfTheirStatesAreActive(t *testing.T) {
	c := chartOf(t, `event Go; state A { ignore Go }
		parallel state P { state L { exit Sure; on Go -> A }; state R { initial R1; state R1 { exit Maybe }; state R2 } }`)
	require.Len(t, c.Actions, 1)
	conditional := map[string]bool{}
	for _, call := range c.Actions[0].Exits {
		conditional[call.Method] = call.When != ""
	}
	assert.Equal(t, map[string]bool{"Sure": false, "Maybe": true}, conditional)
}
