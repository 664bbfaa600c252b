package machines_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/generated/task"
)

// The generated packages can be asked about their tables without the engine.
func Example() {
	for _, arc := range task.Arcs() {
		if arc.From == task.StateSucceeded && arc.Kind == task.KindTAttemptFailed {
			fmt.Println(arc.Outcome, "->", arc.To)
		}
	}
	// Output:
	// loser -> SUCCEEDED
	// rerunning -> SCHEDULED
	// exhausted -> FAILED
}
