package story_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// format1 has every field of the first format. Users keep such files in bug reports, so it must never be edited.
const format1 = `{
	"format": 1,
	"test": "TestDoor/two_people",
	"kind": "never came to rest",
	"message": "it goes round",
	"seed": "18446744073709551615",
	"replay": "Ymp-_0",
	"participants": [
		{"role": "sender", "name": "guest"},
		{"role": "machine", "name": "door", "state": "Shut"},
		{"role": "job", "name": "jobs of door"},
		{"role": "network", "name": "the network"},
		{"role": "clock", "name": "the clock"},
		{"role": "scenario", "name": "the scenario"}
	],
	"steps": [
		{"from": 3, "to": 1, "text": "the network loses Pull for door", "event": "Pull", "fault": "lost"},
		{"from": 2, "to": 2, "text": "job 1 of door blocks", "fault": "failed"},
		{"from": 4, "to": 1, "text": "door in Shut times out with Push -> Open", "event": "Push", "state": "Open"}
	],
	"cycle": 1
}`

func TestFormat1IsReadAndWritten(t *testing.T) {
	s, err := story.Parse([]byte(format1))
	require.NoError(t, err)
	assert.Equal(t, uint64(math.MaxUint64), s.Seed)
	assert.Equal(t, story.Participant{Role: story.Machine, Name: "door", State: "Shut"}, s.Participants[1])
	assert.Equal(t, story.Step{From: 4, To: 1, Text: "door in Shut times out with Push -> Open", Event: "Push", State: "Open"}, s.Steps[s.CycleStart()])
	written, err := json.Marshal(s)
	require.NoError(t, err)
	assert.JSONEq(t, format1, string(written))
}

func TestBadFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{format1, "", "is not a failure that the simulator saved"},
		{format1, "[]", "is not a failure that the simulator saved"},
		{format1, "null", `no "format"`},
		{format1, `{"format": 2, "steps": "new"}`, "it has format 2, and this version reads only up to 1"},
		{format1, `{"format": 1}`, `no "kind"`},
		{format1, format1[:200], "it is damaged"},
		{`"from": 3`, `"from": "3"`, "it is damaged"},
		{`"from": 3`, `"from": 6`, "step 1 names participant 6, but there are 6"},
		{`"to": 2`, `"to": -1`, "step 2 names participant -1"},
		{`"fault": "failed"`, `"state": "Open"`, "step 2 gives a state to participant 2"},
		{`"lost"`, `"late"`, `step 1 has the unknown fault "late"`},
		{`"clock"`, `"watch"`, `participant 4 has the unknown role "watch"`},
		{`"cycle": 1`, `"cycle": 4`, "its cycle has 4 steps, of 3"},
		{`"cycle": 1`, `"cycle": -1`, "its cycle has -1 steps"},
		{"Ymp-_0", "two words", `its "replay" has characters`},
	} {
		_, err := story.Parse([]byte(strings.Replace(format1, c.old, c.replacement, 1)))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestCommandRepeatsOneTest(t *testing.T) {
	assert.Equal(t, "FSMGEN_SIM_SEED=0 go test", (&story.Story{}).Command())
	assert.Equal(t, "FSMGEN_SIM_REPLAY=Ymp go test -run '^TestDoor$/^it.s_1.1$'", (&story.Story{Replay: "Ymp", Test: "TestDoor/it's_1+1"}).Command())
}
