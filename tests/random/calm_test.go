package random

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/random/world"
)

var calmWalksFile = flag.String("calm-walks", "", "a file to write random machines to, with walks of their generated code, for the page's tests")

// calmMachine is a .fsm file, and the moves of some walks through it.
type calmMachine struct {
	Source string
	// Outcomes lists each hook's outcomes in the order by which the world numbers them.
	Outcomes map[string][]string
	Walks    [][]json.RawMessage
}

// TestCalmWalks is run by the tests of the page, which are in another module.
func TestCalmWalks(t *testing.T) {
	if *calmWalksFile == "" {
		t.Skip("this needs -calm-walks")
	}
	const walksEach, movesEach = 4, 30
	p := newProgram(t)
	var walks []world.Walk
	byNumber := map[int]calmMachine{}
	for number := *firstMachine; number < *firstMachine+*machineCount; number++ {
		s := machinesOf(number % profiles).Example(number)
		job, ok := genJob(t, s, true)
		if !ok || s.features[withBulk] {
			continue
		}
		p.add(number, s, job)
		byNumber[number] = calmMachine{Source: s.String(), Outcomes: map[string][]string{}}
		for _, h := range s.hooks {
			byNumber[number].Outcomes[h.name] = h.outcomes
		}
		for i := range walksEach {
			walk := world.Walk{Machine: number, Kinds: len(s.events), Seed: uint64(number*1000 + i), Moves: movesEach, IsCalm: true}
			// The interpreter finds where the steps would not end, and the walk stops short of that.
			if walk.Moves = len(interpret(s, walk, coverage{})) - 1; walk.Moves >= 0 {
				walks = append(walks, walk)
			}
		}
	}
	var machines []calmMachine
	for i, logs := range p.run(walks) {
		if i == 0 || walks[i].Machine != walks[i-1].Machine {
			machines = append(machines, byNumber[walks[i].Machine])
		}
		var moves []json.RawMessage
		for _, log := range logs {
			moves = append(moves, json.RawMessage(log))
		}
		last := &machines[len(machines)-1]
		last.Walks = append(last.Walks, moves)
	}
	content, err := json.Marshal(machines)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(*calmWalksFile, content, 0o666))
}
