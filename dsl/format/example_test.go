package format_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/format"
)

func ExampleSource() {
	text, _, _ := format.Source([]byte("machine Door{event Push,Pull;state Shut{ignore Push}}"))
	fmt.Print(string(text))
	// Output:
	// machine Door {
	// 	event Push, Pull
	// 	state Shut { ignore Push }
	// }
}
