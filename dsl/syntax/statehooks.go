package syntax

import (
	"fmt"
	"strings"
)

// This file has the statements that belong to a visit to a state: its time-outs, jobs and hooks.

// After is `after 30s fire Event` or `after Hook fire Event`. It has a Duration or a Hook.
type After struct {
	Node
	Duration *Number `parser:"'after' (@@"`
	Hook     *Call   `parser:"  | @@)"`
	Event    Name    `parser:"'fire' @@" refers:"event"`
}

var afterSpec = define[After](spec{
	keywords: []string{"after"},
	clauses:  []clause{fireClause},
	standsIn: InMachine | InState,
	limit:    stateHookLimit,
	examples: []string{"after 1h30m fire A", "after H fire A", "after H(from, event) fire A"},

	usage:    "`after 30s fire Event` or `after Hook fire Event`",
	moveHint: moveIntoState,
	first:    "a duration or a hook name",
	later:    "`fire`",
	hint: func(m mistake) string {
		last := m.before.last()
		switch {
		case len(m.before) == 2 && (last.text == "each" || last.text == "enter" || last.text == "exit"):
			return "`after` starts a time-out; a hook is written `enter Hook`, `exit Hook` or `before each Hook`"
		case m.found.text == arrowClause.word || m.found.text == doClause.word || m.found.text == ifClause.word || m.found.text == "/":
			return "a time-out only fires an event: write `after 30s fire Event`, and then a rule such as `on Event -> State`"
		case m.found.text == "-":
			return "a time-out must be longer than zero"
		case last.kind == numberToken && m.found.kind == identToken && strings.TrimLeft(last.text, "0123456789.") == "":
			return "join the number and its unit, as in 30s, 5m or 1h30m"
		}
		return ""
	},
	complete: func(p partial) Completion {
		switch {
		case p.clause.word != fireClause.word:
			return completeCall(p.rest, DurationHooks, NoNames, []string{fireClause.word})
		case len(p.rest) == 0:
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

var runSpec = define[Run](spec{
	keywords: []string{"run"},
	clauses:  []clause{fireClause},
	standsIn: InMachine | InState,
	limit:    stateHookLimit,
	examples: []string{"run H fire Done", "run H(x, from) fire Done"},

	usage:    "`run Hook fire Event`",
	moveHint: moveIntoState,
	first:    "a hook name",
	later:    "`fire`",
	hint: func(m mistake) string {
		switch {
		case m.inParens():
			return argumentHint
		case m.isInvalidName() || len(m.before) == 1 || startsStatement(m.found.text):
			return ""
		}
		return jobResultHint
	},
	complete: func(p partial) Completion {
		switch {
		case p.clause.word != fireClause.word:
			return completeCall(p.rest, JobHooks, EnteringParameters, []string{fireClause.word})
		case len(p.rest) == 0:
			return Completion{Names: JobEvents}
		}
		return Completion{}
	},
})

// StateHook is `enter Hook(x)` or `exit Hook(x)`, or the same after `before`.
type StateHook struct {
	Node
	Before bool `parser:"@'before'?"`
	Exit   bool `parser:"('enter' | @'exit')"`
	Hook   Call `parser:"@@"`
}

var stateHookSpec = define[StateHook](spec{
	keywords: []string{"enter", "exit", "before enter", "before exit"},
	standsIn: InState,
	limit:    stateHookLimit,
	examples: []string{"enter H", "exit H(from, event, to)", "before enter H", "before exit H"},

	usage:    "`enter Hook` or `exit Hook(param)`, with `before` in front if the hook can refuse the step",
	moveHint: moveIntoState,
	first:    "a hook name",
	later:    endOfLine,
	hint:     stateHookHint,
	complete: func(p partial) Completion {
		hooks := StateHooks
		if p.keyword.has("before") {
			hooks = BeforeHooks
		}
		if p.keyword.has("exit") {
			return completeCall(p.rest, hooks, LeavingParameters, nil)
		}
		return completeCall(p.rest, hooks, EnteringParameters, nil)
	},
})

// stateHookHint is for the mistakes of a StateHook or BeforeEach.
func stateHookHint(m mistake) string {
	keyword := strings.Join(m.keyword, " ")
	switch {
	case m.keyword == nil:
		return "write `before enter Hook`, `before exit Hook` or `before each Hook`"
	case m.inParens():
		return argumentHint
	case m.found.text == ",":
		return fmt.Sprintf("give each hook a line of its own that starts with `%s`", keyword)
	case m.found.text == ifClause.word || m.found.text == "[":
		return "only a rule has conditions; let the hook decide, from the step that it is passed: `" + keyword + " Hook(from, event, to)`"
	case len(m.typed) == 0 && isOneOf(m.found.text, "/:="), len(m.typed) == 1 && m.typed[0] == doClause.word:
		return fmt.Sprintf("write `%s Hook`, with nothing between the two", keyword)
	}
	return ""
}

// BeforeEach is `before each Hook(x)`.
type BeforeEach struct {
	Node
	Hook Call `parser:"'before' 'each' @@"`
}

var beforeEachSpec = define[BeforeEach](spec{
	keywords: []string{"before each"},
	standsIn: InMachine | InState,
	limit:    stateHookLimit,
	examples: []string{"before each H(from, event, to)"},

	usage:    "`before each Hook(from, event, to)`",
	moveHint: moveIntoParent,
	first:    "a hook name",
	later:    endOfLine,
	hint:     stateHookHint,
	complete: func(p partial) Completion { return completeCall(p.rest, BeforeHooks, ArcParameters, nil) },
})
