package syntax

import (
	"iter"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// File is a parsed .fsm file.
type File struct {
	// Source is the decoded text, with \n for line ends. Offsets refer to it.
	Source  string
	Imports []*Import
	// Comments has every comment in the order of the file, whether or not it documents a statement.
	Comments []Comment
	// Machine is nil when the file's structure could not be made out.
	Machine *Machine
	// Broken holds the statements outside the machine that did not parse.
	Broken []*Bad
}

// Stmts returns the file's outermost statements that parsed: the imports, and then the machine.
func (f *File) Stmts() []Stmt {
	var stmts []Stmt
	for _, imported := range f.Imports {
		stmts = append(stmts, imported)
	}
	if f.Machine != nil {
		stmts = append(stmts, f.Machine)
	}
	return stmts
}

// Comment is a // or /* */ comment as written.
type Comment struct {
	Span diag.Span
	Text string
}

// Stmt is a pointer to one of the statement types of this package.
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

// End returns where the statement ends, with its block if that is closed.
func (n *Node) End() diag.Pos {
	if n.Block != nil && n.Block.Close.End.Offset > n.Span.End.Offset {
		return n.Block.Close.End
	}
	return n.Span.End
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

// Walk yields the statements, and those in their blocks, in the order of the file.
func Walk(stmts ...Stmt) iter.Seq[Stmt] {
	return func(yield func(Stmt) bool) { walk(stmts, yield) }
}

func walk(stmts []Stmt, yield func(Stmt) bool) bool {
	for _, stmt := range stmts {
		more := yield(stmt) && walk(stmt.Info().Body(), yield)
		if !more {
			return false
		}
	}
	return true
}
