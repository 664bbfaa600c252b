package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/fsmgen/fsmgen/dsl/assist"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// diagnostic converts a finding to the protocol's form.
func (d *document) diagnostic(found *diag.Diagnostic) diagnostic {
	result := diagnostic{
		Range:    d.textRange(found.Span),
		Severity: severityError,
		Code:     string(found.Code),
		Source:   "fsmgen",
		Message:  found.Message + "\nfix: " + found.Fix,
	}
	if found.Severity == diag.Warning {
		result.Severity = severityWarning
	}
	if other := found.Other; other != nil && d.client.Diagnostics.Related {
		result.Related = []relatedNote{{d.location(other.Span), other.Message}}
	}
	return result
}

// answer handles a request about an open document. method is its name without "textDocument/".
func answer(ctx context.Context, conn *jsonrpc2.Conn, method string, d *document, p *params) (any, error) {
	switch method {
	case "completion":
		return d.complete(p.Position), nil
	case "hover":
		return d.hover(p.Position), nil
	case "definition":
		return d.definition(p.Position), nil
	case "references":
		return mapSlice(d.References(d.offset(p.Position), p.Context.IncludeDeclaration), d.location), nil
	case "documentSymbol":
		if d.client.Symbols.Hierarchical {
			return mapSlice(d.Outline(), d.symbol), nil
		}
		return d.appendFlat([]symbolInformation{}, d.Outline(), ""), nil
	case "formatting":
		return d.format(), nil
	case "codeAction":
		return d.actions(p.Range, p.Context.Only), nil
	case "prepareRename":
		name, err := d.Renamable(d.offset(p.Position))
		if err != nil {
			return nil, rpcError(codeRequestFailed, "%v", err)
		}
		return d.textRange(name), nil
	case "rename":
		edits, advice, err := d.Rename(d.offset(p.Position), p.NewName)
		if err != nil {
			return nil, rpcError(codeRequestFailed, "%v", err)
		}
		if advice != "" {
			err = conn.Notify(ctx, "window/showMessage", shownMessage{Type: messageWarning, Message: advice})
		}
		return d.change(edits), err
	}
	return nil, rpcError(jsonrpc2.CodeMethodNotFound, "textDocument/%s is not supported", method)
}

func (d *document) complete(p position) []completionItem {
	offset := d.offset(p)
	suggestions, start := d.Complete(offset)
	prefix := d.textRange(diag.Span{Start: d.sourcePos(p.Line+1, start), End: d.sourcePos(p.Line+1, offset)})
	items := make([]completionItem, len(suggestions))
	for i, s := range suggestions {
		items[i] = completionItem{
			Label:    s.Text,
			Kind:     d.client.Completion.Kinds.choose(completionKinds[s.Kind]),
			Detail:   s.Detail,
			SortText: fmt.Sprintf("%05d", i+1), // Editors sort by this, so it keeps the order of the suggestions.
			TextEdit: textEdit{Range: prefix, NewText: s.Text},
		}
	}
	return items
}

// hover describes the name at a position. In Markdown, all the text goes in one code block, so that a comment in
// the .fsm file is not interpreted as Markdown.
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
	return documentSymbol{
		Name:           h.Name.Text,
		Detail:         h.Detail,
		Kind:           d.client.Symbols.Kinds.choose(symbolKinds[h.Kind]),
		Range:          d.textRange(h.Span),
		SelectionRange: d.textRange(h.Name.Span),
		Children:       mapSlice(h.Inner, d.symbol),
	}
}

// appendFlat lists the headings and all those inside them, each with the name of the one that contains it.
func (d *document) appendFlat(list []symbolInformation, headings []assist.Heading, container string) []symbolInformation {
	for _, h := range headings {
		kind := d.client.Symbols.Kinds.choose(symbolKinds[h.Kind])
		list = append(list, symbolInformation{Name: h.Name.Text, Kind: kind, Location: d.location(h.Span), Container: container})
		list = d.appendFlat(list, h.Inner, h.Name.Text)
	}
	return list
}

// format returns one edit that replaces the whole text. It returns none if the file is already formatted, or has a
// syntax error.
func (d *document) format() []textEdit {
	formatted, _, found := format.Source([]byte(d.Source))
	if found.HasErrors() || string(formatted) == d.Source {
		return []textEdit{}
	}
	end := d.sourcePos(d.lines.Count(), len(d.Source))
	return d.edits([]syntax.Edit{{Span: diag.Span{Start: diag.FileStart.Start, End: end}, Text: string(formatted)}})
}

// actions returns the quick fixes for the findings in a range of lines. only lists the kinds of action that the
// editor wants, if it has a preference.
func (d *document) actions(r textRange, only []string) []codeAction {
	if d.client.CodeAction.Literals == nil || len(only) > 0 && !slices.Contains(only, "quickfix") {
		return []codeAction{}
	}
	return mapSlice(d.Fixes(r.Start.Line+1, r.End.Line+1), func(fix assist.Fix) codeAction {
		return codeAction{Title: fix.Title, Kind: "quickfix", Diagnostics: mapSlice(fix.Mends, d.diagnostic), Edit: d.change(fix.Edits)}
	})
}
