package imported

import (
	"context"
	"log"
	"testing"

	"github.com/looplab/fsm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// NewDoor is the sample in docs/import.md.
func NewDoor() *fsm.FSM {
	return fsm.NewFSM("closed", fsm.Events{
		{Name: "open", Src: []string{"closed"}, Dst: "open"},
		{Name: "close", Src: []string{"open"}, Dst: "closed"},
	}, fsm.Callbacks{
		"enter_open": func(context.Context, *fsm.Event) { log.Print("a draught") },
	})
}

func TestTheManualsSampleWorksInItsLibrary(t *testing.T) {
	door := NewDoor()
	require.NoError(t, door.Event(t.Context(), "open"))
	assert.Equal(t, "open", door.Current())
}
