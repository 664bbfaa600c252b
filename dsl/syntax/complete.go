package syntax

import (
	"slices"
)

// Completion says what can come next in a statement that is being typed.
type Completion struct {
	// Names says which declared names fit. The caller looks them up in the machine.
	Names NameSet
	// Keywords are the fixed words and symbols that fit.
	Keywords []string
	// Typed has the statement's words after its keyword.
	Typed []string
}

// NameSet is a choice of declared names that an editor can offer.
type NameSet uint8

// The sets of names.
const (
	NoNames NameSet = iota
	// AllStates are the states of the whole machine.
	AllStates
	// ChildStates are the states directly inside the one that holds the statement.
	ChildStates
	// RuleEvents are the events and groups that a rule in this state can decide.
	RuleEvents
	// GroupMembers are the events and groups that a group can list.
	GroupMembers
	// EventsWithoutPayload are the events that have no parameters.
	EventsWithoutPayload
	// Parameters are those of the first event that the statement names.
	Parameters
	// ArcHooks are the hooks that run on an arc, with or without outcomes.
	ArcHooks
	// StateHooks are the hooks that run on entering or leaving a state.
	StateHooks
	// DurationHooks are the hooks that say how long a time-out is.
	DurationHooks
)

// Complete says what can follow the tokens of an unfinished statement in a place.
// Without any tokens, it gives the keywords that can start a statement there.
func Complete(tokens []string, where Place) Completion {
	words := wordList(tokens)
	switch {
	case len(words) == 0:
		return Completion{Keywords: firstWords(where)}
	case where == InFile:
		return Completion{}
	case words.last() == "->" || words.last() == "|":
		return Completion{Names: AllStates, Keywords: targetKeywords(where == InOutcomes || words.last() == "|")}
	case where == InOutcomes:
		return Completion{}
	}
	var c Completion
	if k, ok := keywordOf(words); ok && k.spec.complete != nil {
		typed := words[len(k.words):]
		c = k.spec.complete(typed)
		c.Typed = typed
	}
	c.Keywords = append(c.Keywords, nextKeywords(words, where)...)
	return c
}

// completeOne is for a statement whose keyword is followed by one name.
func completeOne(names NameSet) func(wordList) Completion {
	return func(typed wordList) Completion {
		if len(typed) == 0 {
			return Completion{Names: names}
		}
		return Completion{}
	}
}

// completeList is for a statement whose keyword is followed by a list of names.
func completeList(names NameSet) func(wordList) Completion {
	return func(typed wordList) Completion {
		if typed.expectsItem() {
			return Completion{Names: names}
		}
		return Completion{}
	}
}

// wordList is the text of some tokens.
type wordList []string

func (w wordList) has(word string) bool { return slices.Contains(w, word) }

// last returns "" if there are no words.
func (w wordList) last() string {
	if len(w) == 0 {
		return ""
	}
	return w[len(w)-1]
}

// expectsItem reports whether a list is at its start, or has just had a comma.
func (w wordList) expectsItem() bool { return len(w) == 0 || w.last() == "," }
