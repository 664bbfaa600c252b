package layout

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// laidOut is a layout, with the machine's states by name.
type laidOut struct {
	*Layout
	states map[string]*machine.State
}

func layOut(t *testing.T, body string) laidOut {
	t.Helper()
	result := dsl.Compile([]byte("machine M { event E; ignore E\n"+body+" }"), dsl.Options{})
	require.NotNil(t, result.Machine, result.Findings)
	l := laidOut{New(result.Machine), map[string]*machine.State{}}
	for _, s := range result.Machine.Scopes() {
		l.states[s.Name] = s
	}
	return l
}

// bits returns the State in which the named states are active.
func (l laidOut) bits(names string) uint64 {
	var active []*machine.State
	for name := range strings.FieldsSeq(names) {
		active = append(active, l.states[name])
	}
	return l.Bits(active)
}

func (r Range) matches(bits uint64) bool { return r.First <= bits&r.Mask && bits&r.Mask <= r.Last }

// nested has two parallel states that share their bits, a third inside a region, and regions that are leaves.
const nested = `initial Off
	state Off
	parallel state P {
		state A { initial A1; state A1; state Group { initial A2; state A2; state A3 } }
		state B { initial B1; state B1; parallel state Inner { state C { initial C1; state C1; state C2 }; state D } }
	}
	parallel state Q { state F { initial F1; state F1; state F2 }; state G }`

// nestedStates lists the active states of each State of nested.
func nestedStates() []string {
	all := []string{"M Off", "M Q F F1 G", "M Q F F2 G"}
	for _, a := range []string{"A1", "Group A2", "Group A3"} {
		for _, b := range []string{"B1", "Inner C C1 D", "Inner C C2 D"} {
			all = append(all, "M P A "+a+" B "+b)
		}
	}
	return all
}

func TestWithoutRegionsLeavesAreNumberedFromOne(t *testing.T) {
	l := layOut(t, "initial A; state A; state P { initial B; state B; state C }; state D")
	assert.Equal(t, []uint64{1, 2, 3, 4}, []uint64{l.bits("A"), l.bits("P B"), l.bits("P C"), l.bits("D")})
	assert.Equal(t, Range{Mask: 0b111, First: 2, Last: 3}, l.Range(l.states["P"]))
	assert.Equal(t, []*machine.State{nil, l.states["A"], l.states["B"], l.states["C"], l.states["D"]}, l.Rows)
}

func TestRangeMatchesExactlyWhereItsStateIsActive(t *testing.T) {
	l := layOut(t, nested)
	for name, s := range l.states {
		assert.False(t, l.Range(s).matches(0), "%s in the zero State", name)
		for _, active := range nestedStates() {
			assert.Equal(t, slices.Contains(strings.Fields(active), name), l.Range(s).matches(l.bits(active)), "%s in %s", name, active)
		}
	}
}

func TestFieldOfAnActiveRegionGivesTheRowOfItsActiveMember(t *testing.T) {
	l := layOut(t, nested)
	for _, active := range nestedStates() {
		bits := l.bits(active)
		for _, r := range l.Regions {
			require.Equal(t, slices.Contains(strings.Fields(active), r.State.Name), r.Around.matches(bits))
			if r.Around.matches(bits) {
				member := l.Rows[r.FirstRow+int(bits&r.Field>>r.Shift)]
				assert.Contains(t, strings.Fields(active), member.Name)
				assert.Same(t, r, l.RegionOf(member))
			}
		}
	}
}

func TestMembersOfARegionShareTheBitsBelowItsField(t *testing.T) {
	l := layOut(t, nested)
	got := map[string][2]uint64{}
	for _, r := range l.Regions {
		got[r.State.Name] = [2]uint64{r.Field, r.Span}
	}
	assert.Equal(t, map[string][2]uint64{
		"M": {0b110000, 0b111111},
		"A": {0b001100, 0b001100},
		"B": {0b000010, 0b000011},
		"C": {0b000001, 0b000001},
		"F": {0b001000, 0b001000},
		"D": {},
		"G": {},
	}, got)
}

func TestEachRegionComesAfterThoseInsideIt(t *testing.T) {
	var got []string
	for _, r := range layOut(t, nested).Regions {
		got = append(got, fmt.Sprintf("%s %d-%d", r.State.Name, r.FirstInner, r.Number))
	}
	assert.Equal(t, []string{"A 1-1", "C 2-2", "D 3-3", "B 2-4", "F 5-5", "G 6-6", "M 1-7"}, got)
}

func TestLayoutCanUseAll64Bits(t *testing.T) {
	body := "initial P; parallel state P {\n"
	last := "P"
	for i := range 63 {
		body += fmt.Sprintf("state R%d { initial A%[1]d; state A%[1]d; state B%[1]d }\n", i)
		last += fmt.Sprint(" B", i)
	}
	l := layOut(t, body+"}")
	assert.Equal(t, uint64(math.MaxUint64), l.bits(last))
	assert.Equal(t, uint64(math.MaxUint64), l.RegionOf(l.states["P"]).Span)
}
