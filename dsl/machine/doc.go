// Package machine is a checked state machine, flattened to the rules of each (state, event)
// pair. Every back end reads this and nothing else.
//
// # States and rules
//
// The states of a [Machine] form a tree under its Root. Without regions, the machine is always
// in one leaf of that tree. A leaf's Rules is its row of the transition table, indexed by
// Event.Index, with inheritance and `otherwise` already applied. A pair can also have guarded
// rules, which are tried first. [State.Chain] lists both sorts for one pair, and
// [Machine.Decisions] groups a row by rule.
//
// # Regions
//
// A parallel state has a row too, so the states with rows are called sources. The machine is in
// one source of each active region, where the machine as a whole counts as the outermost
// region. A row has only the rules that stand in its own region. An event goes to the innermost
// active sources first, and to a parallel state's own row only if no source inside it has
// answered. A source answers unless it has no rule that applies, or only its `otherwise`.
//
// # Arcs
//
// A [Rule] is one statement of the file, so many sources can share it, and where it leads can
// depend on the source. [Rule.Arcs] works that out. Each [Arc] is one transition. It leaves every
// active state inside its Within, and then enters the states of its [Entry].
//
// A [Configuration] is a set of states that are active together. It says what could keep one arc
// from being taken there, which is what it takes to write a test for that arc.
//
// Nothing changes a machine once it is checked, so it may be read on any goroutine.
// A draft, which is the machine of a file that has errors, may have nil rules, hooks and targets.
package machine
