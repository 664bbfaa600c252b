package format_test

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

func ExampleSource() {
	text, _, _ := format.Source([]byte("machine Door{event Push,Pull;state Shut{ignore Push}}"))
	fmt.Print(string(text))
	// Output:
	// machine Door {
	// 	event Push, Pull
	// 	state Shut { ignore Push }
	// }
}

func ExampleTree() {
	shut := &syntax.State{Name: syntax.Name{Text: "Shut"}, As: &syntax.Text{Value: "shut"}}
	shut.Doc = "Shut is where a door starts."
	shut.Block = &syntax.Block{Stmts: []syntax.Stmt{&syntax.Otherwise{Reject: true}}}
	door := &syntax.Machine{Name: syntax.Name{Text: "Door"}}
	door.Block = &syntax.Block{Stmts: []syntax.Stmt{&syntax.Initial{Target: syntax.TargetOf(shut.Name)}, shut}}

	text, _ := format.Tree(&syntax.File{Machine: door})
	fmt.Print(string(text))
	// Output:
	// machine Door {
	// 	initial Shut
	//
	// 	// Shut is where a door starts.
	// 	state Shut as "shut" { otherwise reject }
	// }
}
