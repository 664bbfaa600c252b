package lsp

import (
	"context"
	"slices"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// syncDocument applies a notification that a document was opened, changed or closed. It does not compile the text.
func (s *server) syncDocument(method string, p *params) {
	uri := p.TextDocument.URI
	switch {
	case method == "didOpen":
		s.open[uri] = newVersion(uri, p.TextDocument.Version, p.TextDocument.Text, s.options, &s.client)
	case method == "didChange" && s.open[uri] != nil:
		text := applyChanges(s.open[uri].text, p.ContentChanges)
		s.open[uri] = newVersion(uri, p.TextDocument.Version, text, s.options, &s.client)
	case method == "didClose":
		delete(s.open, uri)
	default:
		return
	}
	s.queueDiagnostics(uri, s.open[uri])
}

// queueDiagnostics marks a version for publishing, in place of any earlier one of the same document.
func (s *server) queueDiagnostics(uri string, v *version) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unpublished == nil {
		s.unpublished = map[string]*version{}
	}
	s.unpublished[uri] = v
	select {
	case s.changed <- struct{}{}:
	default: // A wake-up is already pending.
	}
}

// applyChanges returns the text after the editor's changes. It works on a list of lines, so that each change
// copies only the text of the lines that it touches.
func applyChanges(text string, changes []contentChange) string {
	lines := splitLines(text)
	locate := func(p position) (line, offset int) {
		line = max(p.Line, 0)
		if line >= len(lines) {
			return len(lines) - 1, len(lines[len(lines)-1])
		}
		return line, byteOffset(lines[line], p.Character)
	}
	for _, change := range changes {
		if change.Range == nil {
			lines = splitLines(change.Text)
			continue
		}
		first, from := locate(change.Range.Start)
		last, to := locate(change.Range.End)
		if last < first || last == first && to < from {
			// Treat a range that ends before it starts as an insertion.
			last = first
			to = from
		}
		replacement := splitLines(lines[first][:from] + change.Text + lines[last][to:])
		if last < len(lines)-1 {
			replacement = replacement[:len(replacement)-1] // Drop the empty line after the final line end.
		}
		lines = slices.Replace(lines, first, last+1, replacement...)
	}
	return strings.Join(lines, "")
}

// splitLines splits text after each line end, and keeps any byte-order mark. The last line has no line end, and may be empty.
func splitLines(text string) []string {
	index := syntax.NewLines(text)
	lines := make([]string, index.Count())
	start := 0
	for i := range lines {
		end := index.Start(i + 2) // The index counts lines from 1.
		lines[i] = text[start:end]
		start = end
	}
	return lines
}

// publish sends the pending diagnostics. It compiles only the latest version of each document.
func (s *server) publish(ctx context.Context, conn *jsonrpc2.Conn) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	s.mu.Lock()
	pending := s.unpublished
	s.unpublished = nil
	s.mu.Unlock()
	for uri, v := range pending {
		publishOne(ctx, conn, uri, v)
	}
}

// publishOne sends a document's diagnostics. v is nil for a closed document, whose diagnostics are cleared.
func publishOne(ctx context.Context, conn *jsonrpc2.Conn, uri string, v *version) {
	defer func() {
		value := recover()
		if value != nil {
			_ = conn.Notify(ctx, "window/showMessage", shownMessage{messageError, logPanic(value)}) // It fails only if the editor has gone.
		}
	}()
	message := publishedDiagnostics{URI: uri, Diagnostics: []diagnostic{}}
	if v != nil {
		d := v.compiled()
		message.Version = &d.version
		message.Diagnostics = mapSlice(d.Findings, d.diagnostic)
	}
	_ = conn.Notify(ctx, "textDocument/publishDiagnostics", message) // It fails only if the editor has gone.
}
