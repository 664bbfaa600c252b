package check_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/internal/check"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

func ExampleFile() {
	file, found := syntax.Parse([]byte("machine Door { initial Shut; event Push; state Shut { on Push -> Shot } }"))
	check.File(file, false, &found)
	fmt.Println(found[0].Code, found[0].Fix)
	// Output: unknown-name write Shut, or declare it: `state Shot { ... }`
}
