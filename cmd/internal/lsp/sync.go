package lsp

import (
	"context"
	"slices"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// follow keeps up with the editor's texts, and checks none of them.
func (s *server) follow(method string, p *params) {
	uri, text := p.TextDocument.URI, p.TextDocument.Text
	switch {
	case method == "didChange" && s.open[uri] != nil:
		text = changed(s.open[uri].text, p.ContentChanges)
		fallthrough
	case method == "didOpen":
		s.open[uri] = newVersion(uri, p.TextDocument.Version, text, s.options, &s.client)
	case method == "didClose":
		delete(s.open, uri)
	default:
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unpublished == nil {
		s.unpublished = map[string]*version{}
	}
	s.unpublished[uri] = s.open[uri]
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// changed works on a list of lines, so that each of many changes costs only its own.
func changed(text string, changes []contentChange) string {
	lines := splitLines(text)
	locate := func(p position) (line, offset int) {
		if line = max(p.Line, 0); line >= len(lines) {
			return len(lines) - 1, len(lines[len(lines)-1])
		}
		return line, bytesIn(lines[line], p.Character)
	}
	for _, change := range changes {
		if change.Range == nil {
			lines = splitLines(change.Text)
			continue
		}
		first, from := locate(change.Range.Start)
		last, to := locate(change.Range.End)
		if last < first || last == first && to < from {
			last, to = first, from
		}
		replacement := splitLines(lines[first][:from] + change.Text + lines[last][to:])
		if last < len(lines)-1 {
			replacement = replacement[:len(replacement)-1] // It is the empty start of the next line.
		}
		lines = slices.Replace(lines, first, last+1, replacement...)
	}
	return strings.Join(lines, "")
}

// splitLines keeps their ends, and any byte-order mark. The last has no end.
func splitLines(text string) []string {
	index := syntax.NewLines(text)
	lines, start := make([]string, index.Count()), 0
	for i := range lines {
		lines[i], start = text[start:index.Start(i+2)], index.Start(i+2)
	}
	return lines
}

// publish checks only the latest version of each document, so fast typing in a large file builds no queue.
func (s *server) publish(ctx context.Context, conn *jsonrpc2.Conn) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	s.mu.Lock()
	due := s.unpublished
	s.unpublished = nil
	s.mu.Unlock()
	for uri, v := range due {
		publishOne(ctx, conn, uri, v)
	}
}

// publishOne sends a document's diagnostics. v is nil for one that has been closed.
func publishOne(ctx context.Context, conn *jsonrpc2.Conn, uri string, v *version) {
	defer func() {
		value := recover()
		if value != nil {
			_ = conn.Notify(ctx, "window/showMessage", shownMessage{messageError, logPanic(value)}) // It fails only if the editor has gone.
		}
	}()
	message := publishedDiagnostics{URI: uri, Diagnostics: []diagnostic{}}
	if v != nil {
		d := v.checked()
		message.Version = &d.version
		message.Diagnostics = each(d.Findings, d.diagnostic)
	}
	_ = conn.Notify(ctx, "textDocument/publishDiagnostics", message) // It fails only if the editor has gone.
}
