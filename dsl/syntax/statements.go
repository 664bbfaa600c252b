package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/internal/limit"
)

// This file is the table of statements. Each has a node type and, below that, an entry.
// The type spec, in spec.go, explains an entry's fields. Editors offer the keywords in
// the order of this file.
//
// To add a statement:
//
//  1. Write its node type and its entry here. The `parser` tags are its grammar, in
//     participle's notation. Each Name also has a `declares` or `refers` tag, whose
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
	asClause   = clause{word: "as", expects: quotedName, followsList: true, ownLineHint: storedNameElsewhere + ", on the same line"}
	wasClause  = clause{word: "was", expects: quotedName, followsList: true, ownLineHint: storedNameElsewhere + ", on the same line"}
	doClause   = clause{word: "do", expects: "a hook name", followsList: true, ownLineHint: joinLinesHint}
	ifClause   = clause{word: "if", expects: "a guard's name, `not` or `in`", followsList: true, ownLineHint: joinLinesHint}
	fireClause = clause{word: "fire", expects: eventName}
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
	endOfLine  = "the end of the line"
	commaOrEnd = "a comma or " + endOfLine
	eventName  = "an event name"
	quotedName = "a name in double quotes"

	moveIntoMachine = "move it directly into `machine Name { ... }`"
	moveIntoParent  = "move it into the machine or a parent state"
	moveIntoState   = "move it into the state that it is about"

	// StoredNameInEvent says where `as` and `was` go in an event. The checker needs it for those that it finds inside a type.
	StoredNameInEvent   = "`as` and `was` go after the event's name and parameters: `event Name(param Type) as \"stored\" was \"old\"`"
	storedNameElsewhere = "`as` and `was` go only where a state or event is declared: " +
		"`state Name as \"stored\" { ... }` or `event Name(param Type) as \"stored\"`"
)

// Machine is `machine Name { ... }`, or the same after `parallel`.
type Machine struct {
	Node
	Parallel bool `parser:"@'parallel'? 'machine'"`
	Name     Name `parser:"@@" declares:"machine"`
}

var machineSpec = define[Machine](spec{
	keywords: []string{"machine", "parallel machine"},
	standsIn: InFile,
	opens:    InMachine,
	examples: []string{"machine M {}", "parallel machine M {}"},

	usage:    "`machine Name { ... }`",
	moveHint: "give each machine a file of its own",
	first:    "the machine's name",
	later:    "{",
})

// Import is `import name "path"`.
type Import struct {
	Node
	Alias *Name `parser:"'import' @@?" declares:"package"`
	Path  Text  `parser:"@@"`
}

var _ = define[Import](spec{
	keywords: []string{"import"},
	standsIn: InFile,
	examples: []string{`import "time"`, `import y "gopkg.in/yaml.v3"`},

	usage:          "one `import \"path\"` or `import name \"path\"` a line",
	moveHint:       "move it above the machine",
	storedNameHint: "a package's name goes before its path: `import name \"path\"`",
	first:          "a path in double quotes",
	later:          "one path in double quotes",
	expects: func(before tokenList) string {
		if before.endsInString() {
			return endOfLine
		}
		return ""
	},
})

// State is `final state Name as "stored" was "old" { ... }`, or the same with `parallel` or neither.
type State struct {
	Node
	Final    bool   `parser:"(@'final'"`
	Parallel bool   `parser:"  | @'parallel')? 'state'"`
	Name     Name   `parser:"@@" declares:"state"`
	As       *Text  `parser:"('as' @@)?"`
	Was      []Text `parser:"('was' @@ (',' @@)*)?"`
}

var _ = define[State](spec{
	keywords:    []string{"state", "final state", "parallel state"},
	clauses:     []clause{asClause, wasClause},
	standsIn:    InMachine | InState,
	opens:       InState,
	examples:    []string{"state S { ignore A }", `final state S as "s" was "r", "q"`, "parallel state S { state T }"},
	isStructure: true,

	usage:          "`state Name { ... }`, or `final state Name as \"stored\" was \"old\" { ... }`",
	moveHint:       moveIntoParent,
	storedNameHint: "`as` and `was` go between the state's name and its {: `state Name as \"stored\" was \"old\" { ... }`",
	synonyms:       map[string]string{"terminal": "final state"},
	first:          "a state name",
	listItem:       quotedName,
	later:          "`as`, `was` or {",
	expects: func(before tokenList) string {
		switch {
		case before.has("was"):
			return "a comma or {"
		case before.endsInString():
			return "`was` or {"
		}
		return ""
	},
	hint: dashedNameHint,
})

