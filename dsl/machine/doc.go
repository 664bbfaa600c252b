// Package machine is a checked state machine, flattened to one rule for each (leaf, event)
// pair. Every back end reads this and nothing else.
//
// The states of a [Machine] form a tree under its Root. The machine is always in one leaf
// of that tree. A leaf's Rules is its row of the transition table, indexed by Event.Index,
// with inheritance and `otherwise` already applied. [Machine.Decisions] groups a row by rule.
//
// A [Rule] is one statement of the file, so many leaves can share it, and where it leads can
// depend on the leaf. [Rule.Arcs] works that out. Each [Arc] is one transition: it has the leaf
// that it ends in, and the innermost state that it does not leave. From those two follow the
// hooks that run ([State.ExitHooks], [State.EnterHooks]) and the time-outs that stop and start
// ([Arc.Timeouts]).
//
// Nothing changes a machine once it is checked, so it may be read on any goroutine.
// A draft, which is the machine of a file that has errors, may have nil rules, hooks and targets.
package machine
