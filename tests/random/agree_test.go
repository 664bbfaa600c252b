package random

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/gen"
	"github.com/fsmgen/fsmgen/tests/random/world"
)

var (
	machineCount = flag.Int("machines", profiles, "how many random machines to compile and run")
	firstMachine = flag.Int("first-machine", 0, "the number of the first of those machines, which is also its seed")
)

const (
	// One build holds many machines, since a build for each would take minutes.
	machinesPerBuild = 100
	// maxSpareMachines is how many machines may be drawn in search of the cases that the others have not met.
	maxSpareMachines = 400
	movesPerWalk     = 80
	// Each machine takes this many walks from New, and one from Restore for each leaf.
	walksFromNew = 6
)

func TestGeneratedMachinesAgreeWithTheInterpreter(t *testing.T) {
	seen := coverage{}
	var trials []trial
	next := *firstMachine
	for ; next < *firstMachine+*machineCount; next++ {
		if tr, ok := newTrial(t, next); ok {
			seen.add(tr.seen)
			trials = append(trials, tr)
		}
	}
	// A shorter run is for looking into one machine.
	if *machineCount >= profiles {
		trials = append(trials, seekMissingCases(t, next, seen)...)
		assert.Empty(t, seen.missing(), "cases that no walk has met")
	}
	for batch := range slices.Chunk(trials, machinesPerBuild) {
		t.Run(fmt.Sprint("from machine ", batch[0].number), func(t *testing.T) { compare(t, batch) })
	}
	t.Logf("%d machines, %d moves, %d steps that took an arc", len(trials), seen["moves"], seen["steps that took an arc"])
}

// seekMissingCases returns those further machines that meet a case which no other has met.
// Interpreting a machine is far cheaper than compiling it, so many can be tried.
func seekMissingCases(t *testing.T, first int, seen coverage) (trials []trial) {
	for number := first; number < first+maxSpareMachines && seen.missing() != nil; number++ {
		if tr, ok := newTrial(t, number); ok && slices.ContainsFunc(seen.missing(), tr.seen.has) {
			seen.add(tr.seen)
			trials = append(trials, tr)
		}
	}
	return trials
}

// trial is one machine, with its walks and the logs that the interpreter has left on them.
type trial struct {
	number int
	spec   *spec
	job    gen.Job
	walks  []world.Walk
	want   [][]string
	seen   coverage
}

// newTrial draws the machine with a number, and interprets it. ok is false if two of its Go names clash.
func newTrial(t *testing.T, number int) (tr trial, ok bool) {
	tr = trial{number: number, spec: machinesOf(number % profiles).Example(number), seen: coverage{}}
	// Each profile is generated into its own package and into another by turns.
	tr.job, ok = genJob(t, tr.spec, (number+number/profiles)%2 == 0)
	if !ok {
		return tr, false
	}
	tr.seen.noteFeatures(tr.spec.features)
	for _, walk := range walksOf(number, tr.spec) {
		logs := interpret(tr.spec, walk, tr.seen)
		walk.Moves = len(logs) - 1
		tr.seen["moves"] += walk.Moves
		tr.walks = append(tr.walks, walk)
		tr.want = append(tr.want, logs)
	}
	return tr, true
}

// compare takes the walks of some trials with the generated code, and reports the first difference in each machine.
func compare(t *testing.T, trials []trial) {
	p := newProgram(t)
	var walks []world.Walk
	for _, tr := range trials {
		p.add(tr.number, tr.spec, tr.job)
		walks = append(walks, tr.walks...)
	}
	got := p.run(walks)
	require.Len(t, got, len(walks))
	for _, tr := range trials {
		if difference := tr.firstDifference(got); difference != "" {
			t.Errorf("%s\n\n%s", difference, tr.spec)
		}
		got = got[len(tr.walks):]
	}
}

func (tr trial) firstDifference(got [][]string) string {
	for i, want := range tr.want {
		for move := range want {
			if want[move] != got[i][move] {
				return fmt.Sprintf("move %d of %+v differs.\ninterpreter:\n%s\n\ngenerated code:\n%s\n\nearlier moves:\n%s",
					move, tr.walks[i], want[move], got[i][move], strings.Join(want[max(0, move-3):move], "\n\n"))
			}
		}
	}
	return ""
}

func walksOf(number int, s *spec) (walks []world.Walk) {
	starts := make([]string, walksFromNew)
	for _, leaf := range s.leaves() {
		starts = append(starts, s.nameOf(s.configurationAt(leaf)))
	}
	for i, from := range starts {
		walks = append(walks, world.Walk{
			Machine: number, Kinds: len(s.events), Seed: uint64(number*1000 + i), From: from, Observed: i%2 == 0, Moves: movesPerWalk,
		})
	}
	return walks
}

// interpret returns the logs of a walk, up to any move whose steps do not end.
func interpret(s *spec, walk world.Walk, seen coverage) []string {
	w := world.New(walk)
	logs := w.Run(&interpreter{spec: s, w: w, seen: seen})
	if end := slices.IndexFunc(logs, func(log string) bool { return strings.Contains(log, endless) }); end >= 0 {
		return logs[:end]
	}
	return logs
}
