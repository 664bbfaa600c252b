package schema

// This file finds the key columns that cannot take their part of the Go key. Most mismatches can
// work, such as a string for a column of numbers, so it reports only those that are sure to fail.

import (
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// keyPart is one part of the Go key, with the live column that gets it.
type keyPart struct {
	Key
	live *liveColumn
}

func (p keyPart) isNumber() bool { return p.kind() == keyInteger || p.kind() == keyUnsigned }

// isTextForNumbers reports whether the part is a plain string, and its column holds numbers.
func (p keyPart) isTextForNumbers() bool {
	return p.Type.Kind() == reflect.String && p.kind() == keyText && p.live.class == classInteger
}

// keyFaults compares the Go key with the key's columns in the user's table, which may be nil.
func (d Description) keyFaults(ctx context.Context, run Runner, rows *liveTable) ([]Fault, error) {
	var parts []keyPart
	for _, key := range d.Keys {
		if rows == nil || rows.column(key.Column) == nil {
			return nil, nil // What is missing has been reported.
		}
		parts = append(parts, keyPart{key, rows.column(key.Column)})
	}
	var faults []Fault
	for _, part := range parts {
		fits, err := d.fits(ctx, run, part, parts)
		if err != nil {
			return nil, fmt.Errorf("checking the key column %q: %w", part.Column, err)
		}
		if fits {
			continue
		}
		problem := fmt.Sprintf("has the key column %q of type %s, which does not fit the Go type %v", part.Column, part.live.sqlType, part.Type)
		if len(parts) > 1 {
			problem += "; Keys must be in the order of the struct's fields"
		}
		faults = append(faults, Fault{Table: d.Table, Problem: problem})
	}
	return faults, nil
}

// fits reports whether a part of the key may work with its column.
func (d Description) fits(ctx context.Context, run Runner, part keyPart, all []keyPart) (bool, error) {
	_, isPostgreSQL := d.Dialect.(PostgreSQL)
	if isPostgreSQL && (part.isNumber() && part.live.baseType == "uuid" || isUUID(part.Type) && part.live.class == classInteger) {
		return false, nil
	}
	if !part.isNumber() || part.live.class != classText {
		return true, nil
	}
	if isPostgreSQL && refusesAsText(ctx, run, part.Type) {
		return false, nil
	}
	if !slices.ContainsFunc(all, keyPart.isTextForNumbers) {
		return true, nil
	}
	// The two parts seem to have changed places. That only works if the text is made of numbers too.
	return d.holdsNumber(ctx, run, part.Column)
}

// refusesAsText reports whether the driver refuses to send a value of some type to PostgreSQL as text. That depends on the driver's settings.
func refusesAsText(ctx context.Context, run Runner, t reflect.Type) bool {
	err := run.query(ctx, "SELECT CAST($1 AS text)", []any{reflect.Zero(t).Interface()}, func(driver.Row) error { return nil })
	return err != nil && strings.Contains(err.Error(), "encode")
}

// holdsNumber reports whether a column spells a number in any of the first rows of the user's table.
func (d Description) holdsNumber(ctx context.Context, run Runner, column string) (found bool, err error) {
	words := d.Dialect.syntax()
	query := fmt.Sprintf("SELECT %s FROM %s LIMIT 100", words.quote(column), words.qualify(d.Schema, d.Table))
	err = run.query(ctx, query, nil, func(row driver.Row) error {
		var text sql.NullString
		if err := row.Scan(&text); err != nil {
			return err
		}
		_, notNumber := strconv.ParseInt(strings.TrimSpace(text.String), 10, 64)
		found = found || notNumber == nil
		return nil
	})
	return found, err
}
