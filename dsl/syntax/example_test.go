package syntax_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/syntax"
)

func ExampleWalk() {
	file, _ := syntax.Parse([]byte("machine Door { state Shut { state Locked } }"))
	for stmt := range syntax.Walk(file.Machine) {
		if state, ok := stmt.(*syntax.State); ok {
			fmt.Println(state.Name.Text, "in column", state.Name.Span.Start.Column)
		}
	}
	// Output:
	// Shut in column 22
	// Locked in column 35
}
