// Package syntax turns the bytes of a .fsm file into a tree that keeps every
// position and comment. It goes on after a mistake, so that one run finds all.
//
// The parser tags on the statement types are the grammar.
package syntax

import "github.com/fsmgen/fsmgen/dsl/diag"

// These keywords stand for a state after an arrow, or start a rule.
const (
	Stay    = "stay"
	Reenter = "reenter"
	Reject  = "reject"
	Ignore  = "ignore"
)

// File is a parsed .fsm file.
type File struct {
	// Source is the decoded text, with \n for line ends. Offsets refer to it.
	Source   string
	Imports  []*Import
	Comments []Comment
	// Machine is nil when the file's structure could not be made out.
	Machine *Machine
	// Broken holds the statements outside the machine that did not parse.
	Broken []*Bad
}

// Comment is a // or /* */ comment as written.
type Comment struct {
	Span diag.Span
	Text string
}

// Stmt is one of the statement types of this package.
type Stmt interface{ Info() *Node }

// Node is what all statements have.
type Node struct {
	// Span ends before the statement's block, if it has one.
	Span diag.Span
	// Doc is the comment above the statement, or else beside it, without markers.
	Doc string
	// Block is nil when the statement has no braces.
	Block *Block
}

// Info implements Stmt.
func (n *Node) Info() *Node { return n }

// Body returns the statements between the braces.
func (n *Node) Body() []Stmt {
	if n.Block == nil {
		return nil
	}
	return n.Block.Stmts
}

// Block is a pair of braces and what they hold.
type Block struct {
	Open, Close diag.Span
	Stmts       []Stmt
}

// Bad is a statement that did not parse. Its mistake is already reported.
type Bad struct {
	Node
	// Words are the names in it and in its block, any of which it may have meant to declare.
	Words []string
}

// Import is `import name "path"`.
type Import struct {
	Node
	Alias *Name `parser:"'import' @@?"`
	Path  Text  `parser:"@@"`
}

// Machine is `machine Name { ... }`.
type Machine struct {
	Node
	Name Name `parser:"'machine' @@"`
}

// Initial is `initial State`.
type Initial struct {
	Node
	State Name `parser:"'initial' @@"`
}

// Events is `event A(x int), B`.
type Events struct {
	Node
	List []*Event `parser:"'event' @@ (',' @@)*"`
}

// Event is one event of an Events statement.
type Event struct {
	Doc    string
	Name   Name     `parser:"@@"`
	Params []*Param `parser:"('(' (@@ ((?! ',' ')') ',' @@)* ','?)? ')')?"`
	As     *Text    `parser:"('as' @@)?"`
	Was    []Text   `parser:"('was' @@ ((?= ',' String) ',' @@)*)?"`
}

// Param is one parameter. As in Go, one without a Type has the next one's.
type Param struct {
	Name Name  `parser:"@@"`
	Type *Type `parser:"@@?"`
}

// Group is `group Name = A, B`.
type Group struct {
	Node
	Name    Name   `parser:"'group' @@"`
	Members []Name `parser:"'=' @@ (',' @@)*"`
}

// State is `final state Name as "stored" was "old" { ... }`.
type State struct {
	Node
	Final bool   `parser:"@'final'? 'state'"`
	Name  Name   `parser:"@@"`
	As    *Text  `parser:"('as' @@)?"`
	Was   []Text `parser:"('was' @@ (',' @@)*)?"`
}

// On is `on A, B do Hook(x) -> S | T`, or the same with a block of Outcome statements.
type On struct {
	Node
	Events  []Name `parser:"'on' @@ (',' @@)*"`
	Hook    *Name  `parser:"('do' @@"`
	HasArgs bool   `parser:"  (@'('"`
	Args    []Name `parser:"    (@@ ((?! ',' ')') ',' @@)* ','?)? ')')? )?"`
	Targets []Name `parser:"('->' @@ ('|' @@)*)?"`
}

// Outcome is `name -> Target`.
type Outcome struct {
	Node
	Name   Name `parser:"@@"`
	Target Name `parser:"'->' @@"`
}

// Decline is `ignore A, B` or `reject A, B`.
type Decline struct {
	Node
	Reject bool   `parser:"('ignore' | @'reject')"`
	Events []Name `parser:"@@ (',' @@)*"`
}

// Otherwise is `otherwise ignore` or `otherwise reject`.
type Otherwise struct {
	Node
	Reject bool `parser:"'otherwise' ('ignore' | @'reject')"`
}

// StateHook is `enter Hook` or `exit Hook`.
type StateHook struct {
	Node
	Exit bool `parser:"('enter' | @'exit')"`
	Hook Name `parser:"@@"`
}

// After is `after 30s fire Event` or `after Hook fire Event`.
type After struct {
	Node
	Duration *Number `parser:"'after' (@@"`
	Hook     *Name   `parser:"  | @@)"`
	Event    Name    `parser:"'fire' @@"`
}
