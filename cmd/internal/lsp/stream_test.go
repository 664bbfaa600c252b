package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/dsl"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`

func framed(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }

// replies gives a server the bytes, and returns the id and error code of each response.
func replies(t *testing.T, s *server, input string) []string {
	var output bytes.Buffer
	// The tests of the command cover how it ends.
	_ = s.serve(t.Context(), struct {
		io.ReadCloser
		io.Writer
	}{io.NopCloser(strings.NewReader(input)), &output})
	var list []string
	for reader := bufio.NewReader(&output); ; {
		var reply struct {
			ID    json.RawMessage
			Error struct{ Code int }
		}
		err := jsonrpc2.VSCodeObjectCodec{}.ReadObject(reader, &reply)
		if errors.Is(err, io.EOF) {
			return list
		}
		require.NoError(t, err)
		if reply.ID != nil {
			list = append(list, fmt.Sprintf("%s %d", reply.ID, reply.Error.Code))
		}
	}
}

func TestABadMessageIsAnsweredAndTheNextIsRead(t *testing.T) {
	for input, want := range map[string]string{
		framed(`{"id":7,`):                        "null -32700",
		framed(``):                                "null -32700",
		"Content-Length: many\r\n\r\n{}":          "null -32700",
		"Content-Type: text\r\n\r\n{}":            "null -32700",
		"Content-Length: 3\r\n\r\n{\"a\":1}":      "null -32700",
		"Content-Length: 99999999999\r\n\r\n{}":   "null -32700",
		framed(`{"id":-7}`):                       "-7 -32600",
		framed(`{"id":9007199254740993}`):         "9007199254740993 -32600",
		framed(`{"id":-1,"method":"shutdown"}`):   "-1 -32002",
		framed(`{"id":"-1","method":"shutdown"}`): `"-1" -32002`,
		framed(`null`):                            "null -32600",
		framed(`[]`):                              "null -32600",
		framed(`[` + initialize + `]`):            "null -32600",
		framed(`{"id":7}`):                        "7 -32600",
		framed(`{"id":"a","method":5}`):           `"a" -32600`,
		framed(`{"id":{},"method":"exit"}`):       "null -32600",
	} {
		response := framed(`{"jsonrpc":"2.0","id":9,"result":null}`)
		assert.Equal(t, []string{want, "1 0"}, replies(t, newServer(dsl.Options{}), input+response+framed(initialize)), input)
	}
}

func TestHeadersAreReadAsInHTTP(t *testing.T) {
	for _, header := range []string{
		"content-length: %d\r\n\r\n",
		"CONTENT-LENGTH:%d \r\nContent-Type: application/vscode-jsonrpc; charset=utf-8\r\n\r\n",
		"\r\nContent-Length: %d\n\n",
	} {
		assert.Equal(t, []string{"1 0"}, replies(t, newServer(dsl.Options{}), fmt.Sprintf(header, len(initialize))+initialize), header)
	}
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	s := newServer(dsl.Options{})
	s.open[uri] = &version{compiled: func() *document { panic("a bug") }}
	s.unpublished = map[string]*version{uri: s.open[uri]}
	hover := framed(`{"id":2,"method":"textDocument/hover","params":{"textDocument":{"uri":"` + uri + `"}}}`)
	assert.Equal(t, []string{"1 0", "2 -32603", "3 0"}, replies(t, s, framed(initialize)+hover+framed(`{"id":3,"method":"shutdown"}`)))
}
