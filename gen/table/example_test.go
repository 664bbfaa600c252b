package table_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/gen/table"
)

func ExampleText() {
	m := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut { on Push -> Open }; final state Open { ignore Push } }"), dsl.Options{}).Machine
	fmt.Printf("%s", table.Text(m))
	// Output:
	// Shut (initial)
	//   Push  -> Open
	//
	// Open (final)
	//   Push  ignore
}
