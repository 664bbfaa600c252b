package syntax

import (
	"cmp"
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/internal/limit"
)

// This file has the statements that lay a machine out: its imports, states, events and groups.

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
	examples: []string{"machine M { state S }", "parallel machine M { state S }"},

	usage:    "`machine Name { ... }` or `parallel machine Name { ... }`",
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

var importSpec = define[Import](spec{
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

var stateSpec = define[State](spec{
	keywords:    []string{"state", "final state", "parallel state"},
	clauses:     []clause{asClause, wasClause},
	standsIn:    InMachine | InState,
	opens:       InState,
	examples:    []string{"state S { ignore A }", `final state S as "s" was "r", "q"`, "parallel state S { state T }"},
	isStructure: true,

	usage:          "`state Name { ... }`, `parallel state Name { ... }` or `final state Name as \"stored\" was \"old\" { ... }`",
	moveHint:       moveIntoParent,
	storedNameHint: "`as` and `was` go between the state's name and its {: `state Name as \"stored\" was \"old\" { ... }`",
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
	hint: func(m mistake) string { return cmp.Or(dashedNameHint(m), foreignStateHint(m)) },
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

var eventsSpec = define[Events](spec{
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
		return cmp.Or(dashedNameHint(m), foreignEventHint(m))
	},
})

// Group is `group Name = A, B`.
type Group struct {
	Node
	Name    Name   `parser:"'group' @@" declares:"group"`
	Members []Name `parser:"'=' @@ (',' @@)*" refers:"event"`
}

var groupSpec = define[Group](spec{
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
	complete: func(p partial) Completion {
		if p.clause.word == "=" && p.rest.expectsItem() {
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

var initialSpec = define[Initial](spec{
	keywords:    []string{"initial"},
	standsIn:    InMachine | InState,
	examples:    []string{"initial S", "initial deep history S else T", "initial S + T"},
	isStructure: true,

	usage:    "`initial Name` on a line of its own",
	moveHint: moveIntoParent,
	first:    "a state name",
	later:    "+ or " + endOfLine,
	hint: func(m mistake) string {
		if m.before.last().text == "state" && !m.isInvalidName() {
			return fmt.Sprintf("write `initial %s` and `state %[1]s { ... }` as two statements", m.found.text)
		}
		return foreignTargetHint(m)
	},
	complete: func(p partial) Completion { return completeTarget(p.rest, InnerStates, nil) },
})
