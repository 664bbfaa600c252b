package lsp

import (
	"context"
	"encoding/json"
	"net"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
)

const uri = "file:///door.fsm"

type object = map[string]any

// editor speaks the protocol, and reckons places by itself, in UTF-16.
type editor struct {
	*testing.T
	conn      *jsonrpc2.Conn
	offered   object
	text      string
	cursor    position
	published chan publishedDiagnostics
	shown     chan shownMessage
	orderly   chan bool
}

func connect(t *testing.T) *editor {
	near, far := net.Pipe()
	e := &editor{T: t, published: make(chan publishedDiagnostics, 1000), shown: make(chan shownMessage, 10), orderly: make(chan bool, 1)}
	go func() { e.orderly <- Serve(t.Context(), far, dsl.Options{}) == nil }()
	e.conn = jsonrpc2.NewConn(t.Context(), jsonrpc2.NewBufferedStream(near, jsonrpc2.VSCodeObjectCodec{}), e)
	return e
}

func (e *editor) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var message struct {
		publishedDiagnostics
		shownMessage
	}
	if err := json.Unmarshal(*request.Params, &message); err != nil {
		e.Error(err)
	} else if request.Method == "window/showMessage" {
		e.shown <- message.shownMessage
	} else {
		e.published <- message.publishedDiagnostics
	}
}

const allCapabilities = `{"textDocument": {
	"completion": {"completionItemKind": {"valueSet": [20, 22, 23]}},
	"hover": {"contentFormat": ["markdown", "plaintext"]},
	"documentSymbol": {"hierarchicalDocumentSymbolSupport": true, "symbolKind": {"valueSet": [23, 24]}},
	"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
	"rename": {"prepareSupport": true},
	"publishDiagnostics": {"relatedInformation": true}
}}`

// open puts the cursor at the ‸ in a text.
func open(t *testing.T, text string) *editor { return openWith(t, allCapabilities, text) }

func openWith(t *testing.T, capabilities, text string) *editor {
	e := connect(t)
	before, after, _ := strings.Cut(text, "‸")
	e.text = before + after
	e.cursor = position{strings.Count(before, "\n"), len(utf16.Encode([]rune(before[strings.LastIndex(before, "\n")+1:])))}
	var result struct{ Capabilities object }
	require.NoError(t, e.conn.Call(t.Context(), "initialize", object{"capabilities": json.RawMessage(capabilities)}, &result))
	e.offered = result.Capabilities
	e.tell("didOpen", object{"textDocument": object{"uri": uri, "version": 1, "text": e.text}})
	return e
}

func (e *editor) tell(method string, params object) {
	require.NoError(e, e.conn.Notify(e.Context(), "textDocument/"+method, params))
}

func try[Result any](e *editor, method string, params object) (result Result, err error) {
	params["textDocument"], params["position"] = object{"uri": uri}, e.cursor
	err = e.conn.Call(e.Context(), "textDocument/"+method, params, &result)
	return result, err
}

func ask[Result any](e *editor, method string, params object) Result {
	result, err := try[Result](e, method, params)
	require.NoError(e, err)
	return result
}

func (e *editor) index(p position) (index int) {
	for _, line := range strings.SplitAfter(e.text, "\n")[:p.Line] {
		index += len(utf16.Encode([]rune(line)))
	}
	return index + p.Character
}

func (e *editor) at(r textRange) string {
	return string(utf16.Decode(utf16.Encode([]rune(e.text))[e.index(r.Start):e.index(r.End)]))
}

// apply makes edits here and in the server, and returns what that then finds.
func (e *editor) apply(edits ...textEdit) []diagnostic {
	var changes []object
	for _, edit := range slices.Backward(edits) {
		e.text = string(utf16.Decode(slices.Replace(utf16.Encode([]rune(e.text)), e.index(edit.Range.Start), e.index(edit.Range.End), utf16.Encode([]rune(edit.NewText))...)))
		changes = append(changes, object{"range": edit.Range, "text": edit.NewText})
	}
	e.tell("didChange", object{"textDocument": object{"uri": uri, "version": len(e.text)}, "contentChanges": changes})
	for {
		if message := <-e.published; *message.Version == len(e.text) {
			return message.Diagnostics
		}
	}
}
