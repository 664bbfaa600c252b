package syntax

import "slices"

// partial is the start of a statement, which is being typed or has a mistake in its next token.
// It has no tree, so messages and completion go by the clause that it has reached.
type partial struct {
	spec *spec
	// keyword is nil for an outcome, and for a keyword of which some words are missing.
	keyword wordList
	// typed has the words after the keyword.
	typed wordList
	// clause is the last that has begun, or the zero clause. rest has the words after it, or else is typed.
	clause clause
	rest   wordList
}

// read finds the keyword and the last clause in the first words of a statement.
func (s *spec) read(words wordList) partial {
	p := partial{spec: s, typed: words}
	if k, ok := keywordOf(words); ok && k.spec == s {
		p.keyword = k.words
		p.typed = words[len(k.words):]
	}
	p.rest = p.typed
	// Where a name is due, even a word such as `do` is one.
	nameIsDue := !s.startsWithClause
	for i, word := range p.typed {
		at := slices.IndexFunc(s.clauses, func(c clause) bool { return c.word == word })
		if at >= 0 && (!nameIsDue || word == arrowClause.word) {
			p.clause = s.clauses[at]
			p.rest = p.typed[i+1:]
			nameIsDue = true
			continue
		}
		startsCondition := p.clause.word == ifClause.word && (word == notWord || word == inStateWord)
		nameIsDue = startsCondition || isOneOf(word, ",(|+")
	}
	return p
}

func (p partial) inParens() bool { return p.typed.depth() > 0 }

// endsInTargetWord reports whether the last word is the given keyword of a target, such as `else`.
func (p partial) endsInTargetWord(word string) bool {
	inTarget := p.clause.word == arrowClause.word || p.keyword.first() == "initial"
	part := p.rest.lastItem("|").lastItem("+")
	return inTarget && len(part) > 1 && part.last() == word
}

// ruleHead returns the start of a rule like this one, for an example in a fix.
func (p partial) ruleHead() string {
	if p.spec.startsWithClause {
		return p.keyword[0]
	}
	return p.keyword[0] + " Event"
}

// usageHint is the fix for a mistake at this point that has no better one.
func (p partial) usageHint() string {
	switch {
	case p.endsInTargetWord(historyWord) || p.endsInTargetWord(elseWord):
		return historyHint
	case p.rest.last() == "+":
		return severalTargetsHint
	case p.clause.usage != "":
		return "write " + p.clause.usage
	}
	return p.spec.usageHint()
}

// wordList is the text of some tokens.
type wordList []string

func (w wordList) has(word string) bool { return slices.Contains(w, word) }

// first returns "" if there are no words.
func (w wordList) first() string {
	if len(w) == 0 {
		return ""
	}
	return w[0]
}

// last returns "" if there are no words.
func (w wordList) last() string {
	if len(w) == 0 {
		return ""
	}
	return w[len(w)-1]
}

// expectsItem reports whether a list is at its start, or has just had a comma.
func (w wordList) expectsItem() bool { return len(w) == 0 || w.last() == "," }

// depth returns how many brackets are still open at the end.
func (w wordList) depth() (depth int) {
	for _, word := range w {
		depth += nesting(word)
	}
	return depth
}

// lastItem returns the words after the last separator that is outside all brackets.
func (w wordList) lastItem(separator string) wordList {
	item := w
	depth := 0
	for i, word := range w {
		depth += nesting(word)
		if word == separator && depth == 0 {
			item = w[i+1:]
		}
	}
	return item
}
