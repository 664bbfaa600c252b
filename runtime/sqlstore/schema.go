package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/internal/schema"
)

// ErrSchema is the cause of the error with which [Store.Check] and [Store.Migrate] list the faults of the live tables.
var ErrSchema = errors.New("the tables are not as the store needs them")

// SQL returns the statements that add the store's columns, tables and indexes to a table that has
// only its key and its state. It does not touch the database. The store's own tables get copies
// of the key's columns, whose types follow from K.
func (s *Store[K, S, E]) SQL() []string { return s.describe().SQL() }

// Check compares the live tables with what the store needs, and changes nothing. If they differ,
// its error wraps [ErrSchema], and names every fault, with the SQL that mends it where that is known.
func (s *Store[K, S, E]) Check(ctx context.Context) error {
	faults, err := s.describe().Check(ctx, s.runAlone)
	return s.schemaError(ctx, faults, err)
}

// Migrate adds the store's columns, tables and indexes that are missing, and then does as [Store.Check] does.
// It changes nothing that exists, and only reads if nothing is missing. Several replicas can run it at once.
func (s *Store[K, S, E]) Migrate(ctx context.Context) error {
	faults, err := s.describe().Migrate(ctx, s.runAlone)
	return s.schemaError(ctx, faults, err)
}

// runAlone runs a statement outside any transaction.
func (s *Store[K, S, E]) runAlone(ctx context.Context, statement driver.Statement) error {
	db := s.table.db
	return db.retryWhileBusy(ctx, busyLimit, func() error { return db.pool.Run(ctx, statement) })
}

func (s *Store[K, S, E]) schemaError(ctx context.Context, faults []schema.Fault, err error) error {
	if err != nil {
		return s.table.failure("schema", withContextError(ctx, err))
	}
	if len(faults) == 0 {
		return nil
	}
	var list strings.Builder
	for _, fault := range faults {
		list.WriteString("\n- " + fault.String())
	}
	return fmt.Errorf("sqlstore: %w:%s", ErrSchema, list.String())
}

var schemaDialects = map[Dialect]schema.Dialect{PostgreSQL: schema.PostgreSQL{}, SQLite: schema.SQLite{}, MySQL: schema.MySQL{}}

func (s *Store[K, S, E]) describe() schema.Description {
	t := s.table
	return schema.Description{
		Dialect:     schemaDialects[t.Dialect],
		Schema:      t.Schema,
		Table:       t.Name,
		Machine:     t.machineName(),
		Keys:        describeKeys(t),
		State:       t.State,
		Deadline:    t.Deadline,
		Timeouts:    t.Timeouts,
		Memory:      t.Memory,
		Jobs:        t.Jobs,
		Log:         t.Log,
		EventIDs:    t.EventIDs,
		StateNames:  stateNames(s.definition.parseState),
		MemoryLimit: maxMemory,
	}
}

func describeKeys[K comparable](t *rowTable[K]) []schema.Key {
	var keys []schema.Key
	for i, part := range t.keys.parts(new(K)) {
		keys = append(keys, schema.Key{Column: t.keyColumns()[i], Type: part.Type()})
	}
	return keys
}

// stateNames returns the stored names of a generated State, which is an unsigned integer.
// A machine with regions can have too many states to list, so it tries only the first 65,535 values.
func stateNames[S Name](parse func(string) (S, error)) []string {
	var names []string
	var state S
	number := reflect.ValueOf(&state).Elem()
	for n := uint64(1); n < 1<<16 && number.CanUint() && !number.OverflowUint(n); n++ {
		number.SetUint(n)
		name := state.String()
		parsed, err := parse(name)
		if err == nil && parsed == state {
			names = append(names, name)
		}
	}
	return names
}
