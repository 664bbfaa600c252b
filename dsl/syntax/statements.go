package syntax

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/internal/limit"
)

// This file lists the statements of the language, and holds what several of them share. Each has a
// node type and, below that, an entry, in declarations.go, rules.go or statehooks.go. The type spec,
// in spec.go, explains an entry's fields.
//
// To add a statement:
//
//  1. Write its node type and its entry, and list the entry here. The `parser` tags are its grammar,
//     in participle's notation. Each Name also has a `declares` or `refers` tag, whose
//     value is a NameKind; rename, references and the outline go by those.
//  2. Check it, with a case in readStatement in dsl/internal/resolve/rules.go.
//  3. Print it, with a case in head in dsl/format/print.go.
//  4. Add its keywords to the two grammars in editors/, and describe it in docs/language.md.
//
// Then run `go test ./dsl/syntax`, which names any step that is missing. Completion and
// `fsmgen fmt` need no change. docs/architecture.md has the steps that no test asks for.
//
// A keyword may have several words, as `final state` has, and entries may share a first
// word. To add a modifier to a statement, add a keyword and an example to its entry and a
// field to its node, and then take steps 2 to 4 in the code that the statement already has.

// Editors offer the keywords in this order.
func init() {
	register(
		machineSpec, importSpec, stateSpec, eventsSpec, groupSpec, initialSpec,
		onSpec, alwaysSpec, outcomeSpec, declineSpec, otherwiseSpec,
		afterSpec, runSpec, stateHookSpec, beforeEachSpec,
	)
}

// Stay, Reenter and Reject can stand for a state after an arrow. Reject, Ignore and Defer start a rule.
const (
	Stay    = "stay"
	Reenter = "reenter"
	Reject  = "reject"
	Ignore  = "ignore"
	Defer   = "defer"
)

// targetKeywords returns the keywords that can stand for a state. Only one outcome of several can reject.
func targetKeywords(isOutcome bool) []string {
	if isOutcome {
		return []string{Stay, Reenter, Reject}
	}
	return []string{Stay, Reenter}
}

// IsTargetKeyword reports whether a word after an arrow is a keyword, and not the name of a state.
func IsTargetKeyword(word string) bool { return slices.Contains(targetKeywords(true), word) }

// These clauses are for any entry to use.
var (
	asClause  = clause{word: "as", expects: quotedName, followsList: true, ownLineHint: storedNameElsewhere + ", on the same line"}
	wasClause = clause{word: "was", expects: quotedName, followsList: true, ownLineHint: storedNameElsewhere + ", on the same line"}
	ifClause  = clause{
		word: "if", expects: "a guard's name, `not` or `in`", then: "a comma, `do` or ->", followsList: true,
		usage: "conditions as `if Guard, not Guard(param), in State`",
	}
	doClause    = clause{word: "do", expects: "a hook name", then: "->, { or " + endOfLine, followsList: true}
	arrowClause = clause{word: "->", expects: targetState, then: "|, + or " + endOfLine}
	fireClause  = clause{word: "fire", expects: eventName, then: endOfLine}
)

// These limits are shared by several entries, or read by limits.go.
var (
	eventLimit     = &countLimit{max: limit.Events, message: "too many events: the limit is 4,096 events", hint: splitHint, count: countListItems}
	stateHookLimit = &countLimit{
		max: limit.HooksPerState, perState: true,
		message: "too many enter, exit, before, run and after lines: the limit is 64 in a state",
		hint:    "let one hook do the work of several",
	}
)

// These are pieces of messages that several entries use.
const (
	endOfLine   = "the end of the line"
	commaOrEnd  = "a comma or " + endOfLine
	eventName   = "an event name"
	targetState = "a target state"
	quotedName  = "a name in double quotes"

	moveIntoMachine = "move it directly into `machine Name { ... }`"
	moveIntoParent  = "move it into the machine or a parent state"
	moveIntoState   = "move it into the state that it is about"

	// StoredNameInEvent says where `as` and `was` go in an event. The checker needs it for those that it finds inside a type.
	StoredNameInEvent   = "`as` and `was` go after the event's name and parameters: `event Name(param Type) as \"stored\" was \"old\"`"
	storedNameElsewhere = "`as` and `was` go only where a state or event is declared: " +
		"`state Name as \"stored\" { ... }` or `event Name(param Type) as \"stored\"`"
)
