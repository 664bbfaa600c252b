package dsl_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl"
)

func ExampleCompile() {
	r := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut }"), dsl.Options{})
	fmt.Println(r.Machine == nil, r.Findings[0].Message)
	// Output: true state Shut does not decide Push
}
