package syntax

// This file says where a statement ends, and which line breaks it goes on over.

// statementLength counts the tokens of the statement that starts tokens, without its block.
func statementLength(tokens tokenList) int {
	// typeBraces counts the open braces of a Go struct or interface, which are no block.
	var parens, typeBraces int
	for i, t := range tokens {
		switch {
		case t.kind == endToken:
			return i
		case t.text == "{" && (typeBraces > 0 || parens > 0 && opensGoType(tokens[i-1])):
			typeBraces++
		case typeBraces > 0:
			if t.text == "}" {
				typeBraces--
			}
		case t.text == "{" || t.text == "}" || t.text == ";":
			return i
		case i > 0 && t.startsLine && wrapsForeignCondition(tokens[i-1], t, tokens[i+1]):
		case i > 0 && t.startsLine && !Continues(tokens[i-1].text, t.text):
			return i
		case i > 0 && t.startsLine && parens <= 0 && mustStartStatement(tokens[:i], t, tokens[i+1]):
			return i
		case t.text == "(" || t.text == ")":
			parens += nesting(t.text)
		}
	}
	return len(tokens)
}

func opensGoType(t token) bool { return t.text == "struct" || t.text == "interface" }

// Continues reports whether a statement goes on over the line break between two tokens.
func Continues(before, after string) bool {
	return before == "," || before == "|" || before == "->" || before == "(" || before == "+" ||
		after == "+" || after == "|" || after == "->" || after == ")"
}

// mustStartStatement reports whether a line that opens with first and second can only be
// a new statement, so that a stray comma or arrow before it does not swallow it.
func mustStartStatement(before tokenList, first, second token) bool {
	inList := before.last().text == ","
	switch {
	case second.startsLine || first.kind != identToken:
		return false
	case second.text == "->":
		return !inList
	case !startsStatement(first.text) || second.kind == symbolToken:
		return false
	case !inList:
		return second.text != elseWord
	case second.kind == stringToken:
		// In a rule, the string is the reason after the last name.
		return specOf(before[:1], anywhere) != declineSpec
	}
	return !table.clauses[second.text].followsList
}

// countWronglyWrapped returns how many statements at the start of a block are really one, whose
// lines break where the language does not allow it, such as before `if`. It returns 0 if none are.
func countWronglyWrapped(block []*rawStmt, where Place) int {
	n := 1
	for n < len(block) && block[n-1].open == nil && block[n].startsInsideStatement() {
		n++
		if n > maxWrappedLines {
			return 0
		}
	}
	s := specAt(block[0], where)
	if n == 1 || s == nil {
		return 0
	}
	var joined tokenList
	for _, raw := range block[:n] {
		joined = append(joined, raw.tokens...)
	}
	// An `else` without a history is meant as the other branch of an `if`.
	if stmt, _ := s.parse(joined); stmt == nil || joined.has(elseWord) && !joined.has(historyWord) {
		return 0
	}
	return n
}

// maxWrappedLines bounds the look ahead of countWronglyWrapped, which would otherwise take quadratic time.
const maxWrappedLines = 16

// startsInsideStatement reports whether the first token is one that belongs in the middle of a statement.
func (raw *rawStmt) startsInsideStatement() bool {
	if raw.spec != nil || len(raw.tokens) == 0 || !raw.tokens[0].startsLine || raw.looksLikeOutcome() {
		return false
	}
	first := raw.tokens[0]
	_, isClause := table.clauses[first.text]
	return isClause || first.kind == stringToken || first.text == "," || first.text == elseWord
}
