package syntax

import (
	"cmp"
	"fmt"

	"github.com/alecthomas/participle/v2/lexer"
)

// This file has the rules, which say what a state does with an event.

// Arc is the part that On and Always share: `if G do Hook(x) -> S | T`.
type Arc struct {
	If      []*Condition
	Hook    *Call
	Targets []*Target
}

// parse reads the rest of a statement. Most lines of a large file are arcs, so their grammar is not left to participle.
func (a *Arc) parse(lex *lexer.PeekingLexer) (err error) {
	a.If, err = parseList[Condition](lex, ifClause.word, ",")
	if err != nil {
		return err
	}
	hasHook := skip(lex, doClause.word)
	if hasHook {
		a.Hook = &Call{}
		if err := a.Hook.Parse(lex); err != nil {
			return unexpected(lex)
		}
	}
	a.Targets, err = parseList[Target](lex, arrowClause.word, "|")
	return err
}

// On is `on A, B if G do Hook(x) -> S | T`, or the same with a block of Outcome statements.
type On struct {
	Node
	Events []Name `refers:"event"`
	Arc
}

// Parse implements participle.Parseable.
func (on *On) Parse(lex *lexer.PeekingLexer) error {
	events, err := parseList[Name](lex, "on", ",")
	if err != nil {
		return err
	}
	for _, name := range events {
		on.Events = append(on.Events, *name)
	}
	return on.parse(lex)
}

var onSpec = define[On](spec{
	keywords: []string{"on"},
	clauses:  []clause{ifClause, doClause, arrowClause},
	standsIn: InMachine | InState,
	opens:    InOutcomes,
	examples: []string{
		"on A, B -> S", "on A, B do H", "on A do H() -> S | stay", "on A do H(x, y) { ok -> S }",
		"on A, B if G, not F(from), in S -> reenter S", "on A do H -> history S else T | deep history S + T",
	},

	usage:      "`on Event -> State`, `on Event do Hook -> State` or `on Event do Hook { outcome -> State }`",
	moveHint:   moveIntoState,
	nestedHint: "write an outcome as `name -> State`, without `on`",
	first:      eventName,
	later:      "a comma, `if`, `do` or ->",
	hint:       arcHint,
	complete:   completeArc,
})

// arcHint is for the mistakes of an On or Always.
func arcHint(m mistake) string {
	found := m.found.text
	hasPassed := func(c clause) bool { return m.clause.word == c.word }
	switch {
	case m.inParens():
		return argumentHint
	case found == ifClause.word && (hasPassed(doClause) || hasPassed(arrowClause)):
		return fmt.Sprintf("the conditions go before `do` and the arrow: `%s if Guard do Hook -> State`", m.ruleHead())
	case found == doClause.word && (hasPassed(doClause) || hasPassed(arrowClause)):
		return fmt.Sprintf("one hook goes before the arrow: `%s do Hook -> State`", m.ruleHead())
	case m.found.kind == stringToken && m.before.last().text == Reject:
		return "only a rule of its own has a reason: `reject Event if Guard \"reason\"`"
	case hasPassed(arrowClause):
		return cmp.Or(foreignTargetHint(m), foreignArcHint(m))
	}
	return foreignArcHint(m)
}

// Always is `always if G do Hook -> S`, or the same with a block of Outcome statements.
type Always struct {
	Node
	Arc
}

// Parse implements participle.Parseable.
func (a *Always) Parse(lex *lexer.PeekingLexer) error {
	lex.Next() // This is the keyword.
	return a.parse(lex)
}

var alwaysSpec = define[Always](spec{
	keywords: []string{"always"},
	clauses:  []clause{ifClause, doClause, arrowClause},
	standsIn: InMachine | InState,
	opens:    InOutcomes,
	examples: []string{"always -> S", "always if G do H -> S", "always if not in S, G do H { ok -> S }"},

	usage:            "`always if Guard -> State` or `always do Hook -> State`",
	moveHint:         moveIntoState,
	nestedHint:       "move it into the state; an outcome is written `name -> State`",
	first:            "`if`, `do` or ->",
	later:            "`if`, `do` or ->",
	startsWithClause: true,
	hint:             arcHint,
	complete:         completeArc,
})

// Outcome is `name -> Target`, in the block of an On or Always.
type Outcome struct {
	Node
	Name   Name    `parser:"@@" refers:"outcome"`
	Target *Target `parser:"'->' @@"`
}

