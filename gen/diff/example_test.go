package diff_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/gen/diff"
)

func ExampleCompare() {
	old := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut { ignore Push } }"), dsl.Options{})
	updated := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut { reject Push } }"), dsl.Options{})
	fmt.Println(diff.Compare(old.Machine, updated.Machine))
	// Output: [{true state Shut on Push: now `reject`, not `ignore`}]
}
