// Package gen turns a checked machine into the files that fsmgen writes. It does no I/O: a
// [Job] goes in, [File] values come out, and the command decides what to put on disk.
//
// [Generate] returns the files that are rewritten on every run: the machine's Go code, its
// test driver and its diagram. [Scaffold] returns those that are written once and then belong
// to the user: hooks that do nothing, and a test table.
//
// The packages below this one are the back ends, such as gocode for Go and diagram for DOT and
// Mermaid. Each reads the machine of package dsl/machine, whose rules are already resolved.
package gen
