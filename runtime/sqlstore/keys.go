package sqlstore

import (
	"bytes"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// keyCodec converts between a key and the values of its columns.
type keyCodec[K comparable] struct {
	columns int
	// inFields is true if K is a struct with a field for each column. Otherwise K is the value of the only column.
	inFields bool
	// textIsBytes is true if the driver returns text as bytes, which MySQL's does.
	textIsBytes bool
}

func newKeyCodec[K comparable](t Table) (keyCodec[K], error) {
	codec := keyCodec[K]{columns: len(t.keyColumns()), inFields: len(t.Keys) > 0, textIsBytes: t.Dialect == MySQL}
	if !codec.inFields {
		return codec, nil
	}
	keyType := reflect.TypeFor[K]()
	if keyType.Kind() != reflect.Struct || keyType.NumField() != codec.columns {
		return codec, fmt.Errorf("it has %d Keys, so the key's type must be a struct with %[1]d fields, and not %v", codec.columns, keyType)
	}
	for field := range keyType.Fields() {
		if !field.IsExported() {
			return codec, fmt.Errorf("field %s of the key's type must be exported", field.Name)
		}
		if fieldDecoder(field.Type) == nil {
			return codec, fmt.Errorf("field %s of the key's type is a %v, which needs a Scan method", field.Name, field.Type)
		}
	}
	return codec, nil
}

// parts returns the part of a key that belongs to each column. The parts can be set.
func (c keyCodec[K]) parts(key *K) []reflect.Value {
	whole := reflect.ValueOf(key).Elem()
	if !c.inFields {
		return []reflect.Value{whole}
	}
	parts := make([]reflect.Value, c.columns)
	for i := range parts {
		parts[i] = whole.Field(i)
	}
	return parts
}

// args returns a key as the arguments of a statement.
func (c keyCodec[K]) args(key K) []any {
	if !c.inFields {
		return []any{key}
	}
	args := make([]any, c.columns)
	for i, part := range c.parts(&key) {
		args[i] = part.Interface()
	}
	return args
}

// keyColumn is one column of a key, as it was read.
type keyColumn struct {
	// value is what the driver returned.
	value sqldriver.Value
	// text is the database's own spelling of it.
	text sql.NullString
}

// Scan sets value.
func (c *keyColumn) Scan(value any) error {
	if borrowed, ok := value.([]byte); ok {
		value = bytes.Clone(borrowed)
	}
	c.value = value
	return nil
}

// rawKey is a key that has been read, and not yet converted.
type rawKey []keyColumn

// valueTargets returns the destinations for scanning the columns.
func (k rawKey) valueTargets() []any {
	targets := make([]any, len(k))
	for i := range k {
		targets[i] = &k[i]
	}
	return targets
}

// args returns the values as the arguments of a statement.
func (k rawKey) args() []any {
	args := make([]any, len(k))
	for i, column := range k {
		args[i] = column.value
	}
	return args
}

// id returns the whole key as the database spells it. It is NULL if any column is.
func (k rawKey) id() sql.NullString {
	if len(k) == 1 {
		return k[0].text
	}
	texts := make([]string, len(k))
	for i, column := range k {
		if !column.text.Valid {
			return sql.NullString{}
		}
		texts[i] = strconv.Quote(column.text.String)
	}
	return notNull("(" + strings.Join(texts, ", ") + ")")
}

func (c keyCodec[K]) decode(raw rawKey) (K, error) {
	var key K
	for i, part := range c.parts(&key) {
		column := raw[i]
		if column.value == nil {
			return key, errors.New("the key is NULL")
		}
		if err := c.decodePart(&key, part, column.value); err != nil {
			return key, fmt.Errorf("the key is no %T: %w", key, err)
		}
		// A char(n) column pads the key with spaces. The text has no padding, so use that.
		if part.Kind() == reflect.String && strings.TrimRight(part.String(), " ") == column.text.String {
			part.SetString(column.text.String)
		}
	}
	return key, nil
}

// decodePart sets one part of key, by the rules of database/sql.
func (c keyCodec[K]) decodePart(key *K, part reflect.Value, value sqldriver.Value) (err error) {
	if !c.inFields {
		*key, err = convert[K](value)
		return err
	}
	return fieldDecoder(part.Type())(part, value)
}

// fieldDecoder returns the function that sets a key's field of some type, or nil if the type cannot be read.
func fieldDecoder(t reflect.Type) func(field reflect.Value, value sqldriver.Value) error {
	zero := reflect.Zero(t)
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]()):
		return func(field reflect.Value, value sqldriver.Value) error {
			return field.Addr().Interface().(sql.Scanner).Scan(value)
		}
	case zero.CanInt():
		return convertInto[int64]
	case zero.CanUint():
		return convertInto[uint64]
	case t.Kind() == reflect.String:
		return convertInto[string]
	case t.Kind() == reflect.Bool:
		return convertInto[bool]
	case t == reflect.TypeFor[time.Time]():
		return convertInto[time.Time]
	}
	return nil
}

// convertInto sets target to a driver's value, by way of the type T.
func convertInto[T any](target reflect.Value, value sqldriver.Value) error {
	converted, err := convert[T](value)
	if err != nil {
		return err
	}
	source := reflect.ValueOf(converted)
	if source.CanInt() && target.OverflowInt(source.Int()) || source.CanUint() && target.OverflowUint(source.Uint()) {
		return fmt.Errorf("%v is out of range for %v", converted, target.Type())
	}
	target.Set(source.Convert(target.Type()))
	return nil
}

// convert converts a driver's value as database/sql does when it scans one.
func convert[T any](value sqldriver.Value) (T, error) {
	var converted sql.Null[T]
	err := converted.Scan(value)
	return converted.V, err
}

// isExact reports whether a key converts back to the values that the driver returned, and so is
// sure to find its row. A time never counts, since SQLite may hold it as text in any layout.
func (c keyCodec[K]) isExact(key K, raw rawKey) bool {
	for i, arg := range c.args(key) {
		if _, ok := raw[i].value.(time.Time); ok {
			return false
		}
		value, err := sqldriver.DefaultParameterConverter.ConvertValue(arg)
		if text, ok := value.(string); ok && c.textIsBytes {
			value = []byte(text)
		}
		if err != nil || !reflect.DeepEqual(value, raw[i].value) {
			return false
		}
	}
	return true
}

// isMisread reports whether MySQL has found a row only because it takes text such as "17abc" or "abc" for a number.
func (c keyCodec[K]) isMisread(key K, raw rawKey) bool {
	for i, part := range c.parts(&key) {
		number, isNumber := raw[i].value.(int64)
		if !isNumber || part.Kind() != reflect.String {
			continue
		}
		value, _ := sqldriver.DefaultParameterConverter.ConvertValue(part.Interface())
		given, err := convert[int64](value)
		if err != nil || given != number {
			return true
		}
	}
	return false
}
