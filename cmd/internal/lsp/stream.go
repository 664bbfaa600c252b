package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/sourcegraph/jsonrpc2"
)

// stream frames messages by the base protocol. Where jsonrpc2's own stream would end
// the connection for a message that it cannot read, this one answers it and goes on.
type stream struct {
	// ObjectStream writes and closes.
	jsonrpc2.ObjectStream
	reader *bufio.Reader
}

func newStream(conn io.ReadWriteCloser) *stream {
	return &stream{jsonrpc2.NewBufferedStream(conn, jsonrpc2.VSCodeObjectCodec{}), bufio.NewReader(conn)}
}

// errorResponse is needed since a jsonrpc2.Response cannot have null for its ID.
type errorResponse struct {
	Version string         `json:"jsonrpc"`
	ID      any            `json:"id"`
	Error   jsonrpc2.Error `json:"error"`
}

// ReadObject implements jsonrpc2.ObjectStream.
func (s *stream) ReadObject(message any) error {
	for {
		body, err := s.readBody()
		if err != nil && !errors.Is(err, errNoLength) {
			return err
		}
		if err == nil {
			err = json.Unmarshal(body, message)
		}
		if err == nil {
			return nil
		}
		// A failed decoding may have filled in part of the message.
		reflect.ValueOf(message).Elem().SetZero()
		if err := s.WriteObject(responseToUnreadable(body, err)); err != nil {
			return err
		}
	}
}

func responseToUnreadable(body []byte, cause error) errorResponse {
	response := errorResponse{Version: "2.0", Error: jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: cause.Error()}}
	if !json.Valid(body) {
		return response
	}
	response.Error.Code = jsonrpc2.CodeInvalidRequest
	var request struct{ ID any }
	_ = json.Unmarshal(body, &request) // What is no object has no ID.
	switch request.ID.(type) {
	case string, float64:
		response.ID = request.ID
	}
	return response
}

var errNoLength = errors.New("the header has no valid Content-Length")

// lengthField need not start its line. After a wrong length, the rest of the last body stands before it.
var lengthField = regexp.MustCompile(`(?i)content-length:\s*(\d{1,18})$`)

func (s *stream) readBody() ([]byte, error) {
	length, err := s.readHeader()
	if err != nil {
		return nil, err
	}
	// The buffer grows with what arrives, so a wrong length cannot use up the memory.
	var body bytes.Buffer
	_, err = io.CopyN(&body, s.reader, length)
	return body.Bytes(), err
}

// readHeader reads up to the empty line that ends a header, and returns the length of the body.
func (s *stream) readHeader() (int64, error) {
	length := ""
	for started := false; ; {
		line, err := s.reader.ReadString('\n')
		if err != nil {
			return 0, err
		}
		line = strings.TrimSpace(line)
		if line == "" && started {
			break
		}
		started = line != ""
		match := lengthField.FindStringSubmatch(line)
		if match != nil {
			length = match[1]
		}
	}
	if length == "" {
		return 0, errNoLength
	}
	return strconv.ParseInt(length, 10, 64)
}
