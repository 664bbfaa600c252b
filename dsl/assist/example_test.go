package assist_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/assist"
)

func ExampleDocument_Complete() {
	const typed = "machine Door {\n\tevent Push, Pull\n\tstate Shut {\n\t\tignore Push\n\t\ton "
	suggestions, _ := assist.Open([]byte(typed), dsl.Options{}).Complete(len(typed))
	fmt.Println(suggestions[0].Text, "is", suggestions[0].Detail)
	// Output: Pull is undecided
}
