package syntax

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// reportBraces reports braces that do not pair up. The count goes wrong far
// from the mistake, so indentation picks the place.
func (p *parser) reportBraces(root *phrase) {
	switch {
	case p.lostText || p.gaveUp():
	case p.unclosed != nil:
		ph := firstPhrase(root, outdented)
		if ph == nil {
			ph = p.unclosed
		}
		p.found.Add(diag.Syntax, ph.open.span(), "this { is never closed").
			Suggest("add } after the last line of `%s`", p.quote(ph))
	case p.extraClose != nil:
		if ph := firstPhrase(root, lacksOpening); ph != nil {
			p.found.Add(diag.Syntax, ph.span(), "the lines below are closed with } but never opened").
				Suggest("add { after `%s`", p.quote(ph))
			return
		}
		extra := p.extraClose
		if ph := firstPhrase(root, closedEarly); ph != nil {
			extra = ph.close
		}
		// A mistake on the same line is most likely its missing {.
		if !slices.ContainsFunc(p.found, func(d *diag.Diagnostic) bool { return d.Span.Start.Line == int(extra.line) }) {
			p.found.Add(diag.Syntax, extra.span(), "this } has no { to close").Suggest("remove it")
		}
	}
}

// firstPhrase returns the first phrase that suspect picks, innermost first.
// next is the phrase that follows ph in the same block, or nil.
func firstPhrase(parent *phrase, suspect func(ph, next *phrase) bool) *phrase {
	for i, ph := range parent.inner {
		if found := firstPhrase(ph, suspect); found != nil {
			return found
		}
		var next *phrase
		if i+1 < len(parent.inner) {
			next = parent.inner[i+1]
		}
		if suspect(ph, next) {
			return ph
		}
	}
	return nil
}

// outdented picks an indented block that holds a line no deeper than its own first.
func outdented(ph, _ *phrase) bool {
	if ph.open == nil || !ph.first().startsLine || ph.first().column == 1 {
		return false
	}
	for _, inner := range ph.inner {
		if t := inner.first(); t.startsLine && t.column <= ph.first().column {
			return true
		}
	}
	return ph.close != nil && ph.close.startsLine && ph.close.column < ph.first().column
}

func lacksOpening(ph, next *phrase) bool {
	takesBlock := ph.isState() || ph.keyword() == "machine" || ph.keyword() == "on"
	return takesBlock && ph.open == nil && next != nil && next.first().startsLine && next.first().column > ph.first().column
}

func closedEarly(ph, _ *phrase) bool {
	return ph.close != nil && ph.close.line > ph.open.line && ph.close.column > ph.first().column
}
