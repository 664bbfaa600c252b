package schema

import (
	"database/sql/driver"
	"reflect"
	"time"
)

// Key is one column of the user's key.
type Key struct {
	Column string
	// Type is the Go type of the column's values.
	Type reflect.Type
}

// keyKind is what a key's Go type says about its column.
type keyKind uint8

const (
	keyText      keyKind = iota
	keyShortText         // It is one of several, which must fit in an index together.
	keyInteger
	keyUnsigned // It needs all 64 bits.
	keyTextUUID
	keyBinaryUUID
	keyBytes
	keyTime
	keyKinds
)

// kindsOf returns the kind of each column of a key.
func kindsOf(keys []Key) []keyKind {
	kinds := make([]keyKind, len(keys))
	var texts []int
	for i, key := range keys {
		kinds[i] = key.kind()
		if kinds[i] == keyText {
			texts = append(texts, i)
		}
	}
	// An index in MySQL has room for only two columns of 255 characters beside an event id.
	if len(texts) > 2 {
		for _, i := range texts {
			kinds[i] = keyShortText
		}
	}
	return kinds
}

func (k Key) kind() keyKind {
	value := databaseValue(k.Type)
	_, isBytes := value.([]byte)
	if isUUID(k.Type) {
		if isBytes {
			return keyBinaryUUID
		}
		return keyTextUUID
	}
	switch value.(type) {
	case int64:
		if k.Type.Kind() == reflect.Uint64 || k.Type.Kind() == reflect.Uint {
			return keyUnsigned
		}
		return keyInteger
	case []byte:
		return keyBytes
	case time.Time:
		return keyTime
	case nil:
		if isWrapper(k.Type) {
			return Key{Type: k.Type.Field(0).Type}.kind()
		}
	}
	return keyText
}

// databaseValue returns what database/sql would send for the zero value of a type, or nil if that fails.
func databaseValue(t reflect.Type) (value driver.Value) {
	defer func() { _ = recover() }() // A user's Value method may not expect the zero value.
	value, _ = driver.DefaultParameterConverter.ConvertValue(reflect.Zero(t).Interface())
	return value
}

func isUUID(t reflect.Type) bool {
	return t.Kind() == reflect.Array && t.Len() == 16 && t.Elem().Kind() == reflect.Uint8
}

// isWrapper reports whether t can be a type such as sql.NullInt64 or pgtype.UUID, whose first field holds the value.
func isWrapper(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.NumField() > 0 }
