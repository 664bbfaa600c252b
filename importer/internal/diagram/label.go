package diagram

import (
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// label is the text on an arrow, read as UML's `trigger [guard] / action`. Each part is optional.
type label struct {
	trigger, guard, action string
}

// elseGuard holds when no other guard does.
const elseGuard = "else"

func parseLabel(lines []string) (l label) {
	text := unquote(strings.Join(strings.Fields(strings.Join(lines, " ")), " "))
	l.trigger, l.action = cutAction(withoutNumbering(text))
	before, rest, opens := strings.Cut(l.trigger, "[")
	if end := strings.LastIndexByte(rest, ']'); opens && end >= 0 && !isIndex(before, rest[:end], rest[end+1:]) {
		l.guard = strings.TrimSpace(strings.ReplaceAll(rest[:end], "] [", " && "))
		l.trigger = strings.TrimSpace(strings.TrimSpace(before) + rest[end+1:])
	}
	if condition, ok := argumentOf(l.trigger, "when"); ok && l.guard == "" && strings.HasSuffix(l.trigger, ")") {
		l.trigger, l.guard = "", condition
	}
	if strings.EqualFold(l.guard, elseGuard) || strings.EqualFold(l.guard, "otherwise") {
		l.guard = elseGuard
	}
	return l
}

// isIndex reports whether brackets belong to a word, as in "buf[]" and "items[i] != nil".
func isIndex(before, inside, after string) bool {
	isAttached := before != "" && !strings.HasSuffix(before, " ")
	return isAttached && (strings.Trim(inside, "0123456789") == "" || after != "")
}

// withoutNumbering turns "2. pay" into "pay".
func withoutNumbering(text string) string {
	rest := strings.TrimLeft(text, "0123456789")
	if after, ok := strings.CutPrefix(rest, ". "); ok && rest != text {
		return after
	}
	return text
}

var httpMethods = []string{"GET", "POST", "PUT", "PATCH", "DELETE"}

// cutAction cuts a label at the slash before its action. The slashes of "I/O error" and "POST /orders" are just text.
func cutAction(text string) (trigger, action string) {
	before, after, found := cutOutside(text, "/")
	if !found {
		return text, ""
	}
	isSetOff := before == "" || strings.HasSuffix(before, "]") || !strings.HasPrefix(text, before+"/"+after)
	isTwoWords := !strings.Contains(before, " ") && !strings.Contains(after, "/") && (!strings.Contains(after, " ") || strings.HasSuffix(before, ")"))
	lastWord := before[strings.LastIndexByte(before, ' ')+1:]
	if slices.Contains(httpMethods, lastWord) || !isSetOff && !isTwoWords {
		return text, ""
	}
	return before, after
}

// argumentOf returns "5s" for "after 5s", "after(5s)" and "after: 5s", if the word is "after".
func argumentOf(text, word string) (string, bool) {
	if len(text) <= len(word) || !strings.EqualFold(text[:len(word)], word) || !strings.ContainsAny(text[len(word):][:1], " (:") {
		return "", false
	}
	argument := strings.TrimLeft(text[len(word):], " :")
	if strings.HasPrefix(argument, "(") && strings.HasSuffix(argument, ")") {
		argument = argument[1 : len(argument)-1]
	}
	return strings.TrimSpace(argument), true
}

// delay reads a trigger such as "after 5s" or "timeout(2 min)".
func (l label) delay() (time.Duration, bool) {
	for _, word := range []string{"after", "timeout"} {
		if argument, ok := argumentOf(l.trigger, word); ok {
			return chart.ParseDuration(argument)
		}
	}
	return 0, false
}

// looksLikeDelay reports whether a trigger starts as "after 2 moons" does.
func (l label) looksLikeDelay() bool {
	argument, ok := argumentOf(l.trigger, "after")
	return ok && strings.IndexAny(argument, "0123456789") == 0
}

// events returns the names in a trigger. A list of single words is several events, and any other text is one.
func (l label) events() []string {
	var names []string
	for rest, more := l.trigger, true; more; {
		var name string
		name, rest, more = cutOutside(rest, ",|")
		if name == "" || strings.Contains(name, " ") {
			return []string{strings.TrimSuffix(l.trigger, "()")}
		}
		names = append(names, withoutCall(name))
	}
	return names
}

// withoutCall turns "start()" into "start".
func withoutCall(text string) string {
	if name := strings.TrimSuffix(text, "()"); name != "" {
		return name
	}
	return text
}

// asBranch reads the label of an arrow out of a choice, where "if x" and "else" need no brackets.
func (l label) asBranch() label {
	condition, isIf := cutKeyword(l.trigger, "if")
	switch {
	case l.guard != "":
	case isIf:
		l.trigger, l.guard = "", condition
	case strings.EqualFold(l.trigger, elseGuard):
		l.trigger, l.guard = "", elseGuard
	}
	return l
}

// negation returns the condition that "!ready" or "not ready" denies, if that is one word.
func negation(guard string) (denied string, ok bool) {
	denied, ok = strings.CutPrefix(guard, "!")
	if !ok {
		denied, ok = cutKeyword(guard, "not")
	}
	denied = strings.TrimSpace(denied)
	if !ok || denied == "" || strings.ContainsAny(denied, " &|=<>") {
		return guard, false
	}
	return denied, true
}
