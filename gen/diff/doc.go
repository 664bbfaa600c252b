// Package diff lists the differences in meaning between two versions of a machine.
//
// It compares checked machines, so a change of layout, order or nesting counts only if it changes behaviour.
// [Compare] works in four steps:
//
//  1. It matches each old leaf state and event with the new one that reads its stored name. A state that
//     was renamed with `was` is therefore the same state, and not a removal and an addition.
//  2. It compares the parameters of each matched event.
//  3. It compares each matched state: whether it is final, its entry and exit hooks, and its time-outs.
//  4. It compares the decision for each pair of a state and an event.
//
// A [Change] is breaking if it can harm a running system without a compile error to warn of it.
package diff
