package syntax

import (
	"fmt"
	"slices"
	"strings"
)

// This file knows what people bring along from UML, PlantUML, SCXML, XState, stateless and other
// state-machine tools. Each function returns a fix that shows how this language says the same, or "".

// These fixes answer several foreign spellings each.
const (
	arcInStateHint     = "an arc stands in the state that it leaves, and is written `on Event -> State`"
	guardHint          = "a guard is part of a rule: `on Event if Guard -> State`"
	elseHint           = "for the case that no guard holds, add a rule without `if`, such as `on Event -> State`"
	otherEventsHint    = "for all other events, write `otherwise ignore` or `otherwise reject`"
	alwaysHint         = "an arc without an event is written `always if Guard -> State`"
	deferHint          = "write `defer Event` to hold an event until the state has changed"
	jobHint            = "write `run Hook fire Event` for work that goes on while the state lasts"
	jobResultHint      = "a job fires one event with its results and its error: write `run Hook fire Event`, and then `on Event do Hook { ok -> A; failed -> B }`"
	historyHint        = "a history is a target, and needs no declaration: `-> history Parent`, `-> deep history Parent` or `-> history Parent else State`"
	regionsHint        = "regions are the states directly inside a parallel state: `parallel state Name { state A { ... }; state B { ... } }`"
	severalTargetsHint = "name one state for each region, as in `A + B`"
	joinHint           = "to wait for several regions, write `always if in A, in B -> State` in their parallel state"
	internalHint       = "write `internal event Name` for an event that only the program itself sends"
	stayHint           = "write `on Event do Hook` for an arc that stays in its state"
)

// foreignWords has the fix for each word with which another tool starts a statement.
// The words are in lower case and have no underscores.
var foreignWords = byWord(map[string]string{
	"start init initialstate initialtransition": "write `initial State`",
	"terminal end":                          "write `final state Name { ... }`",
	"states configure substate substateof":  "write `state Name { ... }` for each state, and put its children between the braces",
	"events trigger triggers signal public": "write `event A, B`",
	"private protected local hidden":        internalHint,
	"region regions orthogonal concurrent":  regionsHint,
	"-- ||":                                 regionsHint,
	"fork":                                  "to enter several regions at once, write `on Event -> A + B`",
	"join":                                  joinHint,
	"history deep shallow deephistory shallowhistory": historyHint,

	"when transition transitions permit goto target": "write `on Event -> State`",
	"if guard guards cond condition unless permitif": guardHint,
	"ignoreif":                               "write `ignore Event if Guard`",
	"permitreentry":                          "write `on Event -> reenter`",
	"permitdynamic":                          "write `on Event do Hook -> A | B`",
	"internaltransition action actions":      stayHint,
	"else":                                   elseHint + "; " + otherEventsHint,
	"default onunhandledtrigger":             otherEventsHint,
	"choice junction auto eventless":         alwaysHint,
	"postpone deferred stash hold":           deferHint,
	"timeout timer delay wait every":         "write `after 30s fire Event`",
	"invoke spawn activity activities async": jobHint,
	"do":                                     jobHint + ", or `on Event do Hook` for the hook of an arc",
	"ondone onerror":                         jobResultHint + "; " + joinHint,

	"entry onentry onenter enterstate": "write `enter Hook`",
	"onentryfrom":                      "write `enter Hook(event)`, which is told the event",
	"leave onexit onleave leavestate":  "write `exit Hook`",
	"beforeevent afterevent ontransition ontransitioning ontransitioned": "write `before each Hook(from, event, to)`",
	"raise send emit":                   "a hook raises an event by calling Raise, in Go",
	"context datamodel data var assign": "a machine holds no data; keep it in the Go type that has the hooks",

	"# ' % note": commentHint,
	"\x1b":       "remove the colour codes that came along from a terminal",
	"package":    "remove the line: the package is the output folder's, or the one given with --package",
})

// byWord turns a map whose keys list several words into one that has a key for each word.
func byWord(hints map[string]string) map[string]string {
	each := map[string]string{}
	for words, hint := range hints {
		for word := range strings.FieldsSeq(words) {
			each[word] = hint
		}
	}
	return each
}

