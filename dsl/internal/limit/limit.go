// Package limit holds the limits of the language, which keep the time and the memory
// that any file can cost within bounds. The messages that report them spell the
// numbers out, and so does docs/language.md.
package limit

// These are applied before the statements are parsed, so a file past one is refused quickly.
const (
	// Depth is how deep states may nest.
	Depth  = 32
	States = 4096
	Events = 4096
	Groups = 4096
	// Pairs bounds the number of leaves times the number of events.
	Pairs = 1_000_000
	// HooksPerState bounds a state's own hooks, jobs and time-outs together, since each leaf inside pays for them.
	HooksPerState = 64
	// SyntaxErrors keeps a file that is no machine at all from flooding the terminal.
	SyntaxErrors = 1000
)

// These bound a single declaration.
const (
	// NameLength is in bytes. The generated code repeats a name once for each of its pairs.
	NameLength = 128
	// TypeLength is in bytes. It keeps Go's parser and type checker, which recurse, within bounds.
	TypeLength = 1024
	// Params bounds an event's parameters, and with them the work for each pair.
	Params = 64
	// Conditions bounds what follows one `if`.
	Conditions = 64
	// ReasonLength is in bytes. A table repeats a reason once for each of its pairs.
	ReasonLength = 1024
)

// These bound what a single step may have to do.
const (
	// Regions bounds the children of all parallel states together.
	Regions = 256
	// StateBits is the size of the largest integer that the generated State can be.
	StateBits = 64
	// GuardedRules bounds the guarded rules that one state tries for one event, inherited ones included.
	GuardedRules = 256
)

// A short name can stand for thousands of events, so the size of a file does not bound
// the work of checking it. These do.
const (
	// GroupEvents bounds the events that the members of all groups stand for, added up.
	GroupEvents = 10_000_000
	// RuleEvents bounds the events that the names in all rules stand for, added up.
	RuleEvents = 2 * Pairs
	// Arcs is needed besides Pairs, since every leaf can inherit a rule with many outcomes.
	Arcs = 1_000_000
	// Findings ends the search for repeated names, of which a file can hold millions.
	Findings = 10_000
	// LongNameBytes bounds the names that are too long, added up, since thousands of findings can repeat one.
	LongNameBytes = 10_000
)
