// Package dsl compiles the text of a .fsm file to a checked machine. It does no I/O.
//
// [Compile] takes a file through four stages:
//
//  1. Package syntax parses it to a tree.
//  2. internal/resolve ties each name to its declaration, and builds the machine.
//  3. internal/flatten gives each leaf state one rule for each event.
//  4. internal/analysis runs independent passes over the result, most of them for warnings.
//
// No stage stops at a mistake. Each adds its findings to one list (package diag), and
// stays silent about whatever an earlier mistake has made uncertain. So one run reports
// every mistake, and each of them once.
//
// The result is a machine.Machine, which is all that the generators read. [CheckPlacement]
// then checks it against the Go packages that it is to be generated into.
//
// Packages format and assist serve `fsmgen fmt` and editors. Package goname has the Go
// names that a machine gives, which both the checker and the generator need.
package dsl
