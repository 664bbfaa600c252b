package machine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

const chart = `machine M {
	initial Out
	event E
	ignore E
	state Out {}
	state Box {
		initial Q
		state Q { initial Q1; state Q1 {}; state Q2 {} }
		state Solo {}
	}
	parallel state P {
		state A { initial A1; state A1 {}; state A2 {} }
		state B { initial history B else B1; state B1 {}; state B2 {} }
	}
}`

// compileWith gives each named state of chart a rule `on E -> target`.
func compileWith(t *testing.T, targets map[string]string) *machine.Machine {
	t.Helper()
	text := chart
	for holder, target := range targets {
		head := "state " + holder + " {"
		require.Contains(t, text, head)
		text = strings.Replace(text, head, head+" on E -> "+target+";", 1)
	}
	r := dsl.Compile([]byte(text), dsl.Options{})
	require.NotNil(t, r.Machine, "%s", r.Findings.Text("", r.Syntax.Source))
	return r.Machine
}

func state(m *machine.Machine, name string) *machine.State {
	return m.States[slices.Index(machine.Names(m.States), name)]
}

func arcFrom(m *machine.Machine, name string) machine.Arc {
	source := state(m, name)
	return source.Rules[0].Arc(source, 0)
}

func spell(states []*machine.State) string { return strings.Join(machine.Names(states), " ") }

func TestWhatAnArcLeavesAndEnters(t *testing.T) {
	for _, c := range []struct{ holder, target, from, leaves, enters, mayEnter string }{
		{"Q1", "stay", "Q1", "", "", ""},
		{"Q", "Q1", "Q1", "", "", ""},
		{"Q1", "Q2", "Q1", "Q1", "Q2", "Q2"},
		{"Q1", "reenter", "Q1", "Q1", "Q1", "Q1"},
		{"Q", "reenter", "Q2", "Q Q2", "Q Q1", "Q Q1"},
		{"Box", "Q2", "Q1", "Q1", "Q2", "Q2"},
		{"Box", "reenter Q2", "Q1", "Box Q Q1", "Box Q Q2", "Box Q Q2"},
		{"Out", "Box", "Out", "Out", "Box Q Q1", "Box Q Q1"},
		{"Out", "history Box", "Out", "Out", "Box Q Q1", "Box Q Q1 Solo"},
		{"Out", "history Box else Q2", "Out", "Out", "Box Q Q2", "Box Q Q1 Q2 Solo"},
		{"Out", "deep history Box else Solo", "Out", "Out", "Box Solo", "Box Q Q1 Q2 Solo"},
		{"Q2", "history Box", "Q2", "Q Q2", "Q Q1", "Q Q1 Solo"},
		{"Q2", "deep history Box", "Q2", "Q Q2", "Q Q1", "Q Q1 Q2 Solo"},
		{"Box", "reenter history Box", "Solo", "Box Solo", "Box Q Q1", "Box Q Q1 Solo"},
		{"Out", "P", "Out", "Out", "P A A1 B B1", "P A A1 B B1 B2"},
		{"Out", "B2", "Out", "Out", "P A A1 B B2", "P A A1 B B2"},
		{"Out", "B2 + A2", "Out", "Out", "P A A2 B B2", "P A A2 B B2"},
		{"A1", "A2", "A1", "A1", "A2", "A2"},
		{"A1", "Out", "A1", "P A A1 B B1 B2", "Out", "Out"},
		{"A2", "B2", "A2", "P A A2 B B1 B2", "P A A1 B B2", "P A A1 B B2"},
		{"A", "reenter", "A2", "P A A2 B B1 B2", "P A A1 B B1", "P A A1 B B1 B2"},
		{"P", "A2", "P", "P A A1 A2 B B1 B2", "P A A2 B B1", "P A A2 B B1 B2"},
	} {
		t.Run(c.holder+" to "+c.target, func(t *testing.T) {
			arc := arcFrom(compileWith(t, map[string]string{c.holder: c.target}), c.from)
			assert.Equal(t, c.leaves, spell(arc.Leaving()))
			assert.Equal(t, c.enters, spell(arc.Entry().WithoutHistory().States))
			assert.Equal(t, c.mayEnter, spell(arc.Entry().Possible()))
			if !arc.Keeps() {
				assert.Equal(t, arc.Leaving()[0].Depth, arc.OutermostLeft())
			}
		})
	}
}

func TestArcsConflictIfBothLeaveAState(t *testing.T) {
	for targets, want := range map[[2]string]bool{
		{"A2", "B2"}: false, {"reenter", "history B"}: false, {"Out", "stay"}: false,
		{"Out", "B2"}: true, {"Out", "Out"}: true, {"B2", "B2"}: true,
	} {
		m := compileWith(t, map[string]string{"A1": targets[0], "B1": targets[1]})
		assert.Equal(t, want, arcFrom(m, "A1").ConflictsWith(arcFrom(m, "B1")), targets)
		assert.Equal(t, want, arcFrom(m, "B1").ConflictsWith(arcFrom(m, "A1")), targets)
	}
}

func TestAParallelMachineIsNeverLeftButItsRegionsAre(t *testing.T) {
	m := dsl.Compile([]byte(`parallel machine M {
		event E
		state A { on E -> B2 }
		state B { initial B1; state B1; state B2 }
	}`), dsl.Options{}).Machine
	require.NotNil(t, m)
	assert.Equal(t, "M A B B1", spell(m.InitialEntry().States))
	assert.Equal(t, "A B B1 B2", spell(arcFrom(m, "A").Leaving()))
	assert.Equal(t, "A B B2", spell(arcFrom(m, "A").Entry().States))
}

func TestAFinalStateStopsOnlyTheJobsOfItsOwnRegion(t *testing.T) {
	m := dsl.Compile([]byte(`machine M {
		initial P
		parallel state P {
			state A { initial A1; state A1; final state End }
			state B
		}
		state Out
	}`), dsl.Options{}).Machine
	require.NotNil(t, m)
	running := slices.DeleteFunc(m.Scopes(), func(s *machine.State) bool { return !s.RunsDuring(state(m, "End")) })
	assert.Equal(t, "M P End B", spell(running))
}
