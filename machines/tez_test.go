package machines

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/gen/table"
)

var yarnOnly = []string{"TA_CONTAINER_TERMINATING", "TA_CONTAINER_TERMINATED_BY_SYSTEM", "TA_NODE_FAILED"}

type pair struct{ state, event string }

// tsv is a table in the form that Tez's and `fsmgen table` share.
type tsv struct {
	header map[string][]string
	// decisions reads "ignore", "reject", or the targets in alphabetical order.
	decisions map[pair]string
	hooks     map[pair]bool
}

func parseTSV(text string) tsv {
	t := tsv{map[string][]string{}, map[pair]string{}, map[pair]bool{}}
	for line := range strings.Lines(text) {
		switch fields := strings.Fields(line); {
		case fields[0] == "#":
			t.header[fields[1]] = fields[2:]
		case fields[2] == "ignore" || fields[2] == "reject":
			t.decisions[pair{fields[0], fields[1]}] = fields[2]
		case fields[2] != "kind":
			t.decisions[pair{fields[0], fields[1]}] = strings.Join(slices.Sorted(strings.SplitSeq(fields[3], ",")), ", ")
			t.hooks[pair{fields[0], fields[1]}] = fields[4] != "-"
		}
	}
	return t
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// difference is a row of the table in docs/tez.md.
type difference struct{ tez, ours string }

var documentedRow = regexp.MustCompile(`(?m)^\| (vertex|task|attempt|dag) \| (\w+) \| (\w+) \| (.+?) \| (.+?) \| .{10,} \|\r?$`)

func TestMachinesDifferFromTezOnlyAsDocumented(t *testing.T) {
	undecided := 0
	for _, name := range []string{"vertex", "task", "attempt", "dag"} {
		tez := parseTSV(read(t, "testdata/"+name+".tsv"))
		compiled := dsl.Compile([]byte(read(t, name+".fsm")), dsl.Options{Strict: true})
		require.Empty(t, compiled.Findings)
		ours := parseTSV(string(table.TSV(compiled.Machine)))
		undecided += len(tez.header["states:"])*len(tez.header["events:"]) - len(tez.decisions)

		assert.Equal(t, tez.header["initial:"], ours.header["initial:"])
		assert.ElementsMatch(t, tez.header["states:"], ours.header["states:"])
		kept := slices.DeleteFunc(tez.header["events:"], func(event string) bool { return slices.Contains(yarnOnly, event) })
		assert.ElementsMatch(t, kept, ours.header["events:"])

		differences := map[pair]difference{}
		for at, decision := range ours.decisions {
			assert.NotContains(t, decision, ", reject", "%v is padded with reject", at)
			switch theirs, registered := tez.decisions[at]; {
			case !registered && decision != "reject":
				differences[at] = difference{"none", decision}
			case registered && decision != theirs:
				differences[at] = difference{theirs, decision}
			}
			// The one hook of Tez's that does nothing is left out.
			if at != (pair{"SCHEDULED", "T_ATTEMPT_LAUNCHED"}) && tez.hooks[at] && decision != "ignore" {
				assert.True(t, ours.hooks[at], "%v has lost its hook", at)
			}
		}
		documented := map[pair]difference{}
		for _, row := range documentedRow.FindAllStringSubmatch(read(t, "../docs/tez.md"), -1) {
			if row[1] == name {
				require.NotContains(t, documented, pair{row[2], row[3]})
				documented[pair{row[2], row[3]}] = difference{strings.TrimSuffix(row[4], ", reached"), row[5]}
			}
		}
		assert.Equal(t, documented, differences, name)
	}
	assert.Equal(t, 158, undecided)
}

func TestEachDifferenceOfTheEngineGivesItsReason(t *testing.T) {
	_, section, _ := strings.Cut(read(t, "../docs/tez.md"), "## Where the engine differs from Tez")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := regexp.MustCompile(`(?m)^\|.*\|`).FindAllString(section, -1)
	require.Greater(t, len(rows), 2)
	for _, row := range rows[2:] {
		assert.Regexp(t, `^(\| [^|]+ ){3}\| [^|]{10,}\. \|$`, row)
	}
}
