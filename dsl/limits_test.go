package dsl_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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
		"256 regions":   {256, func(n int) string { return "parallel machine M {\n" + repeat(n, "state R#\n") + "}" }},
		// The parallel state itself takes one bit.
		"64 bits": {63, func(n int) string {
			return "parallel machine M {\n" + repeat(n, "state R# { initial A#; state A#; state B# }\n") + "}"
		}},
		"too many conditions":      {64, func(n int) string { return grid(1, 1, "on E0 if G"+repeat(n-1, ", G#")+" do H\n") }},
		"guarded rules for E0":     {256, func(n int) string { return grid(1, 1, repeat(n, "on E0 if G# do H\n")) }},
		"guarded always rules":     {256, func(n int) string { return grid(1, 1, repeat(n, "always if G# -> stay\n")) }},
		"for each state and event": {1000, func(n int) string { return grid(n, 1, bigGroup(500)+"ignore G if A\nignore G if B\n") }},
		"reason is too long":       {1024, func(n int) string { return grid(1, 1, `reject E0 "`+strings.Repeat("x", n)+"\"\n") }},
		"nesting 32 deep": {32, func(n int) string {
			return "parallel machine M {\n" + repeat(n-1, "state L#; parallel state P# {\n") + "state A; state B" + strings.Repeat("}", n)
		}},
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

// ring writes n leaves called prefix0 and so on. In body, # is a leaf's number and @ is the next leaf.
func ring(n int, prefix, body string) string {
	var out strings.Builder
	for i := range n {
		fill := strings.NewReplacer("#", strconv.Itoa(i), "@", prefix+strconv.Itoa((i+1)%n))
		out.WriteString("state " + prefix + strconv.Itoa(i) + " { " + fill.Replace(body) + " }\n")
	}
	return out.String()
}

func region(name string, leaves int, body string) string {
	return "state " + name + " {\ninitial " + name + "x0\n" + ring(leaves, name+"x", body) + "}\n"
}

// largeCharts are statecharts whose text and table grow in step with n. At 4,000 they are near the limits.
var largeCharts = map[string]func(n int) string{
	"guarded pairs": func(n int) string {
		return "machine M { initial Rx0\n" + bigGroup(60) + region("R", n, "on G if A -> @; on G if B, not A -> stay; defer G if in @; defer G if C; ignore G") + "}"
	},
	"rules that never apply": func(n int) string {
		shared := repeat(15, "C#, ")
		rules := repeat(100, "on E if "+shared+"G# do H\n") + repeat(100, "on E if "+shared+"G#, X do H\n")
		return "machine M { initial Rx0; event E; ignore E\n" + rules + region("R", n, "on E if Y -> @") + "}"
	},
	"always rules": func(n int) string {
		return "machine M { initial Rx0\n" + region("R", n, "always if G -> Out; always -> @") + "state Out }"
	},
	"an always cycle": func(n int) string { return "machine M { initial Rx0\n" + region("R", n, "always -> @") + "}" },
	"histories": func(n int) string {
		rules := "enter H(n); exit H(n); on E -> @; on F -> deep history R else @; on G -> history R else @"
		return "machine M { initial S; event E(n int), F(n int), G(n int); state S { on E, F, G -> R }\n" + region("R", n, rules) + "}"
	},
	"hooks with arguments": func(n int) string {
		rules := repeat(10, "enter A#(n, from); exit B#(n, to); before each C#(event, n); ") + "on G -> @"
		events := strings.ReplaceAll(bigGroup(200), "\nevent", "(n int)\nevent")
		return "machine M { initial S\n" + strings.Replace(events, "\ngroup", "(n int)\ngroup", 1) + "state S { on G -> R }\n" + region("R", n, rules) + "}"
	},
	"256 regions": func(n int) string {
		return "machine M { initial S; event E(n int), T; reject T; state S { on E -> P }\nparallel state P {\n" +
			repeat(255, "state L# { exit X(n) }\n") + region("R", n*9/10, "enter H(n); after 1s fire T; ignore T; on E if G -> @ + L0; on E -> S") + "}}"
	},
	"rival regions": func(n int) string {
		return "machine M { initial P; event E; state Out { on E -> P }\nparallel state P {\n" +
			region("A", n/2, "on E if G -> Out; on E if H -> stay; ignore E; always if G -> @") +
			region("B", n/2, "on E if not G -> @; ignore E") + "}}"
	},
	"nested parallel states": func(n int) string {
		return "machine M { initial P0; event E(n int), F(n int); final state Out { ignore E, F }\n" +
			repeat(30, "parallel state P# { exit X(n); state L# { exit X(n) }\n") + region("R", n*9/10, "exit X(n); on E -> @; on F -> Out") + strings.Repeat("}", 31)
	},
	"time-outs and jobs in regions": func(n int) string {
		rules := repeat(8, "after 1#1s fire T; run W# fire J; ") + "on T -> @; on J -> stay; defer D"
		return "parallel machine M { event T, D, J(err error); reject T, J\n" + region("A", n/2, rules) + region("B", n/2, rules) + "}"
	},
	"undecided pairs in regions": func(n int) string {
		rules := repeat(8, "after 1#1s fire T; ") + "on T -> @"
		return "parallel machine M { event T, D\n" + strings.Replace(region("A", n/2, rules), "\n", "\nignore D if G\n", 1) + region("B", n/2, rules) + "}"
	},
}

func TestLargeChartsAreWithinTheLimits(t *testing.T) {
	for name, chart := range largeCharts {
		t.Run(name, func(t *testing.T) {
			for _, d := range dsl.Compile([]byte(chart(4000)), dsl.Options{}).Findings {
				require.NotContains(t, []diag.Code{diag.Limit, diag.Syntax, diag.UnknownName, diag.HookArgument}, d.Code, d.Message)
			}
		})
	}
}

// BenchmarkLargeCharts reports the time for each chart, divided by the time for a tenth of it.
func BenchmarkLargeCharts(b *testing.B) {
	timeOf := func(text string) time.Duration {
		start := time.Now()
		dsl.Compile([]byte(text), dsl.Options{})
		return time.Since(start)
	}
	for name, chart := range largeCharts {
		b.Run(name, func(b *testing.B) {
			var small, large time.Duration
			for b.Loop() {
				small += timeOf(chart(400))
				large += timeOf(chart(4000))
			}
			b.ReportMetric(float64(large)/float64(small), "growth")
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
