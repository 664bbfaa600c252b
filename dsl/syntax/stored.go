package syntax

import "slices"

// Where `as` and `was` stand, for the messages about those that stand elsewhere.
const (
	StoredNameInEvent   = "`as` and `was` go after the event's name and parameters: `event Name(param Type) as \"stored\" was \"old\"`"
	storedNameInState   = "`as` and `was` go between the state's name and its {: `state Name as \"stored\" was \"old\" { ... }`"
	storedNameElsewhere = "`as` and `was` go only where a state or event is declared: " +
		"`state Name as \"stored\" { ... }` or `event Name(param Type) as \"stored\"`"
)

// startsStoredName reports whether token i is an `as` or `was` with a string after it. Without one it may be a name.
func startsStoredName(tokens []token, i int) bool {
	return i+1 < len(tokens) && (tokens[i].text == "as" || tokens[i].text == "was") && tokens[i+1].kind == stringToken
}

// storedNameHint says where `as` and `was` go, if one of them is why token i cannot come next. Otherwise it returns "".
func storedNameHint(tokens []token, i int, f *form) string {
	isEvent := f == forms["event"]
	afterString := i > 0 && tokens[i-1].kind == stringToken
	switch {
	case isEvent && afterString && tokens[i].text == "(":
		return StoredNameInEvent
	case afterString && tokens[i].text == "," && startsStoredName(tokens, i+1):
		return noCommaBefore(tokens[i+1])
	case !startsStoredName(tokens, i):
		return ""
	case i > 1 && tokens[i-1].text == "," && tokens[i-2].kind == stringToken:
		return noCommaBefore(tokens[i])
	case f == forms["import"]:
		return "a package's name goes before its path: `import name \"path\"`"
	case !isEvent && f != stateForm:
		return storedNameElsewhere
	case afterString:
		return storedOrderHint(tokens[:i], tokens[i])
	case isEvent:
		return StoredNameInEvent
	}
	return storedNameInState
}

func noCommaBefore(keyword token) string { return "remove the comma before " + describe(keyword) }

// storedOrderHint is for an `as` or `was` that follows a stored name.
func storedOrderHint(before []token, keyword token) string {
	for _, t := range slices.Backward(before) {
		if t.text == "was" && keyword.text == "as" {
			return "put `as` before `was`"
		}
		if t.kind == identToken {
			break
		}
	}
	return "write one `as` and one `was`, which can list several names: `as \"stored\" was \"old\", \"older\"`"
}
