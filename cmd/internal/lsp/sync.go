package lsp

import (
	"context"

	"github.com/sourcegraph/jsonrpc2"
)

// follow keeps up with the editor's texts, and checks none of them.
func (s *server) follow(method string, p *params) {
	uri, text := p.TextDocument.URI, p.TextDocument.Text
	switch {
	case method == "didChange" && s.open[uri] != nil:
		text = s.open[uri].text
		for _, change := range p.ContentChanges {
			if change.Range == nil {
				text = change.Text
			} else {
				text = replace(text, *change.Range, change.Text)
			}
		}
		fallthrough
	case method == "didOpen":
		s.open[uri] = newVersion(uri, p.TextDocument.Version, text, s.options)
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

// publish checks only the latest version of each document, so fast typing in a large file builds no queue.
func (s *server) publish(ctx context.Context, conn *jsonrpc2.Conn) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	s.mu.Lock()
	due := s.unpublished
	s.unpublished = nil
	s.mu.Unlock()
	for uri, v := range due {
		message := publishedDiagnostics{URI: uri, Diagnostics: []diagnostic{}}
		if v != nil {
			d := v.checked()
			message.Version, message.Diagnostics = &d.version, each(d.Findings, d.diagnostic)
		}
		_ = conn.Notify(ctx, "textDocument/publishDiagnostics", message) // It fails only if the editor has gone.
	}
}
