package xstate

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// maxDepth bounds the nesting of objects and arrays, since the reader recurses.
const maxDepth = 200

// kind is the type of a JSON value.
type kind uint8

const (
	null kind = iota
	// scalar is a string, a number, true or false.
	scalar
	array
	object
)

// value is a JSON value that knows its position, and the order of its members. Its methods accept nil, which stands
// for a member that is not there.
type value struct {
	kind kind
	// key is the name of the value in its object, and at is where that name, or else the value, starts.
	key string
	at  chart.Pos
	// text is a scalar's text.
	text string
	// items are the members of an object, or the elements of an array.
	items []*value
	// isRepeated is set if a later member of the object has the same key.
	isRepeated bool
}

// get returns the last member that has the first of the keys to be present.
func (v *value) get(keys ...string) *value {
	for _, key := range keys {
		for _, member := range v.members() {
			if member.key == key && !member.isRepeated {
				return member
			}
		}
	}
	return nil
}

func (v *value) members() []*value {
	if v == nil || v.kind != object {
		return nil
	}
	return v.items
}

// list returns the elements of an array, and any other value as a list of one. XState accepts both nearly everywhere.
func (v *value) list() []*value {
	switch {
	case v == nil || v.kind == null:
		return nil
	case v.kind == array:
		return v.items
	}
	return []*value{v}
}

// String returns the text of a scalar, and otherwise "".
func (v *value) String() string {
	if v == nil {
		return ""
	}
	return v.text
}

// isEmpty reports whether the value is missing, null, false, or has nothing in it.
func (v *value) isEmpty() bool {
	return v == nil || v.items == nil && (v.text == "" || v.text == "false")
}

// jsonParser builds values from the standard decoder's tokens.
type jsonParser struct {
	source  *chart.Source
	decoder *json.Decoder
}

func parseJSON(source *chart.Source) (*value, error) {
	// Unlike the decoder's tokens, this gives the exact offset of a mistake.
	err := json.Unmarshal([]byte(source.Text), new(json.RawMessage))
	if mistake, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, chart.Errorf(diag.Syntax, source.At(int(mistake.Offset)-1), "this is not valid JSON: %v", mistake)
	}
	p := jsonParser{source, json.NewDecoder(strings.NewReader(source.Text))}
	p.decoder.UseNumber()
	return p.value(0)
}

// position returns where the next token starts.
func (p jsonParser) position() chart.Pos {
	rest := p.source.Text[p.decoder.InputOffset():]
	return p.source.At(len(p.source.Text) - len(strings.TrimLeft(rest, " \t\n,:")))
}

func (p jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, chart.Errorf(diag.Syntax, p.position(), "this is not valid JSON: %v", err)
	}
	return token, nil
}

func (p jsonParser) value(depth int) (*value, error) {
	v := &value{at: p.position()}
	if depth > maxDepth {
		return nil, chart.Errorf(diag.Limit, v.at, "objects and arrays are nested too deeply: the limit is %d levels", maxDepth)
	}
	token, err := p.token()
	switch token := token.(type) {
	case nil:
		return v, err
	case json.Delim:
		v.kind = array
		if token == '{' {
			v.kind = object
		}
		return v, p.items(v, depth)
	case string:
		v.text = token
	case json.Number:
		v.text = token.String()
	case bool:
		v.text = strconv.FormatBool(token)
	}
	v.kind = scalar
	return v, nil
}

// items reads the rest of an object or array.
func (p jsonParser) items(parent *value, depth int) error {
	byKey := map[string]*value{}
	for p.decoder.More() {
		item, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		if parent.kind == object {
			key := item
			item, err = p.value(depth + 1)
			if err != nil {
				return err
			}
			item.key = key.text
			item.at = key.at
			if earlier := byKey[item.key]; earlier != nil {
				earlier.isRepeated = true
			}
			byKey[item.key] = item
		}
		parent.items = append(parent.items, item)
	}
	_, err := p.token()
	return err
}
