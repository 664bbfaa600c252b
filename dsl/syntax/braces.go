package syntax

import (
	"cmp"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
)

// This file deals with braces that do not pair up. The count goes wrong far from the
// mistake, so indentation says where the mistake probably is.

// reportBraces reports a brace that is missing, or one that is extra.
func (p *parser) reportBraces() {
	switch {
	case p.lostBraces || tooManyErrors(p.found):
	case p.outline.unclosed != nil:
		raw := cmp.Or(findStmt(p.outline.root, isLeftOpen), p.outline.unclosed)
		p.found.Add(diag.Syntax, raw.open.span(), "this { is never closed").
			Suggest("add } after the last line of `%s`", p.quote(raw))
	case p.outline.extraClose != nil:
		p.reportExtraClose()
	}
}

func (p *parser) reportExtraClose() {
	if raw := findStmt(p.outline.root, lacksOpening); raw != nil {
		p.found.Add(diag.Syntax, raw.span(), "the lines below are closed with } but never opened").
			Suggest("add { after `%s`", p.quote(raw))
		return
	}
	extra := p.outline.extraClose
	if raw := findStmt(p.outline.root, isClosedEarly); raw != nil {
		extra = raw.close
	}
	// A mistake on the same line is most likely its missing {.
	if !slices.ContainsFunc(p.found, func(d *diag.Diagnostic) bool { return d.Span.Start.Line == int(extra.line) }) {
		p.found.Add(diag.Syntax, extra.span(), "this } has no { to close").Suggest("remove it")
	}
}

// findStmt returns the first statement that matches, innermost first, or nil.
// next is the statement that follows raw in the same block, or nil.
func findStmt(parent *rawStmt, matches func(raw, next *rawStmt) bool) *rawStmt {
	for i, raw := range parent.inner {
		if found := findStmt(raw, matches); found != nil {
			return found
		}
		var next *rawStmt
		if i+1 < len(parent.inner) {
			next = parent.inner[i+1]
		}
		if matches(raw, next) {
			return raw
		}
	}
	return nil
}

// isLeftOpen matches an indented block that holds a line no deeper than its own first.
func isLeftOpen(raw, _ *rawStmt) bool {
	head := raw.first()
	if raw.open == nil || !head.startsLine || head.column == 1 {
		return false
	}
	for _, inner := range raw.inner {
		t := inner.first()
		if t.startsLine && t.column <= head.column {
			return true
		}
	}
	return raw.close != nil && raw.close.startsLine && raw.close.column < head.column
}

// lacksOpening matches a statement that can take a block and has none, though the next line is deeper.
func lacksOpening(raw, next *rawStmt) bool {
	takesBlock := raw.isState() || raw.opens(anywhere&^InState)
	return takesBlock && raw.open == nil && next != nil && next.first().startsLine && next.first().column > raw.first().column
}

// isClosedEarly matches a block of several lines whose } is deeper than its first line.
func isClosedEarly(raw, _ *rawStmt) bool {
	return raw.close != nil && raw.close.line > raw.open.line && raw.close.column > raw.first().column
}

// pairBraces makes the braces agree with the indentation. It closes each block before the
// first line that is no deeper than the block's own, and drops any } that is deeper.
func pairBraces(tokens tokenList) tokenList {
	paired := make(tokenList, 0, len(tokens)+limit.Depth)
	// indents has the column at which the line of each open { starts.
	var indents []int32
	var indent int32
	for _, t := range tokens {
		if t.startsLine {
			indent = t.column
			// Only the end of the file closes the machine for want of a brace.
			for n := len(indents); n > 0 && (t.kind == endToken || n > 1 && endsBlock(t, indents[n-1])); n-- {
				paired = append(paired, token{"}", t.offset, t.line, t.column, symbolToken, true})
				indents = indents[:n-1]
			}
		}
		n := len(indents)
		switch {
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

// endsBlock reports whether a line that starts with first lies outside a block whose own line has the given indent.
func endsBlock(first token, indent int32) bool {
	return first.column < indent || first.column == indent && first.text != "}" && first.text != "{"
}
