package syntax

import "strings"

// Guess is Parse for a file that is being typed. Where the braces do not pair up, it goes by
// indentation. What it makes is good for pointing at things, and not for telling right from wrong.
func Guess(content []byte) *File {
	p := &parser{file: &File{}, docs: newDocIndex()}
	if len(content) <= MaxFileSize && p.decode(content) {
		tokens := p.scan()
		// A brace that is guessed at the very end needs a byte to stand on.
		p.lostText, p.file.Source = false, p.file.Source+" "
		p.parseFile(pairBraces(tokens))
	}
	if p.file.Machine == nil {
		return p.file
	}
	for stmt := range Walk(p.file.Machine) {
		// A brace that was only guessed takes no room.
		if b := stmt.Info().Block; b != nil && !strings.HasPrefix(p.file.Source[b.Close.Start.Offset:], "}") {
			b.Close.End = b.Close.Start
		}
	}
	return p.file
}

// pairBraces closes each block before the first line that is no deeper than its own, and drops any } that is deeper.
func pairBraces(tokens []token) []token {
	paired := make([]token, 0, len(tokens)+MaxDepth)
	// indents has the column at which the line of each open { starts.
	var indents []int32
	var indent int32
	for _, t := range tokens {
		if t.startsLine {
			indent = t.column
			// Only the end of the file closes the machine for want of a brace.
			for n := len(indents); n > 0 && (t.kind == endToken || n > 1 && endsBlock(t, indents[n-1])); n-- {
				paired, indents = append(paired, token{"}", t.offset, t.line, t.column, symbolToken, true}), indents[:n-1]
			}
		}
		switch n := len(indents); {
		case t.text == "{":
			indents = append(indents, indent)
		case t.text == "}" && (n == 0 || t.startsLine && t.column > indents[n-1] || n == 1 && indent > indents[0]):
			continue
		case t.text == "}":
			indents = indents[:n-1]
		}
		paired = append(paired, t)
	}
	return paired
}

func endsBlock(first token, indent int32) bool {
	return first.column < indent || first.column == indent && first.text != "}" && first.text != "{"
}
