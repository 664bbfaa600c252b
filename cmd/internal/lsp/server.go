// Package lsp serves dsl/assist to an editor by the Language Server Protocol.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/fsmgen/fsmgen/dsl"
)

type server struct {
	options dsl.Options
	// client is set by initialize, before any document is open.
	client clientCapabilities
	// These belong to the goroutine that reads messages.
	open                          map[string]*version
	initialized, shutDown, exited bool

	// unpublished has the versions whose diagnostics are due, and nil for a document that has been closed.
	mu          sync.Mutex
	unpublished map[string]*version
	publishing  sync.Mutex
	changed     chan struct{}
}

// ErrNoShutdown says that the editor has left without the request that should come first.
var ErrNoShutdown = errors.New("the client left without a shutdown request")

// Serve answers one editor until it leaves. It returns nil if that asked for a shutdown first.
func Serve(ctx context.Context, stream io.ReadWriteCloser, options dsl.Options) error {
	return newServer(options).serve(ctx, stream)
}

func newServer(options dsl.Options) *server {
	return &server{options: options, open: map[string]*version{}, changed: make(chan struct{}, 1)}
}

func (s *server) serve(ctx context.Context, client io.ReadWriteCloser) error {
	messages := newStream(client)
	conn := jsonrpc2.NewConn(ctx, messages, jsonrpc2.HandlerWithError(s.handleSafely))
	for {
		select {
		case <-s.changed:
			s.publish(ctx, conn)
		case <-conn.DisconnectNotify():
			return s.whyEnded(messages)
		}
	}
}

func (s *server) whyEnded(messages *stream) error {
	switch {
	// exit closes the input, so a read that fails after it means nothing.
	case !s.exited && len(messages.failure) > 0:
		return <-messages.failure
	case !s.shutDown:
		return ErrNoShutdown
	}
	return nil
}

func refusal(code int64, format string, args ...any) error {
	return &jsonrpc2.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// handleSafely turns a panic into the error of that one request.
func (s *server) handleSafely(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (result any, err error) {
	defer func() {
		value := recover()
		if value != nil {
			err = refusal(jsonrpc2.CodeInternalError, "%s", logPanic(value))
		}
	}()
	return s.handle(ctx, conn, request)
}

// logPanic writes the stack to standard error, which editors keep in a log, and returns a line for the user.
func logPanic(value any) string {
	message := fmt.Sprint("fsmgen has met a bug of its own: ", value)
	log.Printf("%s\n%s", message, debug.Stack())
	return message
}

// handle takes messages one at a time, in order.
func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	if !request.Notif {
		s.publish(ctx, conn)
	}
	switch {
	case request.Method == "exit":
		s.exited = true
		return nil, conn.Close()
	case s.shutDown:
		return nil, refusal(jsonrpc2.CodeInvalidRequest, "the server has been shut down")
	case request.Method == "initialize" && s.initialized:
		return nil, refusal(jsonrpc2.CodeInvalidRequest, "the server is already initialized")
	case request.Method == "initialize":
		s.initialized = true
		s.client = readCapabilities(request.Params)
		return s.client.initializeResult(), nil
	case !s.initialized:
		return nil, refusal(codeNotInitialized, "initialize must come first")
	case request.Method == "shutdown":
		s.shutDown = true
		return nil, nil
	}
	var p params
	method, isAboutDocument := strings.CutPrefix(request.Method, "textDocument/")
	if isAboutDocument && request.Params != nil {
		if err := json.Unmarshal(*request.Params, &p); err != nil {
			return nil, refusal(jsonrpc2.CodeInvalidParams, "%v", err)
		}
	}
	switch {
	case request.Notif:
		s.follow(method, &p)
		return nil, nil
	case !isAboutDocument:
		return nil, refusal(jsonrpc2.CodeMethodNotFound, "%s is not supported", request.Method)
	case s.open[p.TextDocument.URI] == nil:
		return nil, refusal(jsonrpc2.CodeInvalidParams, "the document %q is not open", p.TextDocument.URI)
	}
	return answer(ctx, conn, method, s.open[p.TextDocument.URI].checked(), &p)
}

func answer(ctx context.Context, conn *jsonrpc2.Conn, method string, d *document, p *params) (any, error) {
	switch method {
	case "completion":
		return d.complete(p.Position), nil
	case "hover":
		return d.hover(p.Position), nil
	case "definition":
		return d.definition(p.Position), nil
	case "references":
		return each(d.References(d.offset(p.Position), p.Context.IncludeDeclaration), d.location), nil
	case "documentSymbol":
		if d.client.Symbols.Hierarchical {
			return each(d.Outline(), d.symbol), nil
		}
		return d.appendFlat([]symbolInformation{}, d.Outline(), ""), nil
	case "formatting":
		return d.format(), nil
	case "codeAction":
		return d.actions(p.Range, p.Context.Only), nil
	case "prepareRename":
		name, err := d.Renamable(d.offset(p.Position))
		if err != nil {
			return nil, refusal(codeRequestFailed, "%v", err)
		}
		return d.textRange(name), nil
	case "rename":
		edits, advice, err := d.Rename(d.offset(p.Position), p.NewName)
		if err != nil {
			return nil, refusal(codeRequestFailed, "%v", err)
		} else if advice != "" {
			err = conn.Notify(ctx, "window/showMessage", shownMessage{messageWarning, advice})
		}
		return d.change(edits), err
	}
	return nil, refusal(jsonrpc2.CodeMethodNotFound, "textDocument/%s is not supported", method)
}
