// Package diag holds what the compiler has to say about a .fsm file, and prints it.
//
// A finding is a [Diagnostic]: a place, a stable [Code], a message and a suggested fix.
// The code decides whether it is an error or a warning. Each stage of the compiler adds
// to a [List], and completes the finding with chained calls:
//
//	found.Add(diag.DuplicateName, at, "state %s is repeated", name).
//		See(first, "first here").
//		Suggest("remove one")
//
// A List holds only data. [List.Text] prints it for people, with the source lines, and
// [List.JSON] prints it for tools. [Closest] and [Join] help to word a message.
package diag
