// Package table prints what a machine does with every pair of a state and an event. The states are the
// machine's sources: its leaves and its parallel states.
//
// The table shows the machine after its rules have been resolved, so a rule that a state inherits from a parent,
// or gets from `otherwise`, appears in full. A pair has a row for each rule that it tries, in order, and a state's
// always rules come after its events. [Text] and [Markdown] are for people, and also say where each rule came from.
// [TSV] is for tools. All three list states and events in the order of their declaration.
package table
