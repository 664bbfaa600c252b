// Package syntax turns the bytes of a .fsm file into a tree that keeps every position
// and comment. It goes on after a mistake, so that one run finds them all.
//
// # The tree
//
// A [File] holds its imports and one [Machine]. Each statement is a struct that embeds
// [Node], which has its position, its comment and its block. A statement that did not
// parse is a [Bad]. A program can also build a tree itself, without positions, and print
// it with Tree in package format.
//
// # How a file is parsed
//
// [Parse] works in four steps:
//
//  1. It decodes the bytes and splits the text into tokens (scan.go).
//  2. It cuts the tokens into statements, and nests those by their braces (lines.go, outline.go).
//  3. It counts the statements, and refuses a file that is past a limit (limits.go).
//  4. It parses each statement by itself, with participle (parse.go), which would stop at
//     the first error if it were given the whole file. A statement that fails gets a message
//     from mistakes.go, and braces that do not pair up get one from braces.go. If the
//     mistake is the syntax of another state-machine tool, foreign.go has the fix.
//
// No word is reserved. A keyword counts only where one can stand, so a state may be called `on`.
//
// # The table of statements
//
// The file statements.go lists one entry for each statement, which stands beside the statement's node type.
// The steps above take all that they know about keywords from that table, and so do
// [Complete] and [AppendMentions], which serve editors. The comment at the top of the file says
// how to add a statement.
//
// # Changing a file
//
// Positions refer to File.Source, which is UTF-8 with \n for line ends. [Apply] makes
// edits at such positions to the original bytes, and keeps their encoding and line ends.
package syntax
