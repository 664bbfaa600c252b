package diagram_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/gen/diagram"
)

func ExampleNew() {
	m := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut { on Push -> Open }; final state Open { ignore Push } }"), dsl.Options{}).Machine
	picture, _ := diagram.New(m, diagram.View{HideStates: []string{"Open"}})
	fmt.Println(picture.Size())
	// Output: 1 0
}
