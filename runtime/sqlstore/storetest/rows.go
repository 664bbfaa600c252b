package storetest

import (
	"context"
	"fmt"
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// Fixture is what a generated RunCases takes as its last argument. S is the machine's State type.
type Fixture[S any] func(t *testing.T, from S) (runStep func(step func(context.Context) error) error)

// Rows returns a fixture that runs each row of a test table in a transaction of the store's database,
// and rolls that back when the row's subtest ends. insert adds a row in the given state through the
// transaction of its context, and returns the row's key. [sqlstore.Rehearsal] says what hooks can do.
func Rows[K comparable, S sqlstore.Name, E fmt.Stringer](store *sqlstore.Store[K, S, E], insert func(context.Context, S) (K, error)) Fixture[S] {
	return func(t *testing.T, from S) func(func(context.Context) error) error {
		t.Helper()
		rehearsal, err := store.Rehearse(t.Context(), from, insert)
		if err != nil {
			t.Fatalf("cannot insert the row: %v", err)
		}
		t.Cleanup(rehearsal.RollBack)
		return func(step func(context.Context) error) error { return rehearsal.RunStep(t.Context(), step) }
	}
}
