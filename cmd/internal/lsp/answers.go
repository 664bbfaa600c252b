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

func (d *document) diagnostic(found *diag.Diagnostic) diagnostic {
	told := diagnostic{d.textRange(found.Span), severityError, string(found.Code), "fsmgen", found.Message + "\nfix: " + found.Fix, nil}
	if found.Severity == diag.Warning {
		told.Severity = severityWarning
	}
	if other := found.Other; other != nil && d.client.Diagnostics.Related {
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
		return completionItem{s.Text, d.client.Completion.Kinds.choose(completionIcons[s.Kind]), s.Detail, fmt.Sprintf("%05d", rank), textEdit{typed, s.Text}}
	})
}

// hover in Markdown is all one block of code, in which no line can close the fence. So a comment is never taken for Markdown.
func (d *document) hover(p position) *hover {
	lines, name := d.Hover(d.offset(p))
	if lines == nil {
		return nil
	}
	text := strings.Join(lines, "\n")
	if d.client.prefersMarkdown() {
		return &hover{markup{markdown, "```fsm\n" + text + "\n```"}, d.textRange(name)}
	}
	return &hover{markup{plainText, text}, d.textRange(name)}
}

func (d *document) definition(p position) []location {
	if span, found := d.Definition(d.offset(p)); found {
		return []location{d.location(span)}
	}
	return nil
}

func (d *document) symbol(h assist.Heading) documentSymbol {
	kind := d.client.Symbols.Kinds.choose(symbolIcons[h.Kind])
	return documentSymbol{h.Name.Text, string(h.Kind), kind, d.textRange(h.Span), d.textRange(h.Name.Span), each(h.Inner, d.symbol)}
}

// appendFlat lists the headings and all those inside them, each with the name of the one that contains it.
func (d *document) appendFlat(list []symbolInformation, headings []assist.Heading, container string) []symbolInformation {
	for _, h := range headings {
		kind := d.client.Symbols.Kinds.choose(symbolIcons[h.Kind])
		list = append(list, symbolInformation{h.Name.Text, kind, d.location(h.Span), container})
		list = d.appendFlat(list, h.Inner, h.Name.Text)
	}
	return list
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
	if d.client.CodeAction.Literals == nil || len(only) > 0 && !slices.Contains(only, "quickfix") {
		return []codeAction{}
	}
	return each(d.Fixes(r.Start.Line+1, r.End.Line+1), func(fix assist.Fix) codeAction {
		return codeAction{fix.Title, "quickfix", each(fix.Mends, d.diagnostic), d.change(fix.Edits)}
	})
}
