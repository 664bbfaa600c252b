// Package schema knows the tables, columns and indexes that a store needs.
//
// It works in three stages. A [Description] is turned into a layout, which says what is needed in
// terms that suit any database. A [Dialect] reads the live tables from the database's catalogue.
// A comparison of the two yields faults, each with the SQL that mends it.
package schema

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// Description names a store's tables and columns. An empty name stands for a part that the store does not use.
type Description struct {
	Dialect Dialect
	// Table is the user's table. The store's own tables are in the same Schema.
	Schema, Table string
	Keys          []Key
	// These are columns of Table.
	State, Deadline, Timeouts, Memory string
	// These are the store's own tables.
	Jobs, Log, EventIDs string
	// Machine is the value by which those tables refer to this store.
	Machine string

	// StateNames lists values that the State column must be able to hold.
	StateNames []string
	// MemoryLimit is the size in bytes of the largest value in the Memory column.
	MemoryLimit int64
}

// Runner runs a statement outside any transaction.
type Runner func(context.Context, driver.Statement) error

// Fault is one thing that is wrong with the live tables.
type Fault struct {
	// Table is the table's name, and Problem says what is wrong with it.
	Table, Problem string
	// Fix holds the statements that mend the fault. It is empty if that takes a decision of the user's.
	Fix []string
	// additive is set if Fix only adds something that is missing, so that Migrate may run it.
	additive bool
	// blocking is set if the user's table, its key or its state is missing. Migrate then adds nothing,
	// because the Description may name the wrong table, and the types of the keys are unknown.
	blocking bool
}

func (f Fault) String() string {
	text := fmt.Sprintf("table %q %s", f.Table, f.Problem)
	for _, statement := range f.Fix {
		text += "\n" + statement + ";"
	}
	return text
}

// SQL returns the statements that add the store's columns, tables and indexes to a
// table that has only its key and its state. It does not touch the database.
func (d Description) SQL() []string {
	w := writer{d.Dialect, d.Schema}
	rows := d.userTable()
	var statements []string
	for _, c := range rows.columns {
		if c.role != roleKey && c.role != roleState {
			statements = append(statements, w.addColumn(rows, c))
		}
	}
	for _, ix := range rows.indexes {
		statements = append(statements, w.createIndex(rows, ix))
	}
	for _, t := range d.ownTables(nil) {
		statements = append(statements, w.createTable(t)...)
	}
	return statements
}

// Check returns every fault of the live tables. It reads only the catalogue, unless the key seems not to fit its columns.
func (d Description) Check(ctx context.Context, run Runner) ([]Fault, error) {
	rows, err := d.compare(ctx, run, d.userTable())
	if err != nil {
		return nil, err
	}
	misfits, err := d.keyFaults(ctx, run, rows.live)
	if err != nil {
		return nil, err
	}
	faults := slices.Concat(rows.faults, misfits)
	for _, t := range d.ownTables(rows.live) {
		own, err := d.compare(ctx, run, t)
		if err != nil {
			return nil, err
		}
		faults = append(faults, own.faults...)
	}
	return faults, nil
}

func (d Description) compare(ctx context.Context, run Runner, want table) (*comparison, error) {
	live, err := d.Dialect.readTable(ctx, run, d.Schema, want.name)
	if err != nil {
		return nil, fmt.Errorf("reading the definition of table %q: %w", want.name, err)
	}
	c := &comparison{writer: writer{d.Dialect, d.Schema}, want: want, live: live}
	c.checkTable()
	return c, nil
}