// dashedNameHint is for a statement that declares a name and can give it a stored name.
func dashedNameHint(m mistake) string {
	if m.found.text == "-" && m.touchesName() {
		return "write _ in the name; `as \"...\"` after it can keep the dash in what is printed and stored"
	}
	return ""
}

// Events is `event A(x int), B`, or the same after `internal`.
type Events struct {
	Node
	Internal bool     `parser:"@'internal'? 'event'"`
	List     []*Event `parser:"@@ (',' @@)*"`
}

// Event is one event of an Events statement.
type Event struct {
	// Doc is the comment of the event's own line, or else that of the statement.
	Doc    string
	Name   Name     `parser:"@@" declares:"event"`
	Params []*Param `parser:"('(' (@@ ((?! ',' ')') ',' @@)* ','?)? ')')?"`
	As     *Text    `parser:"('as' @@)?"`
	Was    []Text   `parser:"('was' @@ ((?= ',' String) ',' @@)*)?"`
}

// Param is one parameter. As in Go, one without a Type has the next one's.
type Param struct {
	Name Name  `parser:"@@" declares:"parameter"`
	Type *Type `parser:"@@?"`
}

var _ = define[Events](spec{
	keywords:    []string{"event", "internal event"},
	clauses:     []clause{asClause, wasClause},
	standsIn:    InMachine,
	limit:       eventLimit,
	examples:    []string{`event E(a, b int, c []string) as "e" was "d", "c", F`, "internal event E"},
	isStructure: true,

	usage:          "`event A, B`, or `event Name(param Type) as \"stored\"`",
	moveHint:       moveIntoMachine,
	storedNameHint: StoredNameInEvent,
	first:          eventName,
	later:          "(, `as`, `was`, " + commaOrEnd,
	typedParams:    true,
	expects: func(before tokenList) string {
		switch {
		case before.endsInString() && before.secondLast().text == "as":
			return "`was`, " + commaOrEnd
		case before.endsInString():
			return commaOrEnd
		case before.last().text == ")":
			return "`as`, `was`, " + commaOrEnd
		}
		return ""
	},
	hint: func(m mistake) string {
		if m.found.text == "(" && m.before.endsInString() {
			return StoredNameInEvent
		}
		return dashedNameHint(m)
	},
})

// Group is `group Name = A, B`.
type Group struct {
	Node
	Name    Name   `parser:"'group' @@" declares:"group"`
	Members []Name `parser:"'=' @@ (',' @@)*" refers:"event"`
}

var _ = define[Group](spec{
	keywords:    []string{"group"},
	clauses:     []clause{{word: "=", expects: eventName}},
	standsIn:    InMachine,
	limit:       &countLimit{max: limit.Groups, message: "too many groups: the limit is 4,096 groups", hint: splitHint},
	examples:    []string{"group G = A, B"},
	isStructure: true,

	usage:    "`group Name = A, B`",
	moveHint: moveIntoMachine,
	first:    "a group name",
	later:    commaOrEnd,
	expects: func(before tokenList) string {
		if !before.has("=") {
			return "="
		}
		return ""
	},
	complete: func(typed wordList) Completion {
		if typed.last() == "=" || typed.last() == "," {
			return Completion{Names: GroupMembers}
		}
		return Completion{}
	},
})

// Initial is `initial Target`.
type Initial struct {
	Node
	Target *Target `parser:"'initial' @@"`
}

var _ = define[Initial](spec{
	keywords:    []string{"initial"},
	standsIn:    InMachine | InState,
	examples:    []string{"initial S", "initial deep history S else T"},
	isStructure: true,

	usage:    "`initial Name` on a line of its own",
	moveHint: moveIntoParent,
	synonyms: map[string]string{"start": "initial", "init": "initial"},
	first:    "a state name",
	later:    endOfLine,
	hint: func(m mistake) string {
		if m.before.last().text == "state" && !m.isInvalidName() {
			return fmt.Sprintf("write `initial %s` and `state %[1]s { ... }` as two statements", m.found.text)
		}
		return ""
	},
	complete: completeOne(ChildStates),
})

// Arc is the part that On and Always share: `if G do Hook(x) -> S | T`.
type Arc struct {
	If      []*Condition `parser:"('if' @@ (',' @@)*)?"`
	Hook    *Call        `parser:"('do' @@)?"`
	Targets []*Target    `parser:"('->' @@ ('|' @@)*)?"`
}

// On is `on A, B if G do Hook(x) -> S | T`, or the same with a block of Outcome statements.
type On struct {
	Node
	Events []Name `parser:"'on' @@ (',' @@)*" refers:"event"`
	Arc
}

