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

// server is the state of the connection to one editor.
type server struct {
	options dsl.Options
	// client is set by initialize, before any document is open.
	client clientCapabilities

	// Only the goroutine that reads messages uses these while the connection is open.
	open                          map[string]*version
	initialized, shutDown, exited bool

	// mu guards unpublished.
	mu sync.Mutex
	// unpublished holds, by URI, the versions whose diagnostics have not been sent. A closed document has nil.
	unpublished map[string]*version
	// changed wakes the goroutine that publishes them.
	changed chan struct{}
	// publishing is held during publish, so that an older version's diagnostics cannot overtake a newer one's.
	publishing sync.Mutex
}

// ErrNoShutdown means that the editor exited or disconnected without first sending a shutdown request.
var ErrNoShutdown = errors.New("the client left without a shutdown request")

// Serve answers one editor until it exits or disconnects. It returns nil if the editor asked for a shutdown first.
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
			return s.exitError(messages)
		}
	}
}

// exitError returns the result of Serve, once the connection has closed.
func (s *server) exitError(messages *stream) error {
	switch {
	// The exit notification closes the input, so a read error after it is expected.
	case !s.exited && len(messages.failure) > 0:
		return <-messages.failure
	case !s.shutDown:
		return ErrNoShutdown
	}
	return nil
}

func rpcError(code int64, format string, args ...any) error {
	return &jsonrpc2.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// handleSafely turns a panic into an error for that one request, so that a bug does not end the editing session.
func (s *server) handleSafely(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (result any, err error) {
	defer func() {
		value := recover()
		if value != nil {
			err = rpcError(jsonrpc2.CodeInternalError, "%s", logPanic(value))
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

// handle is called for one message at a time, in order.
func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	if !request.Notif {
		s.publish(ctx, conn)
	}
	switch {
	case request.Method == "exit":
		s.exited = true
		return nil, conn.Close()
	case s.shutDown:
		return nil, rpcError(jsonrpc2.CodeInvalidRequest, "the server has been shut down")
	case request.Method == "initialize" && s.initialized:
		return nil, rpcError(jsonrpc2.CodeInvalidRequest, "the server is already initialized")
	case request.Method == "initialize":
		s.initialized = true
		s.client = readCapabilities(request.Params)
		return s.client.initializeResult(), nil
	case !s.initialized:
		return nil, rpcError(codeNotInitialized, "initialize must come first")
	case request.Method == "shutdown":
		s.shutDown = true
		return nil, nil
	}
	var p params
	method, isAboutDocument := strings.CutPrefix(request.Method, "textDocument/")
	if isAboutDocument && request.Params != nil {
		if err := json.Unmarshal(*request.Params, &p); err != nil {
			return nil, rpcError(jsonrpc2.CodeInvalidParams, "%v", err)
		}
	}
	switch {
	case request.Notif:
		s.syncDocument(method, &p)
		return nil, nil
	case !isAboutDocument:
		return nil, rpcError(jsonrpc2.CodeMethodNotFound, "%s is not supported", request.Method)
	case s.open[p.TextDocument.URI] == nil:
		return nil, rpcError(jsonrpc2.CodeInvalidParams, "the document %q is not open", p.TextDocument.URI)
	}
	return answer(ctx, conn, method, s.open[p.TextDocument.URI].compiled(), &p)
}
