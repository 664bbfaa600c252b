package gen_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/gen"
)

func ExampleGenerate() {
	m := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut { on Push -> Open }; final state Open { ignore Push } }"), dsl.Options{}).Machine
	pkg := &goname.Package{Name: "door"}
	files, err := gen.Generate(gen.Job{Machine: m, Source: "door.fsm", Home: pkg, Tests: pkg})
	fmt.Println(len(files), err)
	// Output: 3 <nil>
}
