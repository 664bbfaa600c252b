package syntax

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// otherTools maps words from other state-machine languages to ours.
var otherTools = map[string]string{
	"entry": "enter", "leave": "exit", "default": "otherwise", "else": "otherwise", "start": "initial", "init": "initial",
	"when": "on", "timeout": "after", "terminal": "final state",
}

func (p *parser) reportUnknownStatement(ph *phrase, where place) {
	var keywords []string
	for _, keyword := range slices.Sorted(maps.Keys(forms)) {
		if forms[keyword].standsIn&where != 0 {
			keywords = append(keywords, keyword)
		}
	}
	first := ph.first()
	d := p.found.Add(diag.Syntax, first.span(), "a statement cannot start with %s", describe(first))
	switch closest := diag.Closest(first.text, keywords); {
	case first.text == "#":
		d.Suggest("comments start with //")
	case first.text == "as" || first.text == "was":
		d.Suggest("%s, on the same line", storedNameElsewhere)
	case first.text == "do" || first.text == ",":
		d.Suggest("move it to the end of the line above; a line may break after a comma, ->, | or (")
	case otherTools[first.text] != "":
		d.Suggest("here the word is `%s`", otherTools[first.text])
	case closest != "":
		d.Suggest("did you mean `%s`?", closest)
	case ph.looksLikeOutcome():
		d.Suggest("an arc stands in the state that it leaves, and is written `on Event -> State`")
	case first.text == "package":
		d.Suggest("remove the line: the package is the output folder's, or the one given with --package")
	default:
		d.Suggest("start it with %s", diag.Join(keywords, "or"))
	}
}

// reportUnexpected explains why token i, or the end if there is none, cannot come next.
func (p *parser) reportUnexpected(ph *phrase, f *form, i int) {
	tokens := ph.tokens
	if i == 0 {
		p.found.Add(diag.Syntax, tokens[0].span(), "expected an outcome name, found %s", describe(tokens[0])).Suggest("write %s", f.example)
		return
	}
	last := tokens[i-1]
	if startsStoredName(tokens, i-1) {
		// The parser has taken the keyword for a name, and stopped at the string.
		p.found.Add(diag.Syntax, last.span(), "%s cannot stand here", describe(last)).Suggest("%s", storedNameHint(tokens, i-1, f))
		return
	}
	at, found, fix := diag.Span{Start: last.span().End, End: last.span().End}, endOfLine, "write "+f.example
	if i < len(tokens) {
		at, found = tokens[i].span(), describe(tokens[i])
		fix = cmp.Or(storedNameHint(tokens, i, f), habitHint(tokens[:i], tokens[i], f), fix)
	} else if ph.open != nil {
		at, found = ph.open.span(), "{"
	} else if rest := strings.TrimLeft(p.file.Source[at.End.Offset:], " \t"); strings.HasPrefix(rest, ";") || strings.HasPrefix(rest, "}") {
		found = rest[:1]
	}
	p.found.Add(diag.Syntax, at, "expected %s after %s, found %s", expected(tokens[:i], f), describe(last), found).Suggest("%s", fix)
}

// expected says what could follow the tokens of a statement so far.
func expected(before []token, f *form) string {
	last, keyword := before[len(before)-1].text, before[0].text
	has := func(text string) bool { return hasToken(before[1:], text) }
	afterString := before[len(before)-1].kind == stringToken
	depth := 0
	for _, t := range before {
		depth += nesting(t.text)
	}
	switch {
	case len(before) == 1 && keyword == "final" && f == stateForm:
		return "`state`"
	case len(before) == 1 || len(before) == 2 && keyword == "final" && f == stateForm:
		return f.first
	case depth > 0 && (last == "(" || last == ","):
		return "a parameter name or )"
	case depth > 0 && keyword == "event" && (before[len(before)-2].text == "(" || before[len(before)-2].text == ","):
		return "a Go type or )"
	case depth > 0:
		return "a comma or )"
	case last == "->" || last == "|":
		return "a target state"
	case f == outcomeForm:
		return f.later
	case last == "do":
		return "a hook name"
	case last == "as" || last == "was" || last == "," && f == stateForm:
		return "a name in double quotes"
	case last == "," || last == "=" || last == "fire":
		return "an event name"
	case f == stateForm && has("was"):
		return "a comma or {"
	case f == stateForm && afterString:
		return "`was` or {"
	case keyword == "event" && afterString && before[len(before)-2].text == "as":
		return "`was`, a comma or " + endOfLine
	case keyword == "event" && afterString:
		return "a comma or " + endOfLine
	case keyword == "event" && last == ")":
		return "`as`, `was`, a comma or " + endOfLine
	case keyword == "group" && !has("="):
		return "="
	case has("->"):
		return "| or " + endOfLine
	case keyword == "on" && has("do"):
		return "->, { or " + endOfLine
	case keyword == "after" && has("fire"), keyword == "import" && afterString:
		return endOfLine
	}
	return f.later
}