var _ = define[On](spec{
	keywords: []string{"on"},
	clauses:  []clause{ifClause, doClause},
	standsIn: InMachine | InState,
	opens:    InOutcomes,
	examples: []string{
		"on A, B -> S", "on A, B do H", "on A do H() -> S | stay", "on A do H(x, y) { ok -> S }",
		"on A, B if G, not F(from), in S -> reenter S",
	},

	usage:      "`on Event -> State`, `on Event do Hook -> State` or `on Event do Hook { outcome -> State }`",
	moveHint:   moveIntoState,
	nestedHint: "write an outcome as `name -> State`, without `on`",
	synonyms:   map[string]string{"when": "on"},
	first:      eventName,
	later:      "a comma, `do` or ->",
	expects: func(before tokenList) string {
		if before.has("do") && !before.has("->") {
			return "->, { or " + endOfLine
		}
		return ""
	},
	hint: func(m mistake) string {
		found := m.found.text
		switch {
		case m.isInvalidName():
			return ""
		case m.isWrongArrow():
			return arrowHint
		case len(m.before) == 2 && (found == Ignore || found == Reject):
			return fmt.Sprintf("write `%s %s`", found, m.before.last().text)
		case found == "[" || found == "when":
			return "write a guard as `on Event if Guard -> State`"
		case found == "(" || m.before.has("(") && found != "->":
			return "types stand only in `event`; an arc passes the whole payload with `do Hook`, or part of it with `do Hook(name)`"
		case found == "do":
			return "one hook goes before the arrow: `on Event do Hook -> State`"
		}
		return ""
	},
	complete: func(typed wordList) Completion {
		switch {
		case typed.has("(") && !typed.has(")"):
			return Completion{Names: Parameters}
		case typed.last() == "do" && len(typed) > 1:
			return Completion{Names: ArcHooks}
		case typed.expectsItem():
			return Completion{Names: RuleEvents}
		case !typed.has("do") && !typed.has("->"):
			return Completion{Keywords: []string{"do", "->"}}
		}
		return Completion{}
	},
})

// Always is `always if G do Hook -> S`, or the same with a block of Outcome statements.
type Always struct {
	Node
	Keyword struct{} `parser:"'always'"`
	Arc
}

var _ = define[Always](spec{
	keywords: []string{"always"},
	clauses:  []clause{ifClause, doClause},
	standsIn: InMachine | InState,
	opens:    InOutcomes,
	examples: []string{"always if G do H -> S"},

	usage:    "`always if Guard -> State` or `always do Hook -> State`",
	moveHint: moveIntoState,
	first:    "`if`, `do` or ->",
	later:    "a comma, `do` or ->",
})

// Outcome is `name -> Target`, in the block of an On or Always.
type Outcome struct {
	Node
	Name   Name    `parser:"@@" refers:"outcome"`
	Target *Target `parser:"'->' @@"`
}

// An outcome has no keyword. It is known by its place, or by the arrow after its first word.
var outcomeSpec = define[Outcome](spec{
	standsIn: InOutcomes,
	examples: []string{"ok -> S"},

	usage: "each outcome as `name -> State`, on its own line or after ;",
	first: "->",
	later: "; or " + endOfLine,
	hint: func(m mistake) string {
		if m.isWrongArrow() && !m.isInvalidName() {
			return arrowHint
		}
		return ""
	},
})

// Decline is a rule without an arc: `ignore A, B`, `defer A` or `reject A if G "reason"`.
type Decline struct {
	Node
	// Verb is Ignore, Reject or Defer.
	Verb   string       `parser:"@('ignore' | 'reject' | 'defer')"`
	Events []Name       `parser:"@@ (',' @@)*" refers:"event"`
	If     []*Condition `parser:"('if' @@ (',' @@)*)?"`
	Reason *Text        `parser:"@@?"`
}

var _ = define[Decline](spec{
	keywords: []string{Ignore, Reject, Defer},
	clauses:  []clause{ifClause},
	standsIn: InMachine | InState,
	examples: []string{"ignore A", "reject A, B", "defer A", `reject A, B if G "reason"`},

	usage:    "`ignore A, B`, `defer A, B` or `reject A, B \"reason\"`",
	moveHint: moveIntoState,
	first:    eventName,
	later:    commaOrEnd,
	complete: completeList(RuleEvents),
})

// Otherwise is `otherwise ignore` or `otherwise reject "reason"`.
type Otherwise struct {
	Node
	Reject bool  `parser:"'otherwise' ('ignore' | @'reject')"`
	Reason *Text `parser:"@@?"`
}

