package diagram

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// block is a piece of a file that may hold diagrams.
type block struct {
	lines []line
	// heading is the nearest one above the block.
	heading    string
	isPlantUML bool
	// include is set if the block only names another file.
	include line
}

// readBlocks returns a machine for each state diagram. If there is none, the error has the message ifNone.
func readBlocks(source *chart.Source, blocks []block, ifNone string) (machines []*chart.Machine, err error) {
	var headings []string
	for _, b := range blocks {
		// A directive's options come first, and each starts with a colon.
		for len(b.lines) > 0 && strings.HasPrefix(b.lines[0].text, ":") {
			b.lines = b.lines[1:]
		}
		read, diagrams := readMermaid, [][]line{b.lines}
		if b.isPlantUML || slices.ContainsFunc(b.lines, startsPlantUML) {
			read, diagrams = readPlantUML, splitPlantUML(b.lines)
		}
		for _, lines := range diagrams {
			if len(lines) == 0 {
				continue
			}
			m, err := read(lines)
			if err != nil {
				return nil, err
			}
			if m != nil && m.Root.IsLeaf() {
				ifNone = "the state diagram has no states"
			} else if m != nil {
				machines = append(machines, m)
				headings = append(headings, b.heading)
			}
		}
	}
	if machines == nil {
		return nil, chart.Errorf(diag.NoMachine, source.At(0), "%s", ifNone)
	}
	for _, b := range blocks {
		if b.include.text != "" {
			machines[0].Root.Warn(diag.NotImported, b.include.at, "%s is not opened; import that file too if it holds a state diagram", chart.Quote(b.include.text))
		}
	}
	// A diagram without a title is named after its file, unless that name would not tell it apart.
	stem := source.Stem()
	prefersHeading := len(machines) > 1 || strings.EqualFold(stem, "readme") || strings.EqualFold(stem, "index")
	for i, m := range machines {
		if m.Root.Label == "" && prefersHeading {
			m.Root.Label = subjectOf(headings[i])
		}
		m.Root.Label = cmp.Or(m.Root.Label, stem)
	}
	return machines, nil
}

// fillerWords say only that something is a state diagram.
var fillerWords = []string{"a", "an", "the", "of", "for", "state", "states", "machine", "diagram", "chart", "statechart", "fsm", "transition", "transitions"}

// linkTarget matches the parts of a heading that Markdown does not show.
var linkTarget = pattern(`\]\([^)]*\)|\{#[^}]*\}|<[^>]*>`)

// longestSubject is in words.
const longestSubject = 4

// subjectOf returns the words of a title that can name a machine: "2. The order's state diagram" gives "order".
func subjectOf(title string) string {
	title = linkTarget().ReplaceAllString(title, "")
	words := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(title, "'s ", " ")), func(word string) bool {
		return !strings.ContainsFunc(word, unicode.IsLetter) || slices.Contains(fillerWords, strings.ToLower(strings.TrimFunc(word, unicode.IsPunct)))
	})
	return strings.Join(words[:min(len(words), longestSubject)], " ")
}
