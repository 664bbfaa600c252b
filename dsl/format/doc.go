// Package format gives a .fsm file its one canonical layout. It has three entry points:
// [Source] formats text, [Tree] prints a syntax tree that may have been built in code,
// and a [Fixer] mends undecided pairs and ambiguous self-targets in a file.
//
// # How text is laid out
//
// Source works on tokens and not on the tree, so that it changes only white space and
// semicolons, and needs no code for each kind of statement. It takes three steps:
//
//  1. It makes an item of each token. The tree says which items start a statement, which
//     are the braces of a block, and which belong to a Go type (items.go).
//  2. It chooses the gap before each item: the same line, a new line or a blank line.
//     A short block joins the line of its statement, and long lists are wrapped (breaks.go).
//  3. It writes the lines, and aligns the comments at their ends (render.go).
//
// A line that holds a comment is neither broken nor joined to another, so each comment
// stays with what it is about.
//
// Tree has no layout rules of its own. It writes the tree as plain text and passes that to Source.
package format
