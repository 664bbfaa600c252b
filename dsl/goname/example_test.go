package goname_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/goname"
)

func ExampleCamel() {
	fmt.Println(goname.Camel("V_TASK_COMPLETED"))
	// Output: VTaskCompleted
}
