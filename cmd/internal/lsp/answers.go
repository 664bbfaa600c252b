package lsp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/assist"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// icons has each kind's CompletionItemKind and SymbolKind.
var icons = map[assist.Kind]struct{ completion, symbol int }{
	assist.Keyword: {14, 0}, assist.Machine: {7, 5}, assist.State: {22, 23}, assist.Event: {23, 24},
	assist.Group: {13, 10}, assist.Hook: {2, 6}, assist.Outcome: {20, 22}, assist.Parameter: {6, 13},
}

func (d *document) diagnostic(found *diag.Diagnostic) diagnostic {
	told := diagnostic{d.textRange(found.Span), severityError, string(found.Code), "fsmgen", found.Message + "\nfix: " + found.Fix, nil}
	if found.Severity == diag.Warning {
		told.Severity = severityWarning
	}
	if other := found.Other; other != nil {
		told.Related = []relatedNote{{d.location(other.Span), other.Message}}
	}
	return told
}

func (d *document) complete(p position) []completionItem {
	offset := d.offset(p)
	suggestions, start := d.Complete(offset)
	typed, rank := d.textRange(diag.Span{Start: d.place(p.Line+1, start), End: d.place(p.Line+1, offset)}), 0
	return each(suggestions, func(s assist.Suggestion) completionItem {
		rank++
		return completionItem{s.Text, icons[s.Kind].completion, s.Detail, fmt.Sprintf("%05d", rank), textEdit{typed, s.Text}}
	})
}

// hover is all one block of code, in which no line can close the fence. So a comment is never taken for Markdown.
func (d *document) hover(p position) *hover {
	lines, name := d.Hover(d.offset(p))
	if lines == nil {
		return nil
	}
	return &hover{markup{"markdown", "```fsm\n" + strings.Join(lines, "\n") + "\n```"}, d.textRange(name)}
}

func (d *document) definition(p position) []location {
	if span, found := d.Definition(d.offset(p)); found {
		return []location{d.location(span)}
	}
	return nil
}

func (d *document) symbol(h assist.Heading) documentSymbol {
	return documentSymbol{h.Name.Text, string(h.Kind), icons[h.Kind].symbol, d.textRange(h.Span), d.textRange(h.Name.Span), each(h.Inner, d.symbol)}
}

// format changes nothing in a file with a syntax error, which the diagnostics show already.
func (d *document) format() []textEdit {
	formatted, _, found := format.Source([]byte(d.Source))
	if found.HasErrors() || string(formatted) == d.Source {
		return []textEdit{}
	}
	end := d.place(d.lines.Count(), len(d.Source))
	return d.edits([]syntax.Edit{{Span: diag.Span{Start: diag.FileStart.Start, End: end}, Text: string(formatted)}})
}

func (d *document) actions(r textRange, only []string) []codeAction {
	if len(only) > 0 && !slices.Contains(only, "quickfix") {
		return []codeAction{}
	}
	return each(d.Fixes(r.Start.Line+1, r.End.Line+1), func(fix assist.Fix) codeAction {
		return codeAction{fix.Title, "quickfix", each(fix.Mends, d.diagnostic), d.change(fix.Edits)}
	})
}
