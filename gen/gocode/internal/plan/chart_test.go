package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// chartOf plans a machine that starts in A. An extra state with an always rule makes it a statechart that has no shortcut.
func chartOf(t *testing.T, body string) *Chart {
	t.Helper()
	p := planOf(t, "machine M { initial A\n"+body+"\nfinal state Extra { always -> A; otherwise reject } }")
	require.NotNil(t, p.Chart)
	return p.Chart
}

// casesOf returns the cases that Fire's switch has for an event, apart from those that simply reject it.
func casesOf(c *Chart, event string) []*QuickCase {
	var cases []*QuickCase
	for _, e := range c.Quick.Events {
		if e.Kind == "Kind"+event {
			for _, s := range e.Switches {
				cases = append(cases, s.Cases...)
			}
		}
	}
	return slices.DeleteFunc(cases, func(quick *QuickCase) bool { return simplyRejects(quick.Rules) })
}

// quickStates returns the states in which Fire's switch has a case for an event.
func quickStates(c *Chart, event string) []string {
	var states []string
	for _, quick := range casesOf(c, event) {
		states = append(states, quick.Values...)
	}
	return states
}

// repeat joins count lines. Each is the format with its own number as argument 1, and the next as argument 2.
func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i, (i+1)%count)
	}
	return text.String()
}

func TestEqualRulesAreListedOnce(t *testing.T) {
	count := func(states int) int {
		return len(chartOf(t, "event Go, Stop; on Go, Stop if G -> A; reject Go, Stop; state A\n"+repeat(states, "state S%[1]d")).Rules.List)
	}
	assert.Equal(t, count(1), count(50))
}

func TestStatesWhoseCodeIsTheSameShareACase(t *testing.T) {
	cases := casesOf(chartOf(t, "event Go; on Go do H -> Z; state A; state B; state C { exit X }; state Z { reject Go }"), "Go")
	require.Len(t, cases, 2)
	assert.Equal(t, []string{"StateA", "StateB"}, cases[0].Values)
	assert.Equal(t, []string{"StateC"}, cases[1].Values)
}

func TestStatesWhoseCodeDiffersShareNoCase(t *testing.T) {
	for difference, body := range map[string]string{
		"an argument": "state A { on Go do H(x) -> Z }; state B { on Go do H(y) -> Z }",
		"a guard":     "state A { on Go if G -> Z }; state B { on Go if not G -> Z }",
		"a target":    "state A { on Go -> Y }; state B { on Go -> Z }",
		"an exit":     "state A { exit X; on Go -> Z }; state B { exit W; on Go -> Z }",
		"a history":   "state A { on Go -> P }; state B { on Go -> history P }",
	} {
		c := chartOf(t, "event Go(x, y int); reject Go; state P { initial Y; state Y; state Z }; "+body)
		assert.Len(t, casesOf(c, "Go"), 2, difference)
	}
}

func TestArcThatStopsOrStartsATimeoutOrJobIsLeftToTheGeneralWay(t *testing.T) {
	for _, running := range []string{"after 1s fire Done", "run Work fire Failed"} {
		c := chartOf(t, `event Go, Done, Failed(err error); ignore Done, Failed
			state A { on Go -> P }
			state P { initial Inside; `+running+`
				state Inside { on Go -> Leaving }
				state Leaving { on Go -> A }
				state Ending { on Go -> F }
				final state F { on Go -> Inside; otherwise ignore } }`)
		assert.Equal(t, []string{"StateInside"}, quickStates(c, "Go"), running)
	}
}

func TestArcWithTooManyCallsIsLeftToTheGeneralWay(t *testing.T) {
	withExitHooks := func(count int) []*QuickCase {
		return casesOf(chartOf(t, "event Go; state A { on Go -> B\n"+repeat(count, "exit X%[1]d")+"}; state B { enter In; reject Go }"), "Go")
	}
	largest := withExitHooks(maxCrossingSize - 1)
	require.Len(t, largest, 1)
	assert.Len(t, largest[0].Rules[0].Arc.Exits, maxCrossingSize-1)
	assert.Empty(t, withExitHooks(maxCrossingSize))
}

func TestPairsPastTheSizeOfTheSwitchAreLeftToTheGeneralWay(t *testing.T) {
	// Each pair counts for its state, its arc and its hook.
	const fitting = maxQuickSize / 3
	c := chartOf(t, "event Go; state A { reject Go }\n"+repeat(fitting+50, "state S%d { exit X%[1]d; on Go -> S%d }"))
	assert.InDelta(t, fitting, len(quickStates(c, "Go")), 1)
	assert.Len(t, c.Exit, fitting+50)
}

func TestHooksOfOtherRegionsAreCalledOnlyIfTheirStatesAreActive(t *testing.T) {
	cases := casesOf(chartOf(t, `event Go; state A { reject Go }
		parallel state P { state L { exit Sure; on Go -> A }; state R { initial R1; state R1 { exit Maybe }; state R2 } }`), "Go")
	require.Len(t, cases, 1)
	conditional := map[string]bool{}
	for _, call := range cases[0].Rules[0].Arc.Exits {
		conditional[call.Method] = call.When != ""
	}
	assert.Equal(t, map[string]bool{"Sure": false, "Maybe": true}, conditional)
}

func TestJointStepIsPlannedOnlyWhereItIsSimple(t *testing.T) {
	for rules, want := range map[string]bool{
		"on Go do H -> R2":                   true,
		"ignore Go":                          true,
		"on Go if G -> R2; ignore Go":        true,
		"on Go if G -> R2; otherwise ignore": false,
		"on Go do H { x -> R2; y -> R1 }":    false,
		"reject Go":                          true,
		"defer Go":                           false,
		"on Go -> A":                         false,
		"on Go -> R2; after 1s fire Go":      false,
		"on Go -> R2; before each Inspect":   false,
	} {
		c := chartOf(t, `event Go; state A { on Go -> P }
			parallel state P {
				state L { initial L1; state L1 { on Go -> L2 }; state L2 { on Go -> L1 } }
				state R { initial R1; state R1 { `+rules+` }; state R2 { ignore Go } } }`)
		assert.Equal(t, want, slices.ContainsFunc(casesOf(c, "Go"), func(quick *QuickCase) bool { return quick.Joint != nil }), rules)
	}
}

func TestShortcutIsPlannedOnlyWhereMostPairsJustSetTheState(t *testing.T) {
	for rule, want := range map[string]bool{"on Go, Stop -> A": true, "on Go, Stop do H -> A": false} {
		p := planOf(t, "machine M { initial A; event Go, Stop; "+rule+"; state A { defer Stop }; state B; state C; state D }")
		assert.Equal(t, want, p.Chart.Quick.Shortcut, rule)
	}
}