// foreignStatementHint is for a statement that starts with no keyword.
func foreignStatementHint(words wordList) string {
	// This leaves the name of an XML element, or of a method in a chain of calls.
	if len(words) > 1 && isOneOf(words[0], "<.") {
		words = words[1:]
	}
	text := strings.Join(words, "")
	word := strings.ToLower(strings.ReplaceAll(words.first(), "_", ""))
	switch {
	case strings.HasPrefix(text, "[*]"):
		return "write `initial State` for the first state"
	case strings.HasPrefix(text, "[H") || strings.HasPrefix(text, "H*"):
		return historyHint
	case word == "[":
		return guardHint
	case word == arrowClause.word:
		return alwaysHint
	case !slices.Contains([]string{elseWord, "ondone", "onerror"}, word) && len(words) > 1 && words[1] == arrowClause.word:
		return arcInStateHint // The word is the name of a state.
	case foreignWords[word] != "":
		return foreignWords[word]
	case strings.HasSuffix(text, "/"+Defer):
		return deferHint
	case len(words) > 1 && isOneOf(words[1], "/["):
		return "write `on Event if Guard do Hook -> State`, with only the parts that you need"
	}
	return ""
}

// isRegionSeparator reports whether a statement is the line that PlantUML puts between regions.
func isRegionSeparator(raw *rawStmt) bool {
	isText := func(t token) bool { return t.kind != symbolToken }
	return (raw.firstWord() == "--" || raw.firstWord() == "||") && raw.open == nil && !slices.ContainsFunc(raw.tokens, isText)
}

// wrapsForeignCondition reports whether a line breaks just before or after && or ||. That is one
// mistake in one statement. first and second are the tokens after the break.
func wrapsForeignCondition(before, first, second token) bool {
	isOperator := func(t token) bool { return t.text == "&&" || t.text == "||" }
	return isOperator(before) && !before.startsLine || isOperator(first) && !second.startsLine
}

// opensForeignObject reports whether a statement's braces are those of JavaScript or JSON, as in `on: {`.
// Nothing inside them is worth a message of its own.
func opensForeignObject(raw *rawStmt) bool { return len(raw.tokens) == 2 && raw.tokens[1].text == ":" }

// foreignStateHint is for a mistake in a State.
func foreignStateHint(m mistake) string {
	rest := strings.ToLower(m.found.text + strings.Join(m.after, ""))
	switch {
	case m.keyword == nil && (m.found.text == "final" || m.found.text == "parallel"):
		return "a state is final or parallel, and not both; make a leaf of each region a `final state`"
	case m.keyword == nil && m.before[0].text == "parallel":
		return regionsHint
	case m.keyword == nil || len(m.typed) == 0:
		return ""
	case strings.Contains(rest, historyWord):
		return historyHint
	case strings.Contains(rest, "parallel"):
		return regionsHint
	case strings.HasPrefix(rest, "<<"):
		return foreignWords[strings.Trim(rest, "<>")]
	}
	return ""
}

// foreignEventHint is for a mistake in an Events.
func foreignEventHint(m mistake) string {
	isMarker := func(word string) bool { return word == "internal" || foreignWords[word] == internalHint }
	switch {
	case m.keyword == nil && (m.found.text == "on" || m.found.text == "transition" || m.after.has(doClause.word)):
		return stayHint
	case m.keyword == nil, !m.inParens() && (isMarker(m.found.text) || isMarker(m.typed.last())):
		return internalHint
	}
	return ""
}

