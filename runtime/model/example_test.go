package model_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/model"
)

func ExampleCause_End() {
	fmt.Println(model.DAGKill.End() == model.Killed, model.VertexFailure.End() == model.Failed)
	// Output: true true
}
