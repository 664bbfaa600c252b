package statecharts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStateIsNamedAfterItsLeavesInWrittenOrder(t *testing.T) {
	s := DuoStateWith(DuoLeafR2, DuoLeafL2)
	assert.Equal(t, "l2+R2", s.String())
	assert.Equal(t, []DuoLeaf{DuoLeafL2, DuoLeafR2}, s.Leaves())
}

func TestStateWithPutsOtherRegionsInTheirInitialStates(t *testing.T) {
	assert.Equal(t, "L1+Upper+Lower", DuoStateWith(DuoLeafLower).String())
	assert.Equal(t, DuoStateOff, DuoStateWith())
}

func TestStateWithIsZeroForLeavesThatCannotBeActiveTogether(t *testing.T) {
	for _, leaves := range [][]DuoLeaf{{DuoLeafL1, DuoLeafL2}, {DuoLeafOff, DuoLeafR1}, {DuoLeafUpper, DuoLeafR1}, {0}, {255}} {
		assert.Zero(t, DuoStateWith(leaves...), leaves)
	}
}

func TestEachLeafAndParentHasAnInMethod(t *testing.T) {
	s := DuoStateWith(DuoLeafL2, DuoLeafUpper)
	assert.NotContains(t, []bool{s.InOn(), s.InLeft(), s.InL2(), s.InRight(), s.InNested(), s.InLower()}, false)
	assert.NotContains(t, []bool{s.InOff(), s.InL1(), s.InR1(), DuoStateOff.InL1(), DuoStateDone.InLeft()}, true)
}

func TestMachineIsFinalWhenEveryActiveLeafIs(t *testing.T) {
	assert.False(t, DuoStateWith(DuoLeafLeftDone).Final())
	assert.False(t, DuoStateWith(DuoLeafRightDone).Final())
	assert.True(t, DuoStateWith(DuoLeafLeftDone, DuoLeafRightDone).Final())
	assert.True(t, DuoStateDone.Final())
}

func TestParseStateTakesCurrentOrEarlierNamesInAnyOrder(t *testing.T) {
	s, err := ParseDuoState("R2+second")
	require.NoError(t, err)
	assert.Equal(t, DuoStateWith(DuoLeafL2, DuoLeafR2), s)
}

func TestParseStateNeedsOneLeafForEachActiveRegion(t *testing.T) {
	for _, name := range []string{"", "L1", "L1+", "L1+Upper", "L1+l2+R1", "L1+L1+R1", "Off+L1+R1", "On", "Left+Right"} {
		_, err := ParseDuoState(name)
		assert.ErrorIs(t, err, ErrDuoUnknownName, name)
	}
}

func TestStatesListsEveryCombinationAndRestoreTakesNoOtherValue(t *testing.T) {
	const left, right, outside = 3, 4, 3
	require.Len(t, DuoStates(), left*right+outside)
	var restorable []DuoState
	for bits := range 256 {
		if m, err := RestoreDuoMachine(nil, DuoState(bits)); err == nil {
			restorable = append(restorable, m.State())
		}
	}
	assert.ElementsMatch(t, DuoStates(), restorable)
}

func TestActionsAndAcceptsAskEveryRegion(t *testing.T) {
	assert.Subset(t, DuoStateWith(DuoLeafL1).Actions(), []DuoKind{DuoKindPower, DuoKindSolo, DuoKindNest, DuoKindVote})
	assert.NotContains(t, DuoStateWith(DuoLeafL2, DuoLeafR2).Actions(), DuoKindStep)
	assert.True(t, DuoStateWith(DuoLeafR1).Accepts(DuoKindOdd))
	assert.False(t, DuoStateWith(DuoLeafR2).Accepts(DuoKindOdd))
}

func TestArcOfAParallelStateHasItAsItsSource(t *testing.T) {
	assert.Contains(t, DuoArcs(), DuoArc{From: DuoStateWith(DuoLeafL1), Kind: DuoKindPower, To: DuoStateOff, Source: "On"})
}