// An outcome has no keyword. It is known by its place, or by the arrow after its first word.
var outcomeSpec = define[Outcome](spec{
	clauses:  []clause{arrowClause},
	standsIn: InOutcomes,
	examples: []string{"ok -> S"},

	usage: "each outcome as `name -> State`, on its own line or after ;",
	first: "->",
	later: "; or " + endOfLine,
	hint: func(m mistake) string {
		switch {
		case m.found.text == ifClause.word || len(m.before) == 1 && m.found.text == "[":
			return "an outcome has no conditions; let the hook choose, or guard the whole arc: `on Event if Guard do Hook { ... }`"
		case m.found.text == ",":
			return ""
		case m.isWrongArrow() && !m.isInvalidName():
			return arrowHint
		case m.clause.word == arrowClause.word:
			return foreignTargetHint(m)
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

var declineSpec = define[Decline](spec{
	keywords: []string{Ignore, Reject, Defer},
	clauses:  []clause{ifClause},
	standsIn: InMachine | InState,
	examples: []string{"ignore A", "reject A, B", "defer A", `reject A, B if G "reason"`},

	usage:    "`ignore A, B`, `defer A, B` or `reject A, B \"reason\"`",
	moveHint: moveIntoState,
	first:    eventName,
	later:    "a comma, `if` or " + endOfLine,
	expects: func(before tokenList) string {
		isReject := before[0].text == Reject
		switch {
		case before.endsInString():
			return endOfLine
		case isReject && before.has(ifClause.word):
			return "a comma, a reason in double quotes or " + endOfLine
		case isReject:
			return "a comma, `if`, a reason in double quotes or " + endOfLine
		case before.has(ifClause.word):
			return commaOrEnd
		}
		return ""
	},
	hint: declineHint,
	complete: func(p partial) Completion {
		switch {
		case p.clause.word == ifClause.word:
			return completeConditions(p.rest, nil)
		case p.rest.expectsItem():
			return Completion{Names: RuleEvents}
		}
		return Completion{Keywords: []string{ifClause.word}}
	},
})

func declineHint(m mistake) string {
	verb := m.before[0].text
	found := m.found.text
	switch {
	case m.inParens():
		return argumentHint
	case m.before.endsInString() && !startsStatement(found):
		return "a rule has one reason, which comes last: `reject A, B if Guard \"reason\"`"
	case m.found.kind == stringToken && m.before.last().text == ",":
		return "remove the comma before the reason"
	case found == arrowClause.word || found == doClause.word:
		return fmt.Sprintf("`%s` has no hook and no target; an arc is written `on Event do Hook -> State`", verb)
	case verb == Defer && (found == "until" || found == "to"):
		return "write `defer Event` alone; the event is offered again whenever a state has been left"
	case len(m.before) == 1 && found == "*":
		return otherEventsHint
	case len(m.before) == 2 && m.before.last().text == ifClause.word:
		return fmt.Sprintf("name the events first: `%s A, B if Guard`", verb)
	}
	return foreignGuardHint(m)
}

// Otherwise is `otherwise ignore` or `otherwise reject "reason"`.
type Otherwise struct {
	Node
	Reject bool  `parser:"'otherwise' ('ignore' | @'reject')"`
	Reason *Text `parser:"@@?"`
}

var otherwiseSpec = define[Otherwise](spec{
	keywords: []string{"otherwise ignore", "otherwise reject"},
	standsIn: InState,
	examples: []string{"otherwise ignore", "otherwise reject", `otherwise reject "reason"`},

	usage:    "`otherwise ignore`, `otherwise reject` or `otherwise reject \"reason\"`",
	moveHint: "put it in each state that needs it; for all states at once it would switch the check for undecided pairs off",
	first:    endOfLine,
	later:    endOfLine,
	hint: func(m mistake) string {
		switch found := m.found.text; {
		case found == arrowClause.word || found == doClause.word:
			return "`otherwise` takes no arc; " + elseHint
		case found == Defer:
			return "name the events to hold: `defer A, B`"
		case found == ifClause.word:
			return "`otherwise` has no conditions; name the events: `reject A, B if Guard`"
		case startsStatement(found):
			// A keyword here is a wrong choice of word, and not the start of the next statement.
			return m.spec.usageHint()
		}
		return ""
	},
})
