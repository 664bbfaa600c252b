package page_test

import (
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/gen/page"
)

func ExampleCoverage() {
	m := dsl.Compile([]byte("machine Door { initial Shut; event Push; state Shut { on Push -> Open }; final state Open { ignore Push } }"), dsl.Options{}).Machine
	coverage := page.NewCoverage(m)
	err := coverage.Read(strings.NewReader(`{"machine": "Door", "from": "Shut", "event": "Push"}`))
	fmt.Println(coverage.Taken(), err)
	// Output: 1 <nil>
}