// foreignArcHint is for a mistake in an On or Always.
func foreignArcHint(m mistake) string {
	found := m.found.text
	guard := foreignGuardHint(m)
	inEvents := m.clause.word == "" && !m.spec.startsWithClause
	switch {
	case inEvents && len(m.typed) == 0 && found == "*":
		return otherEventsHint
	case inEvents && (len(m.typed) == 0 && (found == arrowClause.word || found == "[") || m.typed.first() == ifClause.word):
		return alwaysHint
	case inEvents && found == "." && (m.typed.last() == "done" || m.typed.last() == "error"):
		return foreignWords["ondone"]
	case found == "/" && m.after.first() == Defer:
		return deferHint
	case found == "/":
		return fmt.Sprintf("write a hook as `%s do Hook -> State`", m.ruleHead())
	case !m.spec.startsWithClause && m.clause.word != arrowClause.word && (found == Ignore || found == Reject || found == Defer):
		return declineInstead(m)
	case guard != "":
		return guard
	case m.isInvalidName() || len(m.typed) == 0 || m.clause.word == arrowClause.word:
		return ""
	case m.isWrongArrow() || slices.Contains([]string{"then", "goto", "to"}, found):
		return arrowHint
	case found == "(":
		return "types stand only in `event`; an arc passes the whole payload with `do Hook`, or part of it with `do Hook(name)`"
	}
	return ""
}

// declineInstead is for an arc such as `on Event ignore`.
func declineInstead(m mistake) string {
	if len(m.typed) == 1 {
		return fmt.Sprintf("write `%s %s`", m.found.text, m.typed[0])
	}
	return fmt.Sprintf("start the rule with that word: `%s A, B` or `%[1]s A, B if Guard`", m.found.text)
}

// foreignGuardHint is for a mistake in or near the conditions of any rule.
func foreignGuardHint(m mistake) string {
	example := func(conditions string) string {
		if m.spec.opens == 0 {
			return "`" + m.ruleHead() + " if " + conditions + "`"
		}
		return "`" + m.ruleHead() + " if " + conditions + " -> State`"
	}
	switch m.found.text {
	case "[", "when", "where", "while", "guard", "cond":
		return "write a guard as " + example("Guard")
	case "unless", "!", "~", "¬":
		if m.after.first() != "=" && m.after.first() != ">" {
			return "write `not` to reverse a condition: " + example("not Guard")
		}
	case elseWord:
		return elseHint
	case inStateWord, notWord:
		if m.clause.word == "" {
			return "conditions start with `if`: " + example("in State, not Guard")
		}
	}
	if m.clause.word != ifClause.word {
		return ""
	}
	switch m.found.text {
	case "&&", "&", "and", "+", ifClause.word:
		return "put a comma between conditions that must all hold: " + example("A, B")
	case "||", "|", "or":
		return "write one rule for each alternative, or let one guard test both"
	case "(":
		return "write conditions without parentheses around them: " + example("A, not B")
	case "=", "<", ">", "!", ".", "is":
		isArrow := m.found.text == "=" && m.after.first() == ">"
		if !isArrow {
			return "a condition is `in State`, or the name of a guard, which is a Go method; compare values there: " + example("Guard(param)")
		}
	}
	return ""
}

// foreignTargetHint is for a mistake after an arrow or `initial`.
func foreignTargetHint(m mistake) string {
	found := m.found.text
	last := m.before.last().text
	rest := found + strings.Join(m.after, "")
	isHistory := func(word string) bool {
		return slices.Contains([]string{historyWord, deepWord, "shallow", "hist", "h"}, strings.ToLower(word))
	}
	switch {
	case strings.HasPrefix(rest, "[*]"):
		return "name a state that is declared with `final state Name`"
	case last == elseWord && !m.rest.has(historyWord):
		return elseHint
	case rest == "[H]" || rest == "[H*]" || found == "*" || found == "." && isHistory(m.after.first()):
		return historyHint
	case found == "." || found == "#":
		return "name the state alone, since state names are unique in the whole machine"
	case found == "," || found == "&" || found == "&&" || found == "and":
		return "to enter several regions at once, write `A + B`"
	case found == "||" || found == "or" && !m.rest.has(historyWord):
		return "to choose between targets, write `do Hook -> A | B`"
	case startsStatement(found) || found == "[" || found == "/":
		return ""
	case isHistory(found) || slices.ContainsFunc(m.rest, isHistory):
		return historyHint
	}
	return ""
}
