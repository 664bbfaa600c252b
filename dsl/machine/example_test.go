package machine_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

func ExampleMachine_Decisions() {
	m := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut { on Push -> Open }; final state Open { ignore Push } }"), dsl.Options{}).Machine
	for _, d := range m.Decisions(m.Initial()) {
		fmt.Println(machine.Names(d.Events), d.Rule.Ends(m.Initial()))
	}
	// Output: [Push] -> Open
}
