package imported

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/importer"
	"github.com/fsmgen/fsmgen/tests/integration/imported/walk"
)

var programCount = flag.Int("programs", 16, "how many random programs to write for each Go library")

const (
	walksEach  = 20
	walkLength = 40
)

// source is a random Go file that builds a machine with a library.
type source struct {
	*rand.Rand
	code strings.Builder
	// spelling is how the file names its states and events.
	spelling spelling
	// states and events count them. They are numbered from 0.
	states, events int
	fallible       []string
}

type spelling int

const (
	literals spelling = iota
	stringConstants
	enumeration
)

func newSource(pkg, library string, seed int) *source {
	s := &source{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), spelling: spelling(seed % 3)}
	s.states, s.events = 3+s.IntN(5), 2+s.IntN(4)
	s.line("package %s\nimport (\"context\"; \"fmt\"; %q; \"walks/walk\")\nvar _, _ = context.Background, fmt.Sprint", pkg, library)
	for _, kind := range []string{"state", "event"} {
		switch s.spelling {
		case stringConstants:
			for i := range max(s.states, s.events) {
				s.line("const %s%d = \"%[3]s%[2]d\"", kind, i, kind[:2])
			}
		case enumeration:
			s.line("type %sID int\nconst (%[1]s0 %[1]sID = iota; %[1]s1; %[1]s2; %[1]s3; %[1]s4; %[1]s5; %[1]s6; %[1]s7)", kind)
			s.line("func (id %sID) String() string { return fmt.Sprintf(\"%s%%d\", int(id)) }", kind, kind[:2])
		case literals:
		}
	}
	return s
}

func (s *source) line(format string, args ...any) { fmt.Fprintf(&s.code, format+"\n", args...) }

func (s *source) oneIn(n int) bool { return s.IntN(n) == 0 }

// value returns the expression for a state or event.
func (s *source) value(kind string, i int) string {
	if s.spelling == literals {
		return fmt.Sprintf(`"%s%d"`, kind[:2], i)
	}
	return fmt.Sprint(kind, i)
}

// The hooks of an import must run as the callbacks did, unless it has one of these warnings.
const (
	skipsHooks    = "no longer left and entered"
	reordersHooks = "callback now runs"
)

func warns(imported, words string) bool {
	return strings.Contains(strings.Join(strings.Fields(strings.ReplaceAll(imported, "//", "")), " "), words)
}

// agree takes the same walks through the machines of a library and through their imports.
func agree(t *testing.T, write func(pkg string, seed int) *source) {
	p := newProgram(t)
	var walks []walk.Walk
	var texts []string
	for seed := range *programCount {
		old, imported := fmt.Sprint("old", seed), fmt.Sprint("imported", seed)
		s := write(old, seed)
		p.add(old, s.code.String())
		texts = append(texts, p.addImported(imported, importer.File{Path: "old.go", Content: []byte(s.code.String())}))
		if warns(texts[seed], skipsHooks) {
			s.fallible = nil
		}
		for i := range walksEach {
			w := walk.Walk{Machine: old, Fallible: s.fallible, Seed: i}
			for range walkLength {
				w.Events = append(w.Events, fmt.Sprint("ev", s.IntN(s.events)))
			}
			twin := w
			twin.Machine = imported
			walks = append(walks, w, twin)
		}
	}
	logs := p.run(walks)
	var moves, refusals, orders int
	for i := 0; i < len(logs); i += 2 {
		seed := i / 2 / walksEach
		isSkipping, isReordered := warns(texts[seed], skipsHooks), warns(texts[seed], reordersHooks)
		for j, want := range logs[i] {
			got := logs[i+1][j]
			where := func() string {
				return fmt.Sprintf("seed %d, events %v\n%s\n%s", seed, walks[i].Events[:j], write("old", seed).code.String(), texts[seed])
			}
			if want.State != got.State || want.IsRefused != got.IsRefused {
				require.Equal(t, want, got, where())
			}
			switch {
			case want.IsRefused:
				refusals++
			case isSkipping:
			case isReordered:
				if !assert.ObjectsAreEqual(sorted(want.Hooks), sorted(got.Hooks)) {
					require.Equal(t, want, got, where())
				}
			case !assert.ObjectsAreEqual(want.Hooks, got.Hooks):
				require.Equal(t, want, got, where())
			case len(want.Hooks) > 1:
				orders++
			}
			if j > 0 && want.State != logs[i][j-1].State {
				moves++
			}
		}
	}
	t.Logf("%d changes of state, %d refusals, %d steps with several hooks in the same order", moves, refusals, orders)
	assert.Positive(t, min(moves, refusals, orders))
}

func sorted(names []string) []string { return slices.Sorted(slices.Values(names)) }
