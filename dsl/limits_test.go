package dsl_test

import (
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
		"128 bytes":       {128, func(n int) string { return grid(1, 1, "event "+strings.Repeat("F", n)+"\n") }},
		"is 64":           {64, func(n int) string { return grid(1, 1, "event F("+repeat(n, "p# int,")+")\n") }},
		"1,024 bytes":     {1024, func(n int) string { return grid(1, 1, "event F(p "+strings.Repeat("*", n-1)+"T)\n") }},
		"64 in a state":   {64, func(n int) string { return grid(1, 1, repeat(n, "after 1s fire E0\n")) }},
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
