package dsl_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
)

// repeat joins n copies of text, each with its number in place of #.
func repeat(n int, text string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(i)))
	}
	return out.String()
}

func grid(states, events int, more string) string {
	return "machine M {\ninitial S0\n" + repeat(events, "event E#\n") + repeat(states, "state S# { otherwise ignore }\n") + more + "}"
}

// bigGroup declares the group G and its events.
func bigGroup(events int) string {
	return repeat(events, "event F#\n") + "group G = " + strings.TrimSuffix(repeat(events, "F#,"), ",") + "\n"
}

func TestEachLimitJustUnderAndJustOver(t *testing.T) {
	for message, c := range map[string]struct {
		most    int
		machine func(n int) string
	}{
		"16 MiB":          {16 << 20, func(n int) string { return grid(1, 1, "") + strings.Repeat("\n", n-len(grid(1, 1, ""))) }},
		"4,096 states":    {4096, func(n int) string { return grid(n, 1, "") }},
		"4,096 events":    {4096, func(n int) string { return grid(1, 1, "event F"+repeat(n-2, `, F# as "f#" was "g#", "h#"`)+"\n") }},
		"4,096 groups":    {4096, func(n int) string { return grid(1, 1, repeat(n, "group G# = E0\n")) }},
		"1,000,000 pairs": {1000, func(n int) string { return grid(n, 1000, "") }},
		"1,000,000 arcs":  {1000, func(n int) string { return grid(1000, 1, "on E0 do H {\n"+repeat(n, "o# -> stay\n")+"}\n") }},
		"in all rules": {2000, func(n int) string {
			rules := repeat(n/4, "state P# { initial Q#; ignore G; state Q# { initial R#; ignore G; state R# { initial S#; ignore G; state S# { ignore G } } } }\n")
			return "machine M { initial P0\n" + bigGroup(1000) + rules + repeat(n%4, "ignore G\n") + "}"
		}},
		"in all groups": {2499, func(n int) string { return grid(1, 1, bigGroup(4000)+repeat(n, "group H# = G\n")) }},
		"128 bytes":     {128, func(n int) string { return grid(1, 1, "event "+strings.Repeat("F", n)+"\n") }},
		"is 64":         {64, func(n int) string { return grid(1, 1, "event F("+repeat(n, "p# int,")+")\n") }},
		"1,024 bytes":   {1024, func(n int) string { return grid(1, 1, "event F(p "+strings.Repeat("*", n-1)+"T)\n") }},
		"64 in a state": {64, func(n int) string { return grid(1, 1, repeat(n, "after 1s fire E0\n")) }},
		"32 deep": {32, func(n int) string {
			return "machine M { event E\n" + repeat(n, "initial S#; state S# {\n") + "on E do H { x -> stay }" + strings.Repeat("}", n+1)
		}},
	} {
		t.Run(message, func(t *testing.T) {
			compile(t, c.machine(c.most))
			found := dsl.Compile([]byte(c.machine(c.most+1)), dsl.Options{}).Findings
			require.Len(t, found, 1)
			assert.Equal(t, diag.Limit, found[0].Code)
			assert.Contains(t, found[0].Message, message)
		})
	}
}

func TestFloodsOfMistakesAreCutShort(t *testing.T) {
	for _, text := range []string{strings.Repeat("{", 1<<20), strings.Repeat("?\n", 1<<18) + "}", strings.Repeat("\"\n", 1<<18)} {
		found := dsl.Compile([]byte("machine M {\n"+text), dsl.Options{}).Findings
		assert.LessOrEqual(t, len(found), 1001)
		assert.Equal(t, diag.Limit, found[len(found)-1].Code)
	}
}

func TestRepeatedGroupsEndInALimit(t *testing.T) {
	const often = 20_000
	for name, text := range map[string]string{
		"ignore":           repeat(often, "ignore G\n"),
		"in one list":      "reject G" + repeat(often, ", G") + "\n",
		"on":               repeat(often, "on G do H\n"),
		"misspelt":         "group Large = G\n" + repeat(often, "ignore Larg\n"),
		"across states":    repeat(200, "state T# {\n"+repeat(100, "ignore G\n")+"}\n"),
		"groups in groups": repeat(200, "group A# = G\n") + repeat(200, "group B# = G"+repeat(200, ", A#")+"\n"),
		"one event":        repeat(often, "ignore F0\n"),
		"one member":       "group A = G" + repeat(often, ", G") + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			found := dsl.Compile([]byte(grid(1, 1, bigGroup(4000)+text)), dsl.Options{}).Findings
			assert.LessOrEqual(t, len(found), 10_001)
			assert.True(t, slices.ContainsFunc(found, func(d *diag.Diagnostic) bool { return d.Code == diag.Limit }))
		})
	}
}

func TestEachGroupInACycleIsReportedOnceAndBriefly(t *testing.T) {
	const groups = 300
	var text strings.Builder
	for i := range groups {
		text.WriteString("group G" + strconv.Itoa(i) + " = E0" + repeat(groups, ", G#") + "\n")
	}
	found := dsl.Compile([]byte(grid(1, 1, text.String())), dsl.Options{}).Findings
	require.Len(t, found, groups)
	for _, d := range found {
		assert.Less(t, len(d.Message), 200)
	}
}

func TestALongNameDoesNotHideOtherErrors(t *testing.T) {
	long := strings.Repeat("F", 1000)
	text := "machine M { initial S; event A, B, " + long + "; state S { ignore A; reject A, " + long + " } }"
	var codes []diag.Code
	for _, d := range dsl.Compile([]byte(text), dsl.Options{}).Findings {
		codes = append(codes, d.Code)
	}
	assert.ElementsMatch(t, []diag.Code{diag.Limit, diag.DuplicatePair, diag.MissingPair}, codes)
}

func TestAHugeNameIsNotRepeatedForEachState(t *testing.T) {
	text := grid(1, 1, "event "+strings.Repeat("F", 100_000)+"\n"+repeat(100, "state T# { ignore E0 }\n"))
	found := dsl.Compile([]byte(text), dsl.Options{}).Findings
	require.Len(t, found, 1)
	assert.Contains(t, found[0].Message, "the rules are not checked")
}
