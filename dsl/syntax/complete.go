package syntax

import "slices"

// Completion says what can come next in a statement that is being typed.
type Completion struct {
	// Names says which declared names fit. The caller looks them up in the machine.
	Names NameSet
	// Keywords are the fixed words and symbols that fit.
	Keywords []string
	// Typed has the statement's words after its keyword.
	Typed []string
	// Passed has the words of the call whose arguments are being typed.
	Passed []string
	// Parent is the state that FallbackStates lie in.
	Parent string
}

// NameSet is a choice of declared names that an editor can offer.
type NameSet uint8

// The sets of names.
const (
	NoNames NameSet = iota
	// AllStates are the states of the whole machine.
	AllStates
	// InnerStates are the states inside the one that holds the statement.
	InnerStates
	// ConditionStates are the states that can follow `in`.
	ConditionStates
	// ParentStates are the states that have a history.
	ParentStates
	// FallbackStates are the states that can stand in for the history of Completion.Parent.
	FallbackStates
	// RuleEvents are the events and groups that a rule in this state can decide.
	RuleEvents
	// GroupMembers are the events and groups that a group can list.
	GroupMembers
	// EventsWithoutPayload are the events that have no parameters.
	EventsWithoutPayload
	// JobEvents are the events that can carry the results of a job.
	JobEvents
	// Parameters are those of the events that the rule names.
	Parameters
	// EnteringParameters, LeavingParameters and ArcParameters are those of the events that
	// enter the state that holds the statement, that leave it, and that take an arc in it.
	EnteringParameters
	LeavingParameters
	ArcParameters
	// ArcHooks are the hooks that run on an arc, with or without outcomes.
	ArcHooks
	// StateHooks are the hooks that run on entering or leaving a state.
	StateHooks
	// DurationHooks are the hooks that say how long a time-out is.
	DurationHooks
	// BeforeHooks are the hooks that can refuse a step, and have no outcomes.
	BeforeHooks
	// Guards are the hooks that say whether a rule applies.
	Guards
	// JobHooks are the hooks that do a state's job.
	JobHooks
)

// Complete says what can follow the tokens of an unfinished statement in a place.
// Without any tokens, it gives the keywords that can start a statement there.
func Complete(tokens []string, where Place) Completion {
	words := wordList(tokens)
	switch {
	case len(words) == 0:
		return Completion{Keywords: firstWords(where)}
	case where == InFile:
		return Completion{Keywords: nextKeywords(words, where)}
	case where == InOutcomes && len(words) > 1 && words[1] == arrowClause.word:
		return completeTarget(words[2:], AllStates, targetKeywords(true))
	case where == InOutcomes:
		return Completion{}
	}
	var c Completion
	if k, ok := keywordOf(words); ok && k.spec.complete != nil {
		p := k.spec.read(words)
		c = k.spec.complete(p)
		c.Typed = p.typed
	}
	c.Keywords = append(c.Keywords, nextKeywords(words, where)...)
	return c
}

// completeArc is for an On or Always.
func completeArc(p partial) Completion {
	var c Completion
	switch {
	case p.clause.word == arrowClause.word:
		return completeTarget(p.rest, AllStates, targetKeywords(p.rest.has("|")))
	case p.clause.word == doClause.word:
		c = completeCall(p.rest, ArcHooks, Parameters, []string{arrowClause.word})
	case p.clause.word == ifClause.word:
		c = completeConditions(p.rest, []string{doClause.word, arrowClause.word})
	case !p.spec.startsWithClause && p.rest.expectsItem():
		c.Names = RuleEvents
	default:
		c.Keywords = []string{ifClause.word, doClause.word, arrowClause.word}
	}
	if p.spec.startsWithClause && c.Names == Parameters {
		c.Names = NoNames // An always rule has no payload.
	}
	return c
}

// completeCall is for the words of a call. next has the keywords that can follow a whole one.
func completeCall(call wordList, hooks, parameters NameSet, next []string) Completion {
	switch {
	case len(call) == 0:
		return Completion{Names: hooks}
	case call.depth() == 0:
		return Completion{Keywords: next}
	case call.last() != "(" && call.last() != ",":
		return Completion{}
	}
	step := []string{"from", "event"}
	// A rule's hooks and guards run before the next state is known, and a duration hook can run outside any step.
	if parameters != Parameters && hooks != DurationHooks {
		step = append(step, "to")
	}
	return Completion{Names: parameters, Keywords: slices.DeleteFunc(step, call.has), Passed: call}
}

// completeConditions is for the words after `if`. next has the keywords that can follow the last condition.
func completeConditions(words wordList, next []string) Completion {
	condition := words.lastItem(",")
	keywords := []string{inStateWord, notWord}
	if len(condition) > 0 && condition[0] == notWord {
		condition = condition[1:]
		keywords = []string{inStateWord}
	}
	switch {
	case len(condition) == 0:
		return Completion{Names: Guards, Keywords: keywords}
	case len(condition) == 1 && condition[0] == inStateWord:
		return Completion{Names: ConditionStates}
	}
	return completeCall(condition, Guards, Parameters, next)
}

// completeTarget is for the words after an arrow or `initial`. alone has the keywords that can be a whole target.
func completeTarget(words wordList, states NameSet, alone []string) Completion {
	target := words.lastItem("|")
	part := target.lastItem("+")
	if len(target) > 0 {
		alone = nil
	}
	if len(part) > 0 && part[0] == Reenter {
		part = part[1:]
	}
	if len(part) > 0 && part[0] == deepWord {
		if len(part) == 1 {
			return Completion{Keywords: []string{historyWord}}
		}
		part = part[1:]
	}
	switch {
	case len(part) == 0:
		return Completion{Names: states, Keywords: append(alone, historyWord, deepWord+" "+historyWord)}
	case part[0] != historyWord:
		return Completion{}
	case len(part) == 1:
		return Completion{Names: ParentStates}
	case len(part) == 2:
		return Completion{Keywords: []string{elseWord}}
	case len(part) == 3 && part[2] == elseWord:
		return Completion{Names: FallbackStates, Parent: part[1]}
	}
	return Completion{}
}
