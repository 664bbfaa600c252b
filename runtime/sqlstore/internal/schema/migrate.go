package schema

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// Migrate adds the columns, tables and indexes that are missing, and returns the faults that remain.
//
// Replicas need no lock to run it at once. They all choose the same names, so the database lets
// only one of them add each thing. The others get an error, look again, and find it there.
// Each statement commits on its own, so no lock is held for longer than one statement needs it.
func (d Description) Migrate(ctx context.Context, run Runner) ([]Fault, error) {
	// results holds the error, or nil, of each statement that has been run.
	results := map[string]error{}
	for {
		faults, err := d.Check(ctx, run)
		if err != nil {
			return nil, err
		}
		statement, err := nextStatement(faults, results)
		if err != nil {
			return nil, err
		}
		if statement == "" {
			return faults, nil
		}
		results[statement] = run(ctx, driver.Statement{SQL: statement})
	}
}

// nextStatement returns the first statement that adds something and has not been run, or "" if there is none.
// It returns the error of a statement that has failed and is still needed.
func nextStatement(faults []Fault, results map[string]error) (string, error) {
	if slices.ContainsFunc(faults, func(f Fault) bool { return f.blocking }) {
		return "", nil
	}
	for _, fault := range faults {
		if !fault.additive {
			continue
		}
		statement := fault.Fix[0] // The next check asks for the rest, if they are still needed.
		err, ran := results[statement]
		if !ran {
			return statement, nil
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", statement, err)
		}
	}
	return "", nil
}