func hasToken(tokens []token, text string) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return t.text == text })
}

// habitHint recognises what people bring along from other languages and from word processors.
func habitHint(before []token, t token, f *form) string {
	last := before[len(before)-1]
	inCall := f == forms["on"] && (t.text == "(" || hasToken(before, "("))
	touching := last.span().End.Offset == int(t.offset)
	switch {
	case t.text == "#":
		return "comments start with //"
	case isOneOf(t.text, "'“”‘’„«"):
		return `use straight double quotes: "..."`
	case f == forms["after"] && t.text == "-":
		return "a time-out must be longer than zero"
	case f == forms["after"] && last.kind == numberToken && t.kind == identToken && strings.TrimLeft(last.text, "0123456789.") == "":
		return "join the number and its unit, as in 30s, 5m or 1h30m"
	case f == stateHookForm && t.text == ",":
		return fmt.Sprintf("give each hook an `%s` line of its own", before[0].text)
	case touching && t.text == "-" && last.kind == identToken && (f == stateForm || f == forms["event"]):
		return "write _ in the name; `as \"...\"` after it can keep the dash in what is printed and stored"
	case touching && last.kind == identToken && (t.text == "-" || t.text == "."), t.kind == numberToken:
		return "a name has only letters, digits and _, and does not start with a digit"
	case (f == forms["on"] || f == outcomeForm) && isOneOf(t.text, "=-–—>→:"):
		return "write the arrow as ->"
	case f == forms["on"] && len(before) == 2 && (t.text == "ignore" || t.text == "reject"):
		return fmt.Sprintf("write `%s %s`", t.text, last.text)
	case f == forms["on"] && (t.text == "[" || t.text == "if" || t.text == "when"):
		return "a guard is a hook with an outcome that rejects: `on Event do Check { ok -> State; no -> reject }`"
	case inCall && t.text != "->":
		return "types stand only in `event`; an arc passes the whole payload with `do Hook`, or part of it with `do Hook(name)`"
	case t.text == "as" && hasToken(before, "was"):
		return "put `as` before `was`"
	case t.text == "do" && f == forms["on"]:
		return "one hook goes before the arrow: `on Event do Hook -> State`"
	case f == forms["initial"] && last.text == "state":
		return fmt.Sprintf("write `initial %s` and `state %[1]s { ... }` as two statements", t.text)
	case forms[t.text] != nil && last.kind == identToken && f != forms["otherwise"] && t.text != "final":
		return "start each statement on a new line, or put ; between them"
	}
	return ""
}

func describe(t token) string {
	if r, _ := utf8.DecodeRuneInString(t.text); !unicode.IsGraphic(r) || unicode.IsMark(r) {
		return fmt.Sprintf("the invisible character %U", r)
	}
	return "`" + shorten(t.text) + "`"
}

// quote returns the start of a statement as written.
func (p *parser) quote(ph *phrase) string {
	span := ph.span()
	return shorten(p.file.Source[span.Start.Offset:span.End.Offset])
}

func shorten(text string) string {
	short := fmt.Sprintf("%.60s", restOfLine(text))
	if short != text {
		short += "..."
	}
	return short
}
