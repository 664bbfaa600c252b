package sqlstore

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// Store fires events at the rows of one table. K is the type of the table's key, and S and E
// are the machine's State and Event types. A Store is safe for concurrent use.
type Store[K comparable, S Name, E fmt.Stringer] struct {
	*loader[K, S, E]
	expirer   *expirer[K, S, E]
	scanner   *scanner[K]
	retention retention
	jobConfig jobConfig
	// jobSlots is a semaphore that each running job holds.
	jobSlots chan struct{}
}

// New returns a store for a table. It does not touch the database. Give the key's type as the
// first type argument, and Go infers the rest. The store calls build to make a machine for each
// step, so build usually calls the generated Restore. The store then adds what else the row remembers.
func New[K comparable, S, Kind Name, E Event[Kind], M Machine[S, E], PS contract.NameParser[S], PK contract.NameParser[Kind]](
	db *sql.DB, table Table, build func(S) (M, error), options ...Option,
) (*Store[K, S, E], error) {
	if db == nil {
		return nil, errIncomplete
	}
	return NewOnDriver[K, S, Kind, E, M, PS, PK](stdPool{db, table.Dialect}, table, build, options...)
}

var errIncomplete = errors.New("sqlstore: New needs a database and a function that builds machines")

// NewOnDriver is [New] for a package that implements a driver.
func NewOnDriver[K comparable, S, Kind Name, E Event[Kind], M Machine[S, E], PS contract.NameParser[S], PK contract.NameParser[Kind]](
	pool driver.Pool, table Table, build func(S) (M, error), options ...Option,
) (*Store[K, S, E], error) {
	if pool == nil || build == nil {
		return nil, errIncomplete
	}
	c := defaultConfig(table.Dialect)
	for _, option := range options {
		option(&c)
	}
	if err := c.check(table); err != nil {
		return nil, fmt.Errorf("sqlstore: %w", err)
	}
	rows, err := newRowTable[K](pool, table, c)
	if err == nil {
		// If M is an interface, this cannot tell, so each machine that is built is checked too.
		var none M
		err = checkFits[E](none, &rows.Table)
	}
	if err != nil {
		return nil, fmt.Errorf("sqlstore: table %q: %w", table.Name, err)
	}

	def := &definition[S, E]{
		table:      &rows.Table,
		build:      func(state S) (Machine[S, E], error) { return build(state) },
		parseState: parse[S, PS],
		names:      renamer{state: rename[S, PS], event: rename[Kind, PK]},
	}
	rowLoader := &loader[K, S, E]{
		table:      rows,
		definition: def,
		log:        newLogTable(rows, c.logsPayloads),
		eventIDs:   newEventIDTable(rows),
		jobs:       newJobTable(rows),
		signals:    newJobSignals(),
		onError:    c.onError,
	}
	return &Store[K, S, E]{
		loader:    rowLoader,
		expirer:   &expirer[K, S, E]{loader: rowLoader, limit: c.stepLimit},
		scanner:   &scanner[K]{table: rows, lacksTimeouts: def.lacksTimeouts},
		retention: c.retention,
		jobConfig: c.jobs,
		jobSlots:  make(chan struct{}, c.jobs.workers),
	}, nil
}

func newRowTable[K comparable](pool driver.Pool, table Table, c config) (*rowTable[K], error) {
	if err := table.check(); err != nil {
		return nil, err
	}
	keys, err := newKeyCodec[K](table)
	if err != nil {
		return nil, err
	}
	table.Keys = slices.Clone(table.Keys)
	return &rowTable[K]{
		Table:   table,
		db:      &database{pool: pool, dialect: table.Dialect},
		queries: newQueries(table, c.stepLimit),
		keys:    keys,
		clock:   c.clock,
	}, nil
}
