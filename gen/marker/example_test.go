package marker_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/gen/marker"
)

func ExampleSource() {
	fmt.Println(marker.Source([]byte("// " + marker.Line("door.fsm"))))
	// Output: door.fsm true
}