var _ = define[Otherwise](spec{
	keywords: []string{"otherwise ignore", "otherwise reject"},
	standsIn: InState,
	examples: []string{"otherwise ignore", "otherwise reject"},

	usage:    "`otherwise ignore` or `otherwise reject`",
	moveHint: "put it in each state that needs it; for all states at once it would switch the check for undecided pairs off",
	synonyms: map[string]string{"default": "otherwise", "else": "otherwise"},
	first:    endOfLine,
	later:    endOfLine,
	hint: func(m mistake) string {
		// A keyword here is a wrong choice of word, and not the start of the next statement.
		if startsStatement(m.found.text) {
			return m.spec.usageHint()
		}
		return ""
	},
})

// After is `after 30s fire Event` or `after Hook fire Event`. It has a Duration or a Hook.
type After struct {
	Node
	Duration *Number `parser:"'after' (@@"`
	Hook     *Name   `parser:"  | @@)" refers:"hook"`
	Event    Name    `parser:"'fire' @@" refers:"event"`
}

var _ = define[After](spec{
	keywords: []string{"after"},
	clauses:  []clause{fireClause},
	standsIn: InMachine | InState,
	limit:    stateHookLimit,
	examples: []string{"after 1h30m fire A", "after H fire A"},

	usage:    "`after 30s fire Event` or `after Hook fire Event`",
	moveHint: moveIntoState,
	synonyms: map[string]string{"timeout": "after"},
	first:    "a duration or a hook name",
	later:    "`fire`",
	expects: func(before tokenList) string {
		if before.has("fire") {
			return endOfLine
		}
		return ""
	},
	hint: func(m mistake) string {
		last := m.before.last()
		switch {
		case m.found.text == "-":
			return "a time-out must be longer than zero"
		case last.kind == numberToken && m.found.kind == identToken && strings.TrimLeft(last.text, "0123456789.") == "":
			return "join the number and its unit, as in 30s, 5m or 1h30m"
		}
		return ""
	},
	complete: func(typed wordList) Completion {
		switch len(typed) {
		case 0:
			return Completion{Names: DurationHooks}
		case 1:
			return Completion{Keywords: []string{"fire"}}
		case 2:
			return Completion{Names: EventsWithoutPayload}
		}
		return Completion{}
	},
})

// Run is `run Hook(x) fire Event`.
type Run struct {
	Node
	Hook  Call `parser:"'run' @@"`
	Event Name `parser:"'fire' @@" refers:"event"`
}

var _ = define[Run](spec{
	keywords: []string{"run"},
	clauses:  []clause{fireClause},
	standsIn: InMachine | InState,
	limit:    stateHookLimit,
	examples: []string{"run H fire Done"},

	usage:    "`run Hook fire Event`",
	moveHint: moveIntoState,
	synonyms: map[string]string{"invoke": "run"},
	first:    "a hook name",
	later:    "`fire`",
})

// StateHook is `enter Hook(x)` or `exit Hook(x)`, or the same after `before`.
type StateHook struct {
	Node
	Before bool `parser:"@'before'?"`
	Exit   bool `parser:"('enter' | @'exit')"`
	Hook   Call `parser:"@@"`
}

var _ = define[StateHook](spec{
	keywords: []string{"enter", "exit", "before enter", "before exit"},
	standsIn: InState,
	limit:    stateHookLimit,
	examples: []string{"enter H", "exit H(from, event, to)", "before enter H", "before exit H"},

	usage:    "`enter Hook` or `exit Hook(param)`, with `before` in front if the hook can refuse the step",
	moveHint: moveIntoState,
	synonyms: map[string]string{"entry": "enter", "leave": "exit"},
	first:    "a hook name",
	later:    endOfLine,
	hint: func(m mistake) string {
		if m.found.text == "," {
			return fmt.Sprintf("give each hook an `%s` line of its own", m.before[0].text)
		}
		return ""
	},
	complete: completeOne(StateHooks),
})

// BeforeEach is `before each Hook(x)`.
type BeforeEach struct {
	Node
	Hook Call `parser:"'before' 'each' @@"`
}

var _ = define[BeforeEach](spec{
	keywords: []string{"before each"},
	standsIn: InMachine | InState,
	limit:    stateHookLimit,
	examples: []string{"before each H(from, event, to)"},

	usage:    "`before each Hook(from, event, to)`",
	moveHint: moveIntoParent,
	first:    "a hook name",
	later:    endOfLine,
})
