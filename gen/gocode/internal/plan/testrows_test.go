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

func rowsOf(t *testing.T, text string) []Case {
	t.Helper()
	result := dsl.Compile([]byte(text), dsl.Options{})
	require.NotNil(t, result.Machine, result.Findings)
	pkg := &goname.Package{Name: "m"}
	return NewCases(result.Machine, pkg, pkg, "Handler").Rows
}

// Each region rejects the events of all the others, except in its last state.
func TestTwelveRegionsGetARowForEachArcAndNoSkip(t *testing.T) {
	const regions, states = 12, 8
	var text strings.Builder
	var events []string
	for r := range regions {
		events = append(events, fmt.Sprint("E", r))
	}
	all := strings.Join(events, ", ")
	fmt.Fprintf(&text, "parallel machine M { event %s\n", all)
	for r := range regions {
		fmt.Fprintf(&text, "state R%d { initial R%[1]dS0; ignore %s\n", r, all)
		others := strings.Join(append(events[:r:r], events[r+1:]...), ", ")
		for s := range states - 1 {
			fmt.Fprintf(&text, "state R%dS%d { on E%[1]d -> R%[1]dS%[3]d; reject %s }\n", r, s, s+1, others)
		}
		fmt.Fprintf(&text, "state R%dS%d { on E%[1]d -> R%[1]dS0 } }\n", r, states-1)
	}
	rows := rowsOf(t, text.String()+"}")
	assert.Len(t, rows, regions*states)
	for _, row := range rows {
		assert.Empty(t, row.Skip, row.Key)
	}
}

func TestRowHasNoWantIfItsOwnStepRecordsTheHistory(t *testing.T) {
	rows := rowsOf(t, `machine M { initial Out; event Next, Again
		state Out { on Next, Again -> history P }
		state P { initial A; on Again -> reenter history P
			state A { on Next -> B }
			state B { on Next -> Out } } }`)
	wants := map[string]string{}
	for _, row := range rows {
		wants[row.From+" "+row.Event] = row.Want
	}
	assert.Equal(t, map[string]string{
		"StateOut EventNext()": "StateA", "StateOut EventAgain()": "StateA",
		"StateA EventNext()": "StateB", "StateA EventAgain()": "",
		"StateB EventNext()": "StateOut", "StateB EventAgain()": "",
	}, wants)
}
