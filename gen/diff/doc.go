// Package diff lists the differences in meaning between two versions of a machine.
//
// It compares checked machines, so a change of layout, order or nesting counts only if it changes behaviour.
// [Compare] works in five steps:
//
//  1. It matches each old leaf state and event with the new one that reads its stored name. A state that
//     was renamed with `was` is therefore the same state, and not a removal and an addition. Parents
//     have no `was`, so they are matched by stored name or else by their leaves.
//  2. It compares the parameters of each matched event.
//  3. It compares each matched state: whether it is final, its hooks, its time-outs and its jobs. Of a parent,
//     it compares only what regions, history and `in` can observe.
//  4. It compares the decision for each pair of a source and an event, and each source's always rules.
//  5. It looks for states and snapshots that the old machine can store and the new one would refuse.
//
// A [Change] is breaking if it can harm a running system without a compile error to warn of it.
package diff
