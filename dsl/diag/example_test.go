package diag_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

func ExampleList_Add() {
	var found diag.List
	found.Add(diag.NoMachine, diag.FileStart, "the file is %s", "empty").Suggest("write a machine")
	fmt.Println(found.HasErrors(), found[0].Message)
	// Output: true the file is empty
}
