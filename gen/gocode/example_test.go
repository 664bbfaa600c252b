package gocode_test

import (
	"bytes"
	"fmt"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen/gocode"
)

func ExampleMachine() {
	m := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut { on Push -> Open }; final state Open { ignore Push } }"), dsl.Options{}).Machine
	code, err := gocode.Machine(m, &goname.Package{Name: "door"}, "door.fsm")
	fmt.Println(bytes.Contains(code, []byte("func EventPush() Event")), err)
	// Output: true <nil>
}
