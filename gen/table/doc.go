// Package table prints what a machine does with every pair of a leaf state and an event.
//
// The table shows the machine after its rules have been resolved, so a rule that a state inherits from a parent,
// or gets from `otherwise`, appears in full. [Text] and [Markdown] are for people, and also say where each such
// rule came from. [TSV] is for tools. All three list states and events in the order of their declaration.
package table
