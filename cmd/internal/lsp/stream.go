package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// stream reads and writes messages with the protocol's Content-Length headers. jsonrpc2's own stream closes the
// connection when it cannot read a message. This one responds with an error and continues.
type stream struct {
	// ObjectStream is used only to write and to close.
	jsonrpc2.ObjectStream
	reader *bufio.Reader
	// failure gets the error that ended reading, unless the input ended between two messages.
	failure chan error
}

func newStream(conn io.ReadWriteCloser) *stream {
	return &stream{
		ObjectStream: jsonrpc2.NewBufferedStream(conn, jsonrpc2.VSCodeObjectCodec{}),
		reader:       bufio.NewReader(conn),
		failure:      make(chan error, 1),
	}
}

// errorResponse is a response whose ID can be null, which that of a jsonrpc2.Response cannot.
type errorResponse struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Error   jsonrpc2.Error  `json:"error"`
}

// WriteObject implements jsonrpc2.ObjectStream. jsonrpc2 reads an ID as an int64 but keeps it
// as a uint64, so this gives a negative one its sign back.
func (s *stream) WriteObject(message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return err
	}
	id, err := strconv.ParseUint(string(fields["id"]), 10, 64)
	if err == nil {
		fields["id"] = strconv.AppendInt(nil, int64(id), 10)
	}
	return s.ObjectStream.WriteObject(fields)
}

// ReadObject implements jsonrpc2.ObjectStream. It keeps an error for the server to
// report, and tells jsonrpc2 only that the input has ended.
func (s *stream) ReadObject(message any) error {
	err := s.readMessage(message)
	if err == nil {
		return nil
	}
	if !errors.Is(err, io.EOF) {
		s.failure <- err
	}
	return io.EOF
}

// readMessage reads the next valid message. It responds with an error to each invalid one before that.
func (s *stream) readMessage(message any) error {
	for {
		body, err := s.readBody()
		if err != nil && !errors.Is(err, errNoLength) && !errors.Is(err, errTooLong) {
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
		if err := s.ObjectStream.WriteObject(responseToUnreadable(body, err)); err != nil {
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
	var request struct{ ID json.RawMessage }
	_ = json.Unmarshal(body, &request) // A value that is not an object has no ID.
	if stringOrNumber.Match(request.ID) {
		response.ID = request.ID
	}
	return response
}

// stringOrNumber matches the first character of the JSON values that can be an ID.
var stringOrNumber = regexp.MustCompile(`^["0-9-]`)

// maxBody is large enough for the largest .fsm file with every byte escaped.
const maxBody = 8 * syntax.MaxFileSize

var (
	errNoLength = errors.New("the header has no valid Content-Length")
	errTooLong  = fmt.Errorf("the Content-Length is above the limit of %d MiB", maxBody>>20)
)

// lengthField matches the Content-Length header anywhere in a line. If the previous message gave too small a
// length, the rest of its body comes first.
var lengthField = regexp.MustCompile(`(?i)content-length:\s*(\d{1,18})$`)

func (s *stream) readBody() ([]byte, error) {
	length, err := s.readHeader()
	if err != nil {
		return nil, err
	}
	if length > maxBody {
		return nil, errTooLong
	}
	// The buffer grows with what arrives, so a wrong length cannot use up the memory.
	var body bytes.Buffer
	_, err = io.CopyN(&body, s.reader, length)
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the input ended after %d of a message's %d bytes", body.Len(), length)
	}
	return body.Bytes(), err
}

// readHeader reads up to the empty line that ends a header, and returns the length of the body.
func (s *stream) readHeader() (int64, error) {
	length := ""
	started := false // Empty lines before a header are skipped.
	for {
		line, err := s.reader.ReadString('\n')
		line = strings.TrimSpace(line)
		if errors.Is(err, io.EOF) && (started || line != "") {
			return 0, errors.New("the input ended inside a message's header")
		}
		if err != nil {
			return 0, err
		}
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
